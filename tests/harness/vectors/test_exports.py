import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import ROOT

from regulp.formats import pack_nibbles
from regulp.harness.run.deviations_file import load_deviations
from regulp.harness.vectors import exporting, layout
from regulp.judge.judgement import Judgement
from regulp.spec import load_spec
from regulp.stimuli import plan
from regulp.targets.emulator import Emulator

SPEC = load_spec()
FOLDER = Path("vectors")
SPOILED, BYSTANDER = "Add.half.hw", "Sub.half.hw"
INPUTS, RESULTS = FOLDER / f"{SPOILED}.in.hex", FOLDER / f"{SPOILED}.out.hex"
SHAPES = [
    "Exp.half.hw",
    "Axpy.half.hw.masked",
    "Adds.complex32.sw-0ulp",
    "Reduce.half.max.masked",
    "Compares.int8.lt",
    "Duplicate.fp4x2_e2m1.sw",
    "Cast.half-int4x2.rint.sat",
    "Cast.int4x2-half",
    "Cast.float-int64.rint.sat",
]


def answer(name, *, binary=False):
    """The far end of an export, with a reader and writer that share nothing with regulp's."""
    claim = SPEC.claim(name)
    lines = (FOLDER / f"{name}.in.hex").read_text().splitlines()
    numbers = [iter([int(word, 16) for word in line.split()]) for line in lines]
    operands = []
    for field in claim.operands:
        if field.name == "mask":
            rows = [[mask >> lane & 1 for lane in range(field.width)] for mask in map(next, numbers)]
        else:
            rows = [[next(line) for _ in range(field.width)] for line in numbers]
        operands.append(np.array(rows, field.format.storage).reshape(field.shape(len(lines))))
    table = np.hstack([result.reshape(len(lines), -1) for result in Emulator().run(claim, operands)])
    if binary:
        packed = pack_nibbles(table.ravel()) if claim.results[0].format.bits == 4 else table
        packed.astype(packed.dtype.newbyteorder("<")).tofile(FOLDER / f"{name}.out.bin")
    else:
        np.savetxt(FOLDER / f"{name}.out.hex", table, fmt="%x")


@pytest.fixture
def export(regulp):
    def answered(*names, options=("--profile", "smoke"), binary=False):
        outcome = regulp("export", *names, *options, "--out", FOLDER)
        assert outcome.status == 0
        for name in names:
            answer(name, binary=binary)
        return outcome

    return answered


