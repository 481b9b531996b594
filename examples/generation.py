"""What the scripts that run models share: errors, and for text, options, sampling and streaming."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from checkpoints import CheckpointError

import vkt

TOP_K = 40


def parse_arguments(
    parser: argparse.ArgumentParser, model: str, tokens: int, temperature: float
) -> argparse.Namespace:
    """Add the common options, with these defaults, to a parser that has a `prompt`."""
    parser.add_argument("--tokens", type=int, default=tokens, help="how many to add, at most")
    parser.add_argument(
        "--temperature", type=float, default=temperature, help="0 takes the likeliest"
    )
    parser.add_argument("--seed", type=int, default=0)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", default=model, help=f"one like {model} on Hugging Face's hub")
    source.add_argument("--folder", type=Path, help="one that holds such a model's files")
    arguments = parser.parse_args()
    if arguments.prompt == "":
        parser.error("the prompt is empty")
    if any("\ud800" <= character <= "\udfff" for character in arguments.prompt or ""):
        parser.error("the prompt has bytes that are not text")
    for name, least in ("tokens", 1), ("temperature", 0), ("seed", 0):
        if not getattr(arguments, name) >= least:
            parser.error(f"--{name} must be at least {least}")
    return arguments


def sample(logits: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    """Draw one of the likeliest tokens. With Gumbel noise added, the largest is such a draw."""
    likeliest = np.argpartition(-logits, min(TOP_K, len(logits)) - 1)[:TOP_K]
    noise = temperature * rng.gumbel(size=len(likeliest))
    return int(likeliest[np.argmax(logits[likeliest] + noise)])


def generate(
    model: Any, unread: list[int], position: int, temperature: float, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """Each new token and the logits that it was drawn from, until the model's room is used up."""
    for end in range(position + len(unread), model.length + 1):
        logits = model.read(unread, end - len(unread))
        unread = [sample(logits, temperature, rng)]
        yield unread[0], logits


def show(tokenizer: Any, tokens: list[int]) -> None:
    """Print what the last token adds to the text. A character may span several tokens."""
    before, after = (tokenizer.decode(each).rstrip("\ufffd") for each in (tokens[:-1], tokens))
    print(after[len(before) :], end="", flush=True)


def speed(times: list[float]) -> str:
    """From the start's time and each token's. The first two tokens may each wait for a trace."""
    first = f"first token after {times[1] - times[0]:.2f} s"
    if len(times) < 4:
        return first
    return f"{(len(times) - 3) / (times[-1] - times[2]):.1f} tokens per second, {first}"


def run(main: Callable[[], None]) -> None:
    sys.stdout.reconfigure(errors="replace")  # the model may write what the terminal cannot
    try:
        main()
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error.name} is missing; in the checkout, run: pip install '.[examples]'")
    except (CheckpointError, vkt.Error) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
