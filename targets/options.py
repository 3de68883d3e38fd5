"""Reads the text of `--option name=value` for the targets that start programs."""

import math
import shlex

from regulp.spec import InputError
from regulp.targets.protocol import BATCH_SIZES


def parse_seconds(name: str, text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise InputError(f"--option {name} takes a positive number of seconds, not {text!r}")
    return seconds


def parse_count(name: str, text: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 10 and int(text) > 0):
        raise InputError(f"--option {name} takes a positive whole number, not {text!r}")
    return int(text)


def parse_batch(text: str) -> int:
    if (cases := parse_count("batch", text)) not in BATCH_SIZES:
        raise InputError(f"--option batch takes a power of two from 4096 to 16777216, not {text}")
    return cases


def parse_words(name: str, text: str) -> list[str]:
    """Split the text into words as a shell would, but expand nothing."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"--option {name} cannot be split into words: {error}") from None
