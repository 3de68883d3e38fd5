"""Shared by the tests of the targets that run other programs."""

import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from commands import Ran

from regulp.spec import load_spec
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets.registry import create_target

REPOSITORY = Path(__file__).parents[2]
SPEC = load_spec()


def smoke_batch(claim):
    return next(Plan(claim, Profile.SMOKE).batches(0, 1 << 20))


def run_smoke(target, name):
    claim = SPEC.claim(name)
    return target.run(claim, smoke_batch(claim).operands)


def failures(target, claim):
    """The failing smoke cases that a report would show."""
    from regulp.judge.deviations import Deviations
    from regulp.judge.judgement import Judgement

    batch, judgement = smoke_batch(claim), Judgement(claim, Deviations([], {}), 0, observe=False)
    judgement.add(batch, target.run(claim, batch.operands), lambda case: target.locate(claim, case))
    return judgement.closest.tally(0).failures


@contextmanager
def started(name, claims=(), worker=0, **options):
    with closing(create_target(name, options)) as target:
        target.start([SPEC.claim(c) if isinstance(c, str) else c for c in claims], worker)
        yield target


def shell(commands, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "-ec", commands],
        env={**os.environ, "PATH": path, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def record(folder="regulp-report"):
    return Ran(0, "", Path(folder)).record


def verdicts(folder="regulp-report"):
    return Ran(0, "", Path(folder)).verdicts


def wait_until(condition):
    """A condition that never comes true fails the test after a minute."""
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("waited in vain")


def has_ended(pid):
    # In a container nobody may reap an orphan, so a zombie counts as ended.
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True
