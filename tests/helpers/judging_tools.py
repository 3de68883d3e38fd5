"""Small tools for the tests of the spec, the oracles and the judge."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from regulp.harness.run.calls import Caller
from regulp.harness.run.parts import PartRunner
from regulp.harness.run.work import Work
from regulp.judge.deviations import Deviations
from regulp.judge.grading import failing
from regulp.judge.judgement import Judgement
from regulp.oracles.policy import oracle_choices
from regulp.results.verdicts import concluded, suites_of, unstarted
from regulp.spec import load_spec
from regulp.spec.batches import Batch
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import DEFAULT_SEED, Profile

SPEC = load_spec()
CLAIMS = list(SPEC.claims.values())


def reference_file(name):
    path = Path(__file__).parents[3] / "shared" / "reference" / name
    if not path.is_file():
        pytest.skip(f"the vendor's data is not redistributed, and ../shared/reference/{name} is absent")
    return path


def claim(name, **changes):
    return replace(SPEC.claim(name), **changes)


def user_spec(folder, *entries):
    path = folder / "spec.yaml"
    claims = [{"page": "Errata.md", **entry} for entry in entries]
    path.write_text(yaml.safe_dump({"format_version": 1, "claims": claims}))
    return load_spec(path)


def arrays(fields, cases):
    """From cases, each a list of every field's codes, to one array for each field."""
    return [
        np.array(codes, field.format.storage).reshape(field.shape(len(cases)))
        for field, codes in zip(fields, zip(*cases, strict=True), strict=True)
    ]


def case_at(operands, index):
    return [codes[index : index + 1].reshape(-1).tolist() for codes in operands]


def split(fields, codes):
    """One flat list of codes as a case."""
    rest = iter(codes)
    return [[next(rest) for _ in range(field.width)] for field in fields]


def coded(element, *values):
    return element.encode(values).tolist()


def sample(claim, cases, count):
    return random.Random(claim.id).sample(range(cases), min(cases, count))


def computations(claims):
    """A claim and a reading for each distinct computation among these."""
    found = {}
    for one in claims:
        for reading in one.readings:
            key = (one.operation, one.source, one.destination, one.is_complex, one.span, len(one.results))
            key += (one.flushes, one.rounding, one.saturating, one.masked, oracle_choices(reading))
            found.setdefault(key, (one, reading))
    return list(found.values())


def label(value):
    return getattr(value, "id", None) or ("+".join(value) if isinstance(value, tuple) else None)


def passes(claim, operands, results, reading=None):
    """For one case as flat codes. Under any of the claim's readings, unless one is given."""
    case = arrays(claim.operands, [split(claim.operands, operands)])
    got = arrays(claim.results, [split(claim.results, results)])
    return any(
        not failing(claim, r, case, got)[0] for r in (claim.readings if reading is None else [reading])
    )


def new_judgement(claim):
    return Judgement(claim, Deviations([], {}), DEFAULT_SEED)


def judged(claim, *rows):
    """The evidence for rows of flat codes, operands and then results."""
    fields = (*claim.operands, *claim.results)
    columns, judgement = arrays(fields, [split(fields, row) for row in rows]), new_judgement(claim)
    count = len(claim.operands)
    judgement.add(Batch(tuple(columns[:count]), 0), columns[count:], in_registers=False)
    return judgement.evidence(0)


def verdict_of(claim, target, profile=Profile.SMOKE):
    """`target` may be a Caller that has started a chip."""
    runner = PartRunner(target if isinstance(target, Caller) else Caller(target), SPEC, Deviations([], {}))
    evidence = runner.run(Work(Plan(claim, profile), 0), suites_of(claim))[0]
    return concluded(unstarted(claim, [0], 1, complete=False), evidence)
