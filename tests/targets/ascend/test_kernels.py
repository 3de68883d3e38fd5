"""The generated kernels, compiled and run on the stand-ins."""

import re
from pathlib import Path

import numpy as np
import pytest
from toolchain_support import SPEC, failures, run_smoke, shell, smoke_batch, started, verdicts

from regulp.judge.cases import ROUTE_REGISTERS
from regulp.spec import load_spec
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets import SetupError, TargetError, UnsupportedError
from regulp.targets.ascend.kernels import kernel_for
from regulp.targets.ascend.routes import routes

EVERY_BIT = "{% for bit in CTRL_BITS %}"


def user_claims(*entries):
    lines = [f"  - {{{entry}, ulp: 0}}\n" for entry in entries]
    Path("mine.yaml").write_text("format_version: 1\nclaims:\n" + "".join(lines), encoding="utf-8")
    return [claim for claim in load_spec(Path("mine.yaml")).claims.values() if claim.custom]


def test_the_fewest_registers_that_are_ever_sent_cover_every_route():
    for claim in SPEC.claims.values():
        assert len({route.name for route in routes(claim)}) == len(routes(claim))
        ways = [route for route in routes(claim) if not route.same_operands]
        if (count := len(ways) * max(way.registers for way in ways)) > 1:
            assert count <= ROUTE_REGISTERS
            assert len(smoke_batch(claim)) >= count * claim.cases_per_register
            if claim.input_bits <= 8:
                standard = next(Plan(claim, Profile.STANDARD).batches(0, 1 << 12))
                assert len(standard) >= count * claim.cases_per_register


def test_a_cast_takes_each_layout_with_each_switch_against_the_other():
    ways = routes(SPEC.claim("Cast.float-fp8_e5m2.rint.sat"))
    assert {(way.layout, way.store) for way in ways} == {
        *((layout, "DIST_NORM") for layout in ("ZERO", "ONE", "TWO", "THREE")),
        ("ZERO", "DIST_PACK4_B32"),
    }
    assert {(way.sat_mode, way.ctrl_word) for way in ways} == {("NO_SAT", 1 << 60), ("SAT", 1 << 48)}
    assert len(ways) == 10


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Exp.float.sw-1ulp", "plain in-place"),
        ("Sub.half.hw.masked", "plain in-place-src0 in-place-src1 same-sources=01"),
        ("Max.int8.hw.masked", "plain in-place-src0 in-place-src1 merging same-sources=01"),
        ("MulDstAdd.half.hw", "plain in-place-src0=01 in-place-src1=02 same-sources=12"),
        ("Axpy.half.hw", "plain in-place=02"),
        ("Compare.int8.lt", "plain same-sources=01"),
        ("MulsCast.float-half.hw", "layout-zero layout-one dense"),
        ("Cast.int32-int64", "layout-zero layout-one two-registers"),
        ("Adds.complex32.sw-0ulp", "plain in-place two-registers two-registers+in-place"),
        ("Duplicate.int8.hw", "scalar masked-scalar register register+in-place"),
    ],
)
def test_a_claim_has_the_routes_that_the_vendor_offers(name, expected):
    found = [
        f"{way.name}={''.join(map(str, way.same_operands))}".rstrip("=") for way in routes(SPEC.claim(name))
    ]
    assert found == expected.split()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Exp.half.hw", "ZEROING, AscendC::ExpAlgo::PRECISION_1ULP_FTZ_TRUE}"),
        ("Log.float.sw-1ulp", "ZEROING, AscendC::LogAlgo::PRECISION_1ULP_FTZ_FALSE}"),
        ("Sqrt.float.sw-0ulp", "ZEROING, true, AscendC::SqrtAlgo::PRECISION_0ULP_FTZ_FALSE}"),
        ("Div.float.sw-1ulp", "ZEROING, false, AscendC::DivAlgo::PRECISION_1ULP_FTZ_FALSE}"),
        ("Div.complex64.sw-0ulp-ftz", "ZEROING, true, AscendC::DivAlgo::PRECISION_0ULP_FTZ_TRUE}"),
        ("Log2.half.sw-1ulp-ftz", "R::Log2<S, R::MaskMergeMode::ZEROING>(dst, src, mask);"),
    ],
)
def test_the_algorithm_is_spelled_out(name, text):
    # The stand-ins round correctly whatever is chosen, so only the text can show this.
    assert text in kernel_for(SPEC.claim(name)).text


