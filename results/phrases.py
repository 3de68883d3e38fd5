"""Small pieces of text that messages and reports share."""

import re
from collections.abc import Mapping

from regulp.results.evidence import MOST_ERROR, MOST_STEPS, Kind
from regulp.results.record import ClaimResult

MESSAGE_LIMIT = 8000

KIND_WORDS = {
    Kind.OVER_BOUND: "over the bound",
    Kind.SUBNORMAL_INPUT: "subnormal input",
    Kind.SUBNORMAL_RESULT: "subnormal result",
    Kind.SPECIAL_VALUE: "special value",
    Kind.SIGN_OF_ZERO: "sign of zero",
    Kind.INCONSISTENT: "inconsistent",
    Kind.STRAY_LANE: "stray lane",
}

# What drives a terminal, reorders text on a screen, or is not allowed in XML or UTF-8.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Return `text` with its control characters spelled out, except line ends and tabs."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clipped(text: str, limit: int) -> str:
    """Keep both ends of a long text, as a log names its cause first or last."""
    return text if len(text) <= limit else f"{text[: limit // 2]} [...] {text[-(limit // 2) :]}"


def one_line(text: str, limit: int = 300) -> str:
    return " ".join(clipped(text, limit).split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], limit: int, separator: str = ", ") -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return separator.join(names[:limit]) + rest


def settings(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def ulps(error: float) -> str:
    return "over 1e+29" if error > MOST_ERROR else f"{error:.4g}"


def steps(count: int) -> str:
    return "over 2e+09 steps" if count >= MOST_STEPS else counted(count, "step")


def distinct_inputs(result: ClaimResult) -> int | None:
    """Count the different inputs that failed. None where they are too many, or were not all recorded."""
    distinct = result.tally.distinct
    return len(distinct.digests) if 0 < distinct.failures == result.failed else None


def repeats_note(result: ClaimResult) -> str:
    """Return words such as ` (1 distinct input)` where the failures repeat a few inputs, or else nothing."""
    inputs = distinct_inputs(result)
    return f" ({counted(inputs, 'distinct input')})" if inputs and inputs < result.failed else ""


def failure_count(result: ClaimResult) -> str:
    """Say how many cases failed, or else which tests did."""
    if result.evidence.failed_tests and not result.tally.not_known:
        return f"{listed(list(result.evidence.failed_tests), 3)} failed"
    if (before := sum(attempt.failed for attempt in result.evidence.earlier)) and not result.tally.not_known:
        return f"{counted(before, 'case')} failed before the run was resumed"
    known = f", {result.tally.known:,} of them known" if result.tally.known else ""
    return f"{result.failed:,} of {counted(result.checked, 'case')} failed{known}{repeats_note(result)}"


def shortened(message: str) -> str:
    """Return a message that is short enough, and valid enough as UTF-8, to store."""
    half = MESSAGE_LIMIT // 2
    text = message if len(message) <= MESSAGE_LIMIT else f"{message[:half]}\n[...]\n{message[-half:]}"
    return text.encode(errors="replace").decode()
