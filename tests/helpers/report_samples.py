"""Made-up records over the real claims, for testing reports without running a target."""

import random
from collections import Counter
from functools import reduce

from regulp.results.combining import combine, largest_errors, worst_failures
from regulp.results.evidence import (
    BIN_BITS,
    Case,
    Diagnosis,
    Evidence,
    Extent,
    Kind,
    Problem,
    Shown,
    Suite,
    Tally,
    Verdict,
)
from regulp.results.record import DeviationEntry, Record, Scope, TargetInfo, Timing
from regulp.results.verdicts import concluded, sealed, unstarted
from regulp.spec import load_spec

SPEC = load_spec()
CAVEAT = "An emulator's PASS is no evidence about silicon."
CASES_PER_PART = 1 << 27


def case(claim, rng, kind=None, suite=Suite.ACCURACY):
    def shown(field):
        codes = [rng.getrandbits(field.format.bits) for _ in range(field.width)]
        values = [f"{rng.uniform(-1, 1) * 1e-30:.9g}" for _ in codes]
        return Shown(name=field.name, bits=list(map(field.format.hex, codes)), values=values)

    operands = list(map(shown, claim.operands))
    return Case(
        operands=operands,
        got=list(map(shown, claim.results)),
        want=list(map(shown, claim.results)),
        kind=kind,
        suite=suite,
        steps=rng.randint(2, 9) if kind else 0,
        error=rng.uniform(2, 9) if kind else rng.uniform(0, 0.5),
        lane=rng.randrange(64),
        place={"device": "0", "core": "17"},
        position=rng.getrandbits(32),
        reproducer=f"regulp explain {claim.id} {' '.join(b for o in operands for b in o.bits)}",
    )


def evidence(claim, part=0, kinds=(), per_group=1):
    """One part, with ten failures of each of `kinds` in each bin."""
    rng = random.Random(f"{claim.id} {part}")
    bins = range(1 << min(BIN_BITS, claim.operands[claim.lead].format.bits))
    digests = {index: f"{rng.getrandbits(64):016x}" for index in bins}
    failures = [case(claim, rng, kind, suite) for kind in kinds for suite in Suite for _ in range(per_group)]
    each = 10 * len(bins)
    failed = each * len(kinds)
    tally = Tally(
        failed=failed,
        by_kind=dict.fromkeys(kinds, each),
        by_suite={Suite.ACCURACY: failed} if kinds else {},
        extents={
            kind: Extent(
                count=each, max_steps=9, lowest=[0] * len(claim.operands), highest=[1] * len(claim.operands)
            )
            for kind in kinds
        },
        histogram=+Counter({"0": CASES_PER_PART - failed, "5-16": failed}),
        max_steps=9 if kinds else 0,
        max_error=9.0 if kinds else 0.5,
        error_by_bin={index: rng.uniform(0, 9 if kinds else 0.5) for index in bins},
        failed_by_bin=dict.fromkeys(bins, 10 * len(kinds)) if kinds else {},
        failures=worst_failures(failures),
        worst=largest_errors(failures or [case(claim, rng) for _ in range(3)]),
    )
    return Evidence(
        parts=[part],
        checked=CASES_PER_PART,
        tallies={"+".join(claim.readings[0]): tally},
        digests=digests,
        observations={"subnormal inputs": "flushed to zero"},
        diagnosis=Diagnosis(compared=4096, models={"truncate": "truncation"}) if kinds else None,
        minimal=failures[0] if kinds else None,
    )


def result(name, verdict=Verdict.PASS, *, parts=(0,), total=1, message="the device hung", **failing):
    """KNOWN needs `DEVIATION` as the record's first entry."""
    claim = SPEC.claim(name)
    start = unstarted(claim, list(parts), total, complete=claim.input_bits <= 32)
    if verdict is Verdict.NOT_RUN:
        return start
    if verdict in (Verdict.ERROR, Verdict.UNSUPPORTED):
        return concluded(start, Evidence(problem=Problem(verdict=verdict, message=message)))
    if verdict is not Verdict.PASS:
        failing.setdefault("kinds", [Kind.OVER_BOUND])
    found = reduce(combine, (evidence(claim, part, **failing) for part in parts))
    if verdict is Verdict.KNOWN:
        for tally in found.tallies.values():
            tally.known, tally.by_deviation = tally.failed, {0: tally.failed}
            tally.known_failures, tally.failures, tally.extents, tally.by_suite = tally.failures, [], {}, {}
    return concluded(start, found)


VERDICTS = [verdict for verdict in Verdict if verdict is not Verdict.MEASURED]
"""Those that a claim with a bound can get."""
DEVIATION = DeviationEntry(reason="Erratum 12", scope="over the bound", claims=["Ln.float.hw", "Exp.half.hw"])


def record(claims, *, full=False, scope=None, **fields):
    """`full` pretends that the spec has no other claims."""
    in_spec = len(claims) if full else len(SPEC.claims)
    scope = {"profile": "standard", "seed": 950, "claims_in_spec": in_spec, "inputs": "1a2b"} | (scope or {})
    defaults = {
        "target": TargetInfo(name="emulator", identity={"model": "1"}, caveat=CAVEAT),
        "command": "regulp run --seed 950",
        "versions": {"regulp": "0.1.0"},
        "spec_digest": SPEC.digest,
        "timing": Timing(started="2027-01-01T08:00:00Z", seconds=2.0),
    }
    return sealed(Record(scope=Scope(**scope), claims=claims, **defaults | fields))


def every_verdict(**fields):
    names = ("Exp.half.hw", "Ln.float.hw", "Muls.int8.hw", "Exp.float.hw", "Add.half.hw", "Cast.half-float")
    return record(list(map(result, names, VERDICTS)), **{"deviations": [DEVIATION]} | fields)


def everything_fails():
    return record([result(name, Verdict.FAIL, kinds=list(Kind)) for name in SPEC.claims], full=True)