@pytest.mark.parametrize(
    ("template", "old", "new", "name"),
    [
        ("instruction", "(dst, src0, src1, mask)", "(dst, src1, src0, mask)", "Sub.half.hw"),
        ("instruction", "(dst, src0, src1, mask)", "(dst, src1, src0, mask)", "MulDstAdd.float.hw"),
        ("instruction", "(dst, src, mask)", "(dst, src, all)", "Reduce.float.sum.masked"),
        ("instruction", 'route.layout or "ZERO"', '"ZERO"', "ExpSub.half-float.hw"),
        ("kernel", "scalar(real, imaginary)", "scalar(imaginary, real)", "Adds.complex32.sw-0ulp"),
        ("kernel", "(r % 2 + 1)", "1", "Adds.complex32.sw-0ulp"),
        ("kernel", "CreateMask<uint8_t", "CreateMask<uint32_t", "Cast.half-float"),
        ("prelude", EVERY_BIT, "{% for bit in CTRL_BITS if bit != 48 %}", "Add.half.hw"),
        (
            "prelude",
            EVERY_BIT,
            "{% for bit in CTRL_BITS if bit != 50 %}",
            "Cast.float-fp8_e5m2.rint.sat.keepnan",
        ),
        ("prelude", EVERY_BIT, "{% for bit in CTRL_BITS if bit != 53 %}", "Add.int8.hw.sat"),
        ("prelude", EVERY_BIT, "{% for bit in CTRL_BITS if bit != 59 %}", "Cast.int16-uint8.nosat"),
        ("prelude", EVERY_BIT, "{% for bit in CTRL_BITS if bit != 60 %}", "Cast.float-half.rint.sat"),
    ],
)
def test_a_slip_in_a_template_fails_the_smoke_profile(standins, edit_template, template, old, new, name):
    edit_template(f"{template}.asc.j2", old, new)
    with started("ascend") as target:
        assert failures(target, SPEC.claim(name))


def test_swapped_operands_turn_a_whole_run_red(standins, edit_template):
    templates = edit_template("instruction.asc.j2", "(dst, src0, src1, mask)", "(dst, src1, src0, mask)")
    Path("edited.py").write_text(
        "import pathlib\nfrom regulp.targets.ascend import kernels, simulator\n"
        f"kernels.TEMPLATES = pathlib.Path({str(templates)!r})\nTarget = simulator.Simulator\n"
    )
    assert (
        shell("regulp run Add.half.hw Sub.half.hw --target edited:Target --option lock=lock").returncode == 1
    )
    assert verdicts() == {"Add.half.hw": "PASS", "Sub.half.hw": "FAIL"}


@pytest.mark.parametrize(
    ("template", "old", "cause"),
    [
        ("launch", "work.RestoreModes();", "left CTRL changed"),
        ("prelude", "AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);", "never set"),
    ],
)
def test_a_kernel_must_restore_ctrl_and_order_its_pipes(standins, edit_template, template, old, cause):
    edit_template(f"{template}.asc.j2", old, "")
    with pytest.raises((SetupError, TargetError), match=cause), started("ascend") as target:
        run_smoke(target, "Add.half.hw")


