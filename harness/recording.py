"""Starts the record of a run, and clears the way for it."""

import platform
import re
import shlex
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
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


def command_line(words: Iterable[str]) -> str:
    return shlex.join(map(hidden, words))


def hidden(word: str) -> str:
    """Reports are published, so an option that is named like a secret loses its value."""
    return _SECRET.sub(r"\1HIDDEN", word)
