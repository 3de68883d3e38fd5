import itertools

import pytest
from report_samples import DEVIATION, record, result

from regulp.results.evidence import Suite, Verdict
from regulp.results.merging import merge_records
from regulp.results.record import TargetInfo
from regulp.results.verdicts import scope_limits
from regulp.spec import InputError

PLAN = {"Exp.half.hw": (Verdict.PASS, 1), "Exp.float.hw": (Verdict.PASS, 4), "Ln.float.hw": (Verdict.FAIL, 2)}


def shard(index, count, **fields):
    works = [(name, part) for name, (_, total) in PLAN.items() for part in range(total)][index - 1 :: count]
    claims, elsewhere = [], []
    for name, (verdict, total) in PLAN.items():
        parts = [part for claim, part in works if claim == name]
        entry = result(name, verdict if parts else Verdict.NOT_RUN, parts=parts, total=total)
        (claims if parts else elsewhere).append(entry)
    scope = {"shard": f"{index}/{count}" if count > 1 else None} | fields.pop("scope", {})
    return record(claims, elsewhere=elsewhere, scope=scope, **fields)


def merged(*records):
    return merge_records(dict(zip("abcdefghi", records, strict=False)))


def verdicts(joined):
    return [claim.verdict for claim in joined.claims]


@pytest.mark.parametrize("count", [2, 3, 9])
def test_shards_in_any_order_give_the_unsharded_run(count):
    whole, shards = shard(1, 1), [shard(index + 1, count) for index in range(count)]
    for order in itertools.islice(itertools.permutations(shards), 6):
        joined = merged(*order)
        assert (joined.claims, joined.scope, joined.exit_status) == (whole.claims, whole.scope, 1)


def test_a_missing_shard_is_not_run_even_for_a_claim_that_no_other_touched():
    joined = merged(shard(3, 3), shard(2, 3))
    assert verdicts(joined) == [Verdict.NOT_RUN, Verdict.NOT_RUN, Verdict.FAIL]
    assert [claim.coverage for claim in joined.claims] == ["sampled"] * 3
    assert (joined.scope.shard, joined.exit_status) == ("2/3, 3/3", 2)
    later = merged(joined, shard(1, 3))
    assert (later.claims, later.scope.shard) == (shard(1, 1).claims, None)


def test_a_shard_given_twice_or_run_again_elsewhere_counts_once():
    again = shard(2, 2, command="regulp run, again")
    again.claims[-1].tally.failures[0].place = {"core": "5"}
    assert merged(shard(1, 2), shard(2, 2), shard(1, 2), again).claims == shard(1, 1).claims
    assert merged(shard(1, 1), shard(1, 1)).timing == shard(1, 1).timing


def test_a_rerun_with_other_outputs_is_refused():
    again = shard(1, 2)
    again.claims[0].evidence.digests[3] = "0" * 16
    with pytest.raises(InputError, match=r"a with b: Exp\.half\.hw was run in both, with different results"):
        merged(shard(1, 2), again)


def test_shards_that_partly_overlap_are_refused():
    with pytest.raises(InputError, match=r"Exp\.float\.hw has some of the same inputs in both"):
        merged(shard(1, 2), shard(1, 4))


def test_a_part_that_first_failure_cut_short_is_not_counted_again():
    stopped = result("Ln.float.hw", Verdict.FAIL, total=2)
    stopped.planned_parts = [0, 1]
    rest = record([result("Ln.float.hw", parts=[1], total=2)])
    with pytest.raises(InputError, match="some of the same inputs"):
        merged(record([stopped], scope={"first_failure": True}), rest)
    assert merged(record([stopped]), rest).claims[0].evidence.parts == [0, 1]


def test_a_rerun_does_not_hide_an_error():
    with pytest.raises(InputError, match="is ERROR in a, on inputs that were judged in b"):
        merged(record([result("Exp.half.hw", Verdict.ERROR)]), record([result("Exp.half.hw")]))


@pytest.mark.parametrize("verdict", [Verdict.ERROR, Verdict.UNSUPPORTED])
def test_a_shard_that_fails_or_declines_what_another_ran_is_an_error(verdict):
    halves = (result("Exp.float.hw", v, parts=[i], total=2) for i, v in enumerate((Verdict.PASS, verdict)))
    assert verdicts(merged(*(record([half]) for half in halves))) == [Verdict.ERROR]


def test_a_run_that_broke_off_stays_unfinished_until_another_does_its_work():
    broken = record(
        [result("Exp.half.hw", Verdict.NOT_RUN)], problem="no device", target=TargetInfo(name="emulator")
    )
    assert merged(broken, record([result("Ln.float.hw")])).problem == "a: no device"
    assert merged(broken, record([result("Exp.half.hw")])).exit_status == 0
    doubted = record([result("Exp.half.hw")], problem="the oracles disagree")
    assert merged(doubted, record([result("Exp.half.hw")])).exit_status == 2


def test_selections_join_into_all_claims_that_were_never_probed_together():
    def selected(name, **scope):
        return record([result(name)], scope={"selection": [name], "claims_in_spec": 2} | scope)

    joined = merged(selected("Ln.float.hw"), selected("Exp.half.hw"))
    assert [claim.id for claim in joined.claims] == ["Exp.half.hw", "Ln.float.hw"]
    assert (joined.conformant, scope_limits(joined)) == (False, ["no order probe of all claims together"])
    narrowed = merged(selected("Ln.float.hw"), selected("Exp.half.hw", suites=[Suite.ACCURACY]))
    assert narrowed.scope.suites == [Suite.ACCURACY]


MIXTURES = {
    "target: emulator against numpy": {"target": TargetInfo(name="numpy", identity={"model": "1"})},
    r"identity \(model\): 1 against 2": {"target": TargetInfo(name="emulator", identity={"model": "2"})},
    r"identity \(model\): 1 against none": {"target": TargetInfo(name="emulator")},
    "spec": {"spec_digest": "other"},
    "regulp version": {"versions": {"regulp": "9"}},
    "seed: 950 against 1": {"scope": {"seed": 1}},
    "profile": {"scope": {"profile": "smoke"}},
    "range": {"scope": {"range": "0:FF"}},
    "inputs digest": {"scope": {"inputs": "other"}},
    "deviations": {"deviations": [DEVIATION]},
}


@pytest.mark.parametrize("what", MIXTURES)
def test_a_mixture_is_refused(what):
    with pytest.raises(InputError, match=f"cannot merge a with b: they differ in the .*{what}"):
        merged(shard(1, 2), shard(2, 2, **MIXTURES[what]))


def test_deviations_that_name_other_claims_are_a_mixture():
    narrower = DEVIATION.model_copy(update={"claims": ["Ln.float.hw"]})
    with pytest.raises(InputError, match="differ in the deviations"):
        merged(shard(1, 2, deviations=[DEVIATION]), shard(2, 2, deviations=[narrower]))


def test_options_may_differ_only_for_a_target_that_states_its_identity():
    def on(device, **identity):
        return shard(
            device + 1, 2, target=TargetInfo(name="t", options={"device": str(device)}, identity=identity)
        )

    assert merged(on(0, chip="950"), on(1, chip="950")).target.options == {"device": "0 | 1"}
    for identity in ({}, {"source": "0123"}):
        with pytest.raises(InputError, match="states no identity: device 0 against device 1"):
            merged(on(0, **identity), on(1, **identity))
