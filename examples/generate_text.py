"""Continue a prompt with distilgpt2 on vkt, and check its logits against the same code on NumPy."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gpt2 import (
    DEFAULT,
    GPT2,
    TOKENIZER,
    TOLERANCE,
    CheckpointError,
    difference,
    download,
    read_config,
    read_weights,
)

import vkt

TOP_K = 40
END = "<|endoftext|>"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best thing about graphics cards is")
    parser.add_argument("--tokens", type=int, default=50, help="how many to add, at most")
    parser.add_argument("--temperature", type=float, default=0.8, help="0 takes the likeliest")
    parser.add_argument("--seed", type=int, default=0)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", default=DEFAULT, help="a GPT-2 on Hugging Face's hub")
    source.add_argument("--folder", type=Path, help="one that holds such a model's files")
    arguments = parser.parse_args()
    if not arguments.prompt:
        parser.error("the prompt is empty")
    if any("\ud800" <= character <= "\udfff" for character in arguments.prompt):
        parser.error("the prompt has bytes that are not text")
    for name, least in ("tokens", 1), ("temperature", 0), ("seed", 0):
        if not getattr(arguments, name) >= least:
            parser.error(f"--{name} must be at least {least}")
    return arguments


def read_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # it has no narrower class
        raise CheckpointError(f"cannot read {path}: {error}") from None
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from 1.0 on


def sample(logits: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    """Draw one of the likeliest tokens. With Gumbel noise added, the largest is such a draw."""
    likeliest = np.argpartition(-logits, min(TOP_K, len(logits)) - 1)[:TOP_K]
    noise = temperature * rng.gumbel(size=len(likeliest))
    return int(likeliest[np.argmax(logits[likeliest] + noise)])


def generate(
    model: GPT2, prompt: list[int], temperature: float, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """Each new token and the logits that it was drawn from, until the model's room is used up."""
    unread = prompt
    for end in range(len(prompt), model.length + 1):
        logits = model.read(unread, end - len(unread))
        unread = [sample(logits, temperature, rng)]
        yield unread[0], logits


def speed(times: list[float]) -> str:
    """From the start's time and each token's. The first two tokens each wait for a trace."""
    first = f"first token after {times[1] - times[0]:.2f} s"
    if len(times) < 4:
        return first
    return f"{(len(times) - 3) / (times[-1] - times[2]):.1f} tokens per second, {first}"


def main() -> None:
    arguments = parse_arguments()
    folder = arguments.folder or download(arguments.model)
    config, tokenizer = read_config(folder), read_tokenizer(folder / TOKENIZER)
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
    tokens, results, times, shown = [], [], [time.perf_counter()], 0
    print(arguments.prompt, end="", flush=True)
    for token, logits in generate(model, prompt, arguments.temperature, rng):
        tokens.append(token)
        results.append(logits)
        times.append(time.perf_counter())
        if token == tokenizer.token_to_id(END):
            break
        text = tokenizer.decode(tokens).rstrip("\ufffd")  # a character may span several tokens
        print(text[shown:], end="", flush=True)
        shown = len(text)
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
    sys.stdout.reconfigure(errors="replace")  # the model may write what the terminal cannot
    try:
        main()
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error.name} is missing; in the checkout, run: pip install '.[model]'")
    except (CheckpointError, vkt.Error) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
