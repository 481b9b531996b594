"""Chat with SmolLM2-135M-Instruct on vkt. With a prompt, it answers that and stops."""

import argparse
import sys
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from checkpoints import download, read_config, read_tokenizer, read_weights
from generation import generate, parse_arguments, run, show, speed
from llama import DEFAULT, Config, Llama

import vkt

START, END = "<|im_start|>", "<|im_end|>"
SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"  # as it was trained


def report(text: str) -> None:
    """Only answers go to stdout."""
    print(text, file=sys.stderr, flush=True)


def questions() -> Iterator[str]:
    report("Type a message. Ctrl-D or Ctrl-C ends the chat.")
    sys.stdin.reconfigure(errors="replace")
    while True:
        print("\n> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        if line.strip():
            yield line.strip()


def answer(tokenizer: Any, drawn: Iterator[tuple[int, np.ndarray]], most: int) -> list[int]:
    """Print tokens as they come, and return them."""
    tokens, times = [], [time.perf_counter()]
    for token, _ in islice(drawn, most):
        tokens.append(token)
        times.append(time.perf_counter())
        if token == tokenizer.token_to_id(END):
            break
        show(tokenizer, tokens)
    print(flush=True)
    cut = "" if tokens[-1] == tokenizer.token_to_id(END) else "cut short by --tokens or --context; "
    report(f"[{cut}{speed(times)}]")
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="without it, the chat is interactive")
    parser.add_argument("--system", default=SYSTEM, help="the instructions that open the chat")
    parser.add_argument("--context", type=int, default=1024, help="the tokens that it remembers")
    arguments = parse_arguments(parser, DEFAULT, tokens=256, temperature=0.2)

    folder = arguments.folder or download(arguments.model)
    config, tokenizer = read_config(folder, Config), read_tokenizer(folder)
    if not 1 <= arguments.context <= config.max_position_embeddings:
        parser.error(f"--context must be from 1 to the model's {config.max_position_embeddings}")
    if tokenizer.token_to_id(END) is None:
        sys.exit(f"error: the model has no token {END}; it must be one that was tuned to chat")
    report(f"Loading the weights onto {vkt.device().name}. The first answer compiles shaders.")
    model = Llama(config, read_weights(vkt, folder, config, "float16"), arguments.context)

    def encoded(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False).ids

    rng = np.random.default_rng(arguments.seed)
    opening = encoded(f"{START}system\n{arguments.system}{END}\n")
    position, unread = 0, opening  # the cache holds the tokens before `position`
    for question in [arguments.prompt] if arguments.prompt else questions():
        turn = encoded(f"{START}user\n{question}{END}\n{START}assistant\n")
        if (needed := len(opening + turn)) > model.length:
            report(f"error: the message takes {needed} tokens, and --context is {model.length}")
            if arguments.prompt:
                sys.exit(1)
            continue
        room = model.length - position - len(unread + turn)
        if position and room < min(arguments.tokens, model.length // 4):
            report("[the context is full, so the chat starts afresh; raise --context to keep it]")
            position, unread = 0, opening
        drawn = generate(model, unread + turn, position, arguments.temperature, rng)
        tokens = answer(tokenizer, drawn, arguments.tokens)
        position += len(unread + turn) + len(tokens) - 1
        ended = tokens[-1] == tokenizer.token_to_id(END)
        unread = tokens[-1:] + encoded("\n" if ended else f"{END}\n")


if __name__ == "__main__":
    run(main)
