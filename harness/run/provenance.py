"""Starts the record of a run: what was run, how, and with which versions."""

import platform
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

from regulp import __version__
from regulp.harness.run.calls import secrets_of
from regulp.harness.run.work import now
from regulp.judge.deviations import Deviations
from regulp.results.record import ClaimResult, Record, Scope, TargetInfo, Timing
from regulp.spec import Spec

_PACKAGES = ("numpy", "numba", "mpmath", "hypothesis", "pytest")


def new_record(
    target: TargetInfo, scope: Scope, spec: Spec, deviations: Deviations, claims: list[ClaimResult]
) -> Record:
    program = "pytest" if "pytest" in Path(sys.argv[0]).parts[-2:] else "regulp"
    packages = {name: version(name) for name in _PACKAGES}
    return Record(
        target=target,
        scope=scope,
        command=shlex.join([program, *map(secrets_of({}).hide, sys.argv[1:])]),
        versions={"python": platform.python_version(), "regulp": __version__, **packages},
        spec_digest=spec.digest,
        deviations=deviations.entries,
        timing=Timing(started=now()),
        claims=claims,
    )