def edit_lines(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def edit_manifest(change):
    path = FOLDER / "manifest.json"
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize("binary", [False, True])
def test_right_results_pass_for_every_kind_of_field(regulp, export, binary):
    export(*SHAPES, binary=binary)
    outcome = regulp("check", FOLDER)
    assert (outcome.status, outcome.verdicts) == (0, dict.fromkeys(SHAPES, "PASS"))
    for name, claim in outcome.claims.items():
        assert claim["checked"] == (FOLDER / f"{name}.in.hex").read_text().count("\n")
    assert outcome.claims["Cast.int4x2-half"]["coverage"] == "complete"
    assert outcome.claims["Exp.half.hw"]["coverage"] == "sampled"


def test_a_plan_of_several_parts_has_the_digests_of_a_live_run(regulp, export, monkeypatch):
    claim = SPEC.claim("Add.half.hw")
    monkeypatch.setattr(plan, "SWEEP_PART_CASES", 1 << 12)
    monkeypatch.setattr(
        plan.Plan,
        "_sweep_parts",
        [(first, first + 0x1000) for first in range(0x3C00_3000, 0x3C00_6000, 0x1000)],
    )
    monkeypatch.setattr(plan.Plan, "_first_long_part", 0)
    monkeypatch.setattr(layout, "_CASES_PER_BATCH", 1 << 10)
    monkeypatch.setattr(exporting, "_require_space", lambda *_: None)
    export(claim.id, options=("--profile", "exhaustive"))
    live = Judgement(claim, load_deviations(None, SPEC), plan.DEFAULT_SEED)
    for part in range(3):
        for batch in plan.Plan(claim, plan.Profile.EXHAUSTIVE).batches(part, 1 << 12):
            live.add(batch, Emulator().run(claim, batch.operands))

    outcome = regulp("check", FOLDER)
    evidence = outcome.claims[claim.id]["evidence"]
    assert (outcome.status, evidence["parts"], evidence["checked"]) == (0, [0, 1, 2], 0x3000)
    assert evidence["digests"] == {str(key): digest for key, digest in live.evidence(0).digests.items()}
    assert outcome.record["scope"]["inputs"] == plan.inputs_digest("exhaustive", plan.DEFAULT_SEED, None)


def test_a_failure_names_its_lane_and_its_line_or_byte(regulp, export):
    export("Neg.int8.hw")
    text, binary = FOLDER / "Neg.int8.hw.out.hex", FOLDER / "Neg.int8.hw.out.bin"
    results = [int(word, 16) for word in text.read_text().split()]
    results[130] ^= 1
    text.write_text("// from the farm\n" + "".join(f"{result:02x}\n" for result in results))
    [failure] = regulp("check", FOLDER).failures("Neg.int8.hw")
    assert (failure["lane"], failure["place"]) == (130, {"file": str(text), "line": "132"})
    text.unlink()
    binary.write_bytes(bytes(results))
    assert regulp("check", FOLDER).failures("Neg.int8.hw")[0]["place"] == {"file": str(binary), "byte": "130"}


def drop_a_register_everywhere():
    for path in (INPUTS, RESULTS):
        edit_lines(path, lambda lines: lines[:-128])

    def lower_counts(manifest):
        manifest["claims"][0]["cases"] -= 128
        manifest["claims"][0]["parts"][0]["cases"] -= 128

    edit_manifest(lower_counts)


def make_a_case_easy():
    edit_lines(INPUTS, lambda lines: [*lines[:-1], "3C01 3C01\n"])
    edit_lines(RESULTS, lambda lines: [*lines[:-1], "4001\n"])


def resize_as_binary(change):
    RESULTS.unlink()
    answer(SPOILED, binary=True)
    path = RESULTS.with_suffix(".bin")
    path.write_bytes(change(path.read_bytes()))


DAMAGE = {
    "out.hex (or .out.bin) is missing": RESULTS.unlink,
    "out.hex: the file is empty": lambda: RESULTS.write_text(""),
    "out.hex: the file ends after 100 cases": lambda: edit_lines(RESULTS, lambda lines: lines[:100]),
    "more than the export's": lambda: edit_lines(RESULTS, lambda lines: [*lines, "0\n"]),
    "out.hex:8: 'xxxx' in field 1 has an X": lambda: edit_lines(
        RESULTS, lambda x: [*x[:7], "xxxx\n", *x[8:]]
    ),
    "keep the one to judge": lambda: answer(SPOILED, binary=True),
    "out.bin: 0 bytes": lambda: resize_as_binary(lambda content: b""),
    "bytes, but the export's": lambda: resize_as_binary(lambda content: content + b"\0"),
    "in.hex: No such file": INPUTS.unlink,
    "in.hex: the file ends after 100 cases": lambda: edit_lines(INPUTS, lambda lines: lines[:100]),
    "the first one too many": lambda: edit_lines(INPUTS, lambda lines: [*lines, "0 0\n"]),
    "the inputs were changed": make_a_case_easy,
    "(its counts or digests) was changed": drop_a_register_everywhere,
    f"the entry of {SPOILED}": lambda: edit_manifest(lambda m: m["claims"][0].update(complete=True)),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_an_error_for_its_own_claim_alone(regulp, export, cause):
    export(SPOILED, BYSTANDER)
    DAMAGE[cause]()
    outcome = regulp("check", FOLDER)
    assert (outcome.status, outcome.verdicts) == (2, {SPOILED: "ERROR", BYSTANDER: "PASS"})
    assert cause in outcome.problem(SPOILED)
    assert outcome.claims[SPOILED]["checked"] == 0


def test_a_trip_through_windows_changes_nothing(regulp, export):
    export(SPOILED)
    for path in FOLDER.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert regulp("check", FOLDER).status == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest["claims"].pop(), "list of claims were changed"),
        (lambda manifest: manifest.update(profile="standard"), "settings"),
        (lambda manifest: manifest.update(format_version=2), "upgrade regulp"),
        (lambda manifest: manifest["claims"][1].pop("parts"), "claims.1.parts: Field required"),
    ],
)
def test_a_changed_manifest_is_refused(regulp, export, change, cause):
    export(SPOILED, BYSTANDER)
    edit_manifest(change)
    outcome = regulp("check", FOLDER)
    assert outcome.status == 2
    assert cause in outcome.printed


