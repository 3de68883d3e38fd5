"""Looks for the claim that leaves the state in which another fails, on a target in a fresh process.

A fresh process is the only way to be rid of state that may sit in a module, a library or a driver.
"""

import pickle
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path

from regulp.harness.run.job import Job
from regulp.harness.run.probing import probe_of
from regulp.harness.run.settings import Settings
from regulp.targets import TargetError, UnsupportedError
from regulp.targets.processes import ProcessGroup

_MOST_VICTIMS = 16
_MOST_SECONDS = 3600

_probe_of = cache(probe_of)


def find_culprits(settings: Settings, claims: Sequence[str], spoiled: Sequence[str]) -> dict[str, str]:
    """Name, where one is found, the claim after which the probe of each `spoiled` one starts to fail.

    The run's own target must have been closed, as it may hold the hardware.
    """
    with suppress(OSError), ProcessGroup() as group:
        question, answer = group.folder / "question", group.folder / "answer"
        question.write_bytes(pickle.dumps((sys.path, settings, claims, spoiled)))
        group.start([sys.executable, "-P", "-m", __name__, str(question), str(answer)])
        if group.wait(_MOST_SECONDS) == 0:
            culprits: dict[str, str] = pickle.loads(answer.read_bytes())
            return culprits
    return {}


def probe_fails(job: Job, name: str) -> bool:
    """Run and judge a claim's probe, on every core where the target has cores."""
    examination = job.examination(job.plans[name])
    with suppress(TargetError, UnsupportedError):
        if batch := _probe_of(job.plans[name], job.caller.target.batch_cases):
            examination.run(batch)
            if examination.survey:
                examination.repeat(batch, in_every_lane=False)
    return examination.has_failed


def _search(job: Job, claims: Sequence[str], spoiled: Sequence[str]) -> dict[str, str]:
    fails, culprits = partial(probe_fails, job), {}
    with closing(job.caller):
        job.caller.start([job.plans[name].claim for name in claims], 0)
        # Each is tried twice, so that a failure at random is seldom taken for one of order.
        victims = [name for name in spoiled if not (fails(name) or fails(name))][:_MOST_VICTIMS]
        for suspect in claims if victims else ():
            fails(suspect)
            for victim in victims:
                if victim != suspect and victim not in culprits and fails(victim) and fails(victim):
                    culprits[victim] = suspect
    return culprits


if __name__ == "__main__":
    sys.path, _settings, _claims, _spoiled = pickle.loads(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[2]).write_bytes(pickle.dumps(_search(Job(_settings), _claims, _spoiled)))
