"""Continue a prompt with distilgpt2 on vkt, and check its logits against the same code on NumPy."""

import argparse
import sys
import time

import numpy as np
from checkpoints import download, read_config, read_tokenizer, read_weights
from generation import generate, parse_arguments, run, show, speed
from gpt2 import DEFAULT, GPT2, TOLERANCE, Config, difference

import vkt

END = "<|endoftext|>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best thing about graphics cards is")
    arguments = parse_arguments(parser, DEFAULT, tokens=50, temperature=0.8)
    folder = arguments.folder or download(arguments.model)
    config, tokenizer = read_config(folder, Config), read_tokenizer(folder)
    prompt = tokenizer.encode(arguments.prompt).ids
    if not prompt or max(prompt) >= config.vocab_size:
        sys.exit("error: the model has no tokens for this prompt")
    if len(prompt) + arguments.tokens > config.n_positions:
        sys.exit(
            f"error: the prompt's {len(prompt)} tokens and {arguments.tokens} new ones are more "
            f"than the model's {config.n_positions}; shorten the prompt or lower --tokens"
        )
    length = len(prompt) + arguments.tokens - 1  # the last token is never read

    model = GPT2(vkt, config, read_weights(vkt, folder, config), length)
    rng = np.random.default_rng(arguments.seed)
    tokens, results, times = [], [], [time.perf_counter()]
    print(arguments.prompt, end="", flush=True)
    for token, logits in generate(model, prompt, 0, arguments.temperature, rng):
        tokens.append(token)
        results.append(logits)
        times.append(time.perf_counter())
        if token == tokenizer.token_to_id(END):
            break
        show(tokenizer, tokens)
    print(f"\n\nvkt    {speed(times)}", flush=True)

    reference = GPT2(np, config, read_weights(np, folder, config), length)
    expected, times = [], [time.perf_counter()]
    for logits in reference.replay(prompt + tokens[:-1], len(prompt)):
        expected.append(logits)
        times.append(time.perf_counter())
    print(f"numpy  {speed(times)}")
    worst = np.max(list(map(difference, results, expected)))
    if not worst <= TOLERANCE:
        sys.exit(f"error: the device's logits differ from NumPy's by {worst:.2g} of the largest")
    print(f"The logits agree to {worst:.2g} of the largest, on {vkt.device().name}.")


if __name__ == "__main__":
    run(main)
