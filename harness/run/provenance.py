"""Starts the record of a run: what was run, how, and with which versions."""

import platform
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from regulp import __version__
from regulp.judge.deviations import Deviations
from regulp.results.record import ClaimResult, Record, Scope, TargetInfo, Timing
from regulp.spec import Spec

_PACKAGES = ("numpy", "numba", "mpmath", "hypothesis", "pytest")
_SECRET_NAME = r"[\w-]{0,64}(?:token|secret|password|passwd|key|credential)[\w-]{0,64}"
_SECRETS = (
    re.compile(rf"^((?:--option=)?{_SECRET_NAME}=).*", re.I | re.S),
    # Inside a value such as a command: NAME=VALUE, --NAME VALUE, and the password of a URL.
    re.compile(rf"""(\b{_SECRET_NAME}=|\s-{_SECRET_NAME}\s+)(?:"[^"]*"|'[^']*'|\S+)""", re.I),
    re.compile(r"(://[^\s/:@]*:)[^\s/]*(?=@)"),
)


def new_record(
    target: TargetInfo, scope: Scope, spec: Spec, deviations: Deviations, claims: list[ClaimResult]
) -> Record:
    program = "pytest" if "pytest" in Path(sys.argv[0]).parts[-2:] else "regulp"
    options = {name: hidden(f"{name}={value}").partition("=")[2] for name, value in target.options.items()}
    return Record(
        target=target.model_copy(update={"options": options}),
        scope=scope,
        command=command_line([program, *sys.argv[1:]]),
        versions={
            "python": platform.python_version(),
            "regulp": __version__,
            **{name: version(name) for name in _PACKAGES},
        },
        spec_digest=spec.digest,
        deviations=deviations.entries,
        timing=Timing(started=datetime.now(UTC).isoformat(timespec="seconds")),
        claims=claims,
    )


def extend_reproducers(record: Record, words_at: Callable[[Mapping[str, str]], list[str]]) -> None:
    """Adds the options without which `regulp explain` would run another target, device or claim."""
    for result in record.claims:
        evidence = result.evidence
        lists = [
            [*tally.failures, *tally.known_failures, *tally.worst] for tally in evidence.tallies.values()
        ]
        for case in filter(None, [evidence.minimal, *chain.from_iterable(lists)]):
            case.reproducer = f"{case.reproducer} {command_line(words_at(case.place))}".rstrip()


def command_line(words: Iterable[str]) -> str:
    return shlex.join(map(hidden, words))


def hidden(word: str) -> str:
    """Reports are published, so whatever is named like a secret loses its value."""
    for secret in _SECRETS:
        word = secret.sub(r"\1HIDDEN", word)
    return word
