"""Looks for the claim that leaves the state in which another fails, on a target in a fresh process.

A fresh process is the only way to be rid of state that may sit in a module, a library or a driver.
"""

import pickle
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from regulp.harness.run.job import Job
from regulp.harness.run.probing import digest_of, probe_of
from regulp.harness.run.settings import Settings
from regulp.spec.batches import Batch
from regulp.targets import TargetError, UnsupportedError
from regulp.targets.processes import ProcessGroup

_MOST_VICTIMS = 16
_MOST_SECONDS = 3600


def find_culprits(settings: Settings, claims: Sequence[str], wrong: Mapping[str, str]) -> dict[str, str]:
    """Name, where one is found, the claim after which each probe gives the digest that it has in `wrong`.

    The run's own target must have been closed, as it may hold the hardware.
    """
    with suppress(OSError), ProcessGroup() as group:
        question, answer = group.folder / "question", group.folder / "answer"
        question.write_bytes(pickle.dumps((sys.path, settings, claims, wrong)))
        group.start([sys.executable, "-P", "-m", __name__, str(question), str(answer)])
        if group.wait(_MOST_SECONDS) == 0:
            culprits: dict[str, str] = pickle.loads(answer.read_bytes())
            return culprits
    return {}


def _search(job: Job, claims: Sequence[str], wrong: Mapping[str, str]) -> dict[str, str]:
    def digest(name: str) -> str | None:
        plan = job.plans[name]
        if name not in batches:
            batches[name] = probe_of(plan, job.caller.target.batch_cases)
        with suppress(TargetError, UnsupportedError):
            return digest_of(job.caller.run(plan.claim, batch.operands)) if (batch := batches[name]) else None
        return None

    batches: dict[str, Batch | None] = {}
    culprits = {}
    with closing(job.caller):
        job.caller.start([job.plans[name].claim for name in claims], 0)
        # A claim that gives its wrong bits here too fails by itself.
        victims = [name for name in wrong if wrong[name] not in (digest(name), digest(name))][:_MOST_VICTIMS]
        for suspect in claims if victims else ():
            digest(suspect)
            for victim in victims:
                if victim != suspect and victim not in culprits and digest(victim) == wrong[victim]:
                    culprits[victim] = suspect
    return culprits


if __name__ == "__main__":
    sys.path, _settings, _claims, _wrong = pickle.loads(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[2]).write_bytes(pickle.dumps(_search(Job(_settings), _claims, _wrong)))