def test_a_failure_names_its_device_core_lane_and_route(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_DEVICES", "3")
    monkeypatch.setenv("STANDIN_FAULT", "layout-one:Cast:2:1")
    claim = SPEC.claim("Cast.half-float")
    with started("ascend", worker=1, devices="0, 2") as target:
        found = failures(target, claim)
    assert found
    for case in found:
        assert case.place == {"device": "npu:2", "core": "1", "route": "layout-one"}
        assert case.lane == case.position % claim.cases_per_register


def test_a_destination_that_is_not_zeroed_shows_the_source_in_place(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "merge:Neg")
    claim = SPEC.claim("Neg.int8.hw.masked")
    source = np.arange(256, dtype=np.uint8)
    with started("ascend") as target:
        [got] = next(target.run_everywhere(claim, [source, np.zeros(256, np.uint8)], 1))
    assert np.array_equal(got, source)


@pytest.mark.parametrize(
    ("fault", "name", "expected"),
    [
        ("flip:Reduce:0:2:2", "Reduce.float.max", {"plain", "in-place"}),
        ("flip:Reduce:0:2:64", "PairReduceElem.half.sum", {"plain", "in-place"}),
        ("merge:MulsCast:0:2", "MulsCast.float-half.hw", {"layout-zero", "layout-one"}),
        ("merge:Cast:0:2", "Cast.int64-float.rint", {"layout-zero", "layout-one"}),
        ("zero:Add:0:2", "Add.complex64.sw-0ulp.masked", {"merging", "two-registers+merging"}),
        ("zero:Duplicate:0:2", "Duplicate.int8.hw.masked", {"masked-scalar+merging", "register+merging"}),
    ],
)
def test_a_wrong_lane_beside_the_results_is_a_stray(standins, monkeypatch, fault, name, expected):
    monkeypatch.setenv("STANDIN_FAULT", fault)
    claim = SPEC.claim(name)
    operands = [np.concatenate([codes] * 4) for codes in smoke_batch(claim).operands]
    if claim.masked:
        operands[-1][::5] = 0
    with started("ascend") as target:
        got = target.run(claim, operands)
    assert set(got.cores[got.strays]) == {2}
    assert {routes(claim)[index].name for index in got.routes[got.strays]} == expected


def test_results_do_not_depend_on_how_registers_fall_into_tiles(standins):
    random = np.random.default_rng(4)
    names = [
        "Cast.int4x2-half.masked",
        "Cast.half-int4x2.rint.sat",
        "Axpy.half.hw.masked",
        "Compares.int8.lt",
        "Cast.int32-int64.masked",
        "Cast.int64-int32.nosat.masked",
        "Adds.complex32.sw-0ulp.masked",
    ]
    with started("ascend", names) as target:
        for claim in map(SPEC.claim, names):
            size, smoke = claim.cases_per_register, smoke_batch(claim).operands
            registers = len(smoke[0]) // size
            last = sum(not route.same_operands for route in routes(claim)) - 1
            expected = target.run(claim, smoke)[0].reshape(registers, -1)
            for count in (1, 7, 257, 1000):
                chosen = random.integers(registers, size=count)
                cases = (chosen[:, None] * size + np.arange(size)).ravel()
                operands = [codes[cases] for codes in smoke]
                for [got] in (
                    target.run(claim, operands),
                    next(target.run_everywhere(claim, operands, last)),
                ):
                    assert np.array_equal(got.ravel(), expected[chosen].ravel())


def test_claims_of_a_users_spec_get_kernels_and_their_text_stays_text(standins):
    claims = user_claims(
        r'interface: Sub, dtypes: int16, variant: a-b, page: "*/ {{ 1 }}\n#error 精度\r#error\u2028x \\"',
        "interface: Sub, dtypes: int16, variant: a_b, page: p, saturating: int16",
        "interface: Compares, dtypes: uint16, modes: ge, page: p, masked: true",
        "interface: Duplicate, dtypes: [int64, half], variant: hw, page: p, masked: true",
        "interface: Sqrt, dtypes: half, variant: default, page: p, subnormals: flushed",
    )
    assert "{{ 1 }}" in kernel_for(claims[0]).text
    with started("ascend", claims) as target:
        assert {claim.id: failures(target, claim) for claim in claims} == {claim.id: [] for claim in claims}


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("interface: Cast, dtypes: half-fp8_e5m2, rounding: rint, saturation: sat", "no Cast half-fp8_e5m2"),
        ("interface: Cast, dtypes: float-fp8_e5m2, rounding: floor, saturation: sat", "this rounding"),
        ("interface: Cast, dtypes: half-bfloat16, rounding: rint, saturation: sat", "and saturation"),
        ("interface: Cast, dtypes: int4x2-int64", "no Cast int4x2-int64"),
        ("interface: Add, dtypes: half, variant: fast, algorithm: INTRINSIC", "takes no algorithm"),
    ],
)
def test_what_the_chip_does_not_offer_gets_no_kernel(standins, regulp, entry, reason):
    [claim] = user_claims(f"{entry}, page: p")
    with started("ascend", [claim]) as target, pytest.raises(UnsupportedError, match=reason):
        target.run(claim, [np.zeros(claim.cases_per_register, f.format.storage) for f in claim.operands])
    status, printed = regulp("kernels", claim.id, "Exp.half.hw", "--spec=mine.yaml", "--out=k")
    assert (status, sorted(file.stem for file in Path("k").iterdir())) == (1, ["Exp.half.hw", "copy"])
    assert reason in printed


def test_the_kernels_command_writes_every_claim_with_a_launcher_of_its_own(regulp):
    assert regulp("kernels", "--out=new/k")[0] == 0
    texts = {file.stem: file.read_text(encoding="utf-8") for file in Path("new/k").glob("*.asc")}
    assert set(texts) == {*SPEC.claims, "copy"}
    assert len({re.search(r'extern "C" void (\w+)', text)[1] for text in texts.values()}) == len(texts)
