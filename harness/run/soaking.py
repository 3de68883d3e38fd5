"""Repeats the survey with fresh seeds, in shuffled order, for a given time."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from regulp.harness.run.examination import problem_of
from regulp.harness.run.job import Job
from regulp.harness.run.probing import probe_of
from regulp.harness.run.retrying import label_failures
from regulp.results.combining import combine
from regulp.results.evidence import Evidence
from regulp.results.record import Soak
from regulp.results.verdicts import not_known
from regulp.stimuli.plan import Plan
from regulp.targets import TargetError, UnsupportedError
from regulp.targets.protocol import BATCH_SIZES


def soak(job: Job, plans: Sequence[Plan], hand_in: Callable[[Plan, Evidence], None]) -> Soak:
    """Soak the claims, and give each one's evidence to `hand_in`: at its first trouble, and at the end."""
    began, rounds, results, failed = time.monotonic(), 0, 0, 0
    running, gathered, troubled = list(plans), dict[Plan, Evidence](), set[Plan]()
    for number in count(1):
        for plan in random.Random(number).sample(running, len(running)):
            # Every claim is soaked at least once, however short the time.
            if number > 1 and time.monotonic() - began > (job.settings.soak or 0):
                running = []
                break
            evidence = _survey(job, replace(plan, seed=plan.seed + (number << 32)))
            results += evidence.compared or evidence.checked
            failed += not_known(evidence)
            gathered[plan] = combine(gathered.get(plan, Evidence()), evidence)
            if evidence.problem or (not_known(evidence) and plan not in troubled):
                troubled.add(plan)
                hand_in(plan, gathered.pop(plan))
            if evidence.problem:
                running.remove(plan)
        if not running:
            break
        rounds = number
    for plan, evidence in gathered.items():
        hand_in(plan, evidence)
    return Soak(seconds=time.monotonic() - began, rounds=rounds, results=results, failed=failed)


def _survey(job: Job, plan: Plan) -> Evidence:
    caller, examination = job.caller, job.examination(plan)
    try:
        if batch := probe_of(plan, BATCH_SIZES[-1] if caller.has_places else caller.target.batch_cases):
            examination.repeat(batch, in_every_lane=True)
        examination.retry_everywhere()
        evidence = examination.unplanned_evidence()
        label_failures(evidence, plan.claim, caller)
    except (TargetError, UnsupportedError) as error:
        evidence = examination.unplanned_evidence()
        evidence.problem = problem_of(error)
    return evidence