@pytest.mark.parametrize("content", [b"", b'{\n"a": }', b"\xff\xff\xff", b"[" * 100_000, b"[]"], ids=len)
def test_a_broken_manifest_is_named_and_never_overwritten(regulp, content):
    FOLDER.mkdir()
    (FOLDER / "manifest.json").write_bytes(content)
    for arguments in (["check", FOLDER], ["export", SPOILED, "--out", FOLDER]):
        outcome = regulp(*arguments)
        assert outcome.status == 2
        assert outcome.printed.startswith("regulp: vectors/manifest.json:")
    assert (FOLDER / "manifest.json").read_bytes() == content


def test_only_a_missing_result_may_be_unsupported(regulp, export):
    export(SPOILED, BYSTANDER)
    RESULTS.write_text("")
    assert regulp("check", FOLDER, "--allow-unsupported", "Add").status == 2
    RESULTS.unlink()
    assert regulp("check", FOLDER, "--allow-unsupported", "Sub").status == 2
    outcome = regulp("check", FOLDER, "--allow-unsupported", "Add")
    assert (outcome.status, outcome.verdicts) == (0, {SPOILED: "UNSUPPORTED", BYSTANDER: "PASS"})


def test_a_new_export_sets_old_results_aside_where_they_still_check(regulp, export):
    export(SPOILED, BYSTANDER)
    (FOLDER / "notes.txt").write_text("mine")
    again = regulp("export", SPOILED, "--profile", "smoke", "--seed", "1", "--out", FOLDER)
    assert "earlier-1" in again.printed
    assert {path.name for path in FOLDER.iterdir()} == {
        "earlier-1",
        "manifest.json",
        "notes.txt",
        INPUTS.name,
    }
    assert regulp("check", FOLDER).verdicts == {SPOILED: "ERROR"}
    assert regulp("check", FOLDER / "earlier-1").verdicts == {SPOILED: "PASS", BYSTANDER: "PASS"}
    answer(SPOILED)
    assert "earlier-2" in export(SPOILED).printed


def test_a_new_export_replaces_one_without_results(regulp):
    for name in (BYSTANDER, SPOILED):
        regulp("export", name, "--profile", "smoke", "--out", FOLDER)
    assert {path.name for path in FOLDER.iterdir()} == {"manifest.json", INPUTS.name}


def test_an_interrupted_export_cannot_be_checked(regulp, export, monkeypatch):
    def fill_the_disk(*_):
        raise OSError("No space left on device")

    export(SPOILED)
    monkeypatch.setattr(exporting, "write_cases", fill_the_disk)
    assert regulp("export", BYSTANDER, "--profile", "smoke", "--out", FOLDER).status == 2
    outcome = regulp("check", FOLDER)
    assert outcome.status == 2
    assert "did not finish" in outcome.printed


def test_a_sweep_that_cannot_fit_is_refused_before_anything_is_touched(regulp, export, monkeypatch):
    export(SPOILED)
    usage = shutil.disk_usage(FOLDER)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert (
        "needs at least 43 GB" in regulp("export", SPOILED, "--profile=exhaustive", "--out", FOLDER).printed
    )
    assert regulp("check", FOLDER).status == 0


def test_a_claim_of_the_users_own_needs_its_spec_again(regulp):
    entry = "{interface: Neg, dtypes: [half], variant: mine, ulp: 0, page: ours}"
    Path("mine.yaml").write_text(f"format_version: 1\nclaims: [{entry}]")
    assert (
        regulp("export", "Neg.half.mine", "--profile=smoke", "--spec=mine.yaml", "--out", FOLDER).status == 0
    )
    codes = (FOLDER / "Neg.half.mine.in.hex").read_text().split()
    (FOLDER / "Neg.half.mine.out.hex").write_text("".join(f"{int(code, 16) ^ 0x8000:x}\n" for code in codes))
    assert "give the --spec file" in regulp("check", FOLDER).printed
    assert regulp("check", FOLDER, "--spec=mine.yaml").verdicts == {"Neg.half.mine": "PASS"}


def test_an_export_of_format_1_still_checks(regulp):
    """Never remake this fixture: it stands for the exports that users have stored."""
    outcome = regulp("check", ROOT / "tests/released/0.1.0/export")
    assert outcome.status == 0
    assert outcome.verdicts == {"Cast.int4x2-half": "PASS", "PairReduceElem.float.sum.masked": "PASS"}
