"""Starts the record of a run: what was run, how, and with which versions."""

import platform
import re
import shlex
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from regulp.harness.deviations import Deviations
from regulp.reports.record import ClaimResult, Record, Scope, TargetInfo, Timing
from regulp.spec import Spec

_PACKAGES = ("regulp", "numpy", "numba", "mpmath", "hypothesis", "pytest")
_SECRET = re.compile(
    r"^((?:--option=)?[\w-]*(?:token|secret|password|passwd|key|credential)[\w-]*=).*", re.I | re.S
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
        versions={"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
        spec_digest=spec.digest,
        deviations=deviations.entries,
        timing=Timing(started=datetime.now(UTC).isoformat(timespec="seconds")),
        claims=claims,
    )


def extend_reproducers(record: Record, words: list[str]) -> None:
    """Adds the options without which `regulp explain` would run another target or claim."""
    for result in record.claims if words else ():
        evidence = result.evidence
        lists = [
            [*tally.failures, *tally.known_failures, *tally.worst] for tally in evidence.tallies.values()
        ]
        for case in filter(None, [evidence.minimal, *chain.from_iterable(lists)]):
            case.reproducer += " " + command_line(words)


def command_line(words: Iterable[str]) -> str:
    return shlex.join(map(hidden, words))


def hidden(word: str) -> str:
    """Reports are published, so an option that is named like a secret loses its value."""
    return _SECRET.sub(r"\1HIDDEN", word)
