"""regulp loses no file: neither the user's, nor an earlier run's."""

import gzip
import shutil

import pytest
from commands import pytest_suites, regulp

from regulp.harness.run.recovery import load_run
from regulp.reports.writing import RENDERINGS

NAMES = ("results.json", *RENDERINGS)


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    return regulp(tmp_path_factory.mktemp("passed"), "run", "Neg.int8.hw").folder


@pytest.fixture
def folder(tmp_path, passed):
    return shutil.copytree(passed, tmp_path / "regulp-report")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files}


@pytest.mark.parametrize("name", [*NAMES, "checkpoint.jsonl"])
def test_a_file_of_the_users_is_left_where_it_is(tmp_path, folder, name):
    (folder / name).write_text("mine")
    ran = regulp(tmp_path, "run", "Neg.int8.hw")
    assert (ran.status, f"{name}: was not written by regulp" in ran.output) == (2, True)
    assert [path.read_text() for path in map(folder.joinpath, NAMES) if path.exists()] == ["mine"] * (
        name in NAMES
    )
    assert (folder / name).read_text() == "mine"


def test_report_and_kernels_leave_them_too(tmp_path, folder):
    for name, command in (("report.md", ["report"]), ("copy.asc", ["kernels", "Neg.half.hw", "--out"])):
        (folder / name).write_text("mine")
        assert regulp(tmp_path, *command, folder).status == 2
        assert (folder / name).read_text() == "mine"


def test_and_they_keep_what_the_user_added_to_their_own_files(tmp_path, folder):
    kernels = ["kernels", "Neg.half.hw", "--out"]
    regulp(tmp_path, *kernels, folder)
    for name, command in (("report.md", ["report"]), ("copy.asc", kernels)):
        (folder / name).write_bytes(edited := (folder / name).read_bytes() + b"signed off")
        assert regulp(tmp_path, *command, folder).status == 0
        assert edited in contents(folder)


def test_export_leaves_the_users_inputs_and_keeps_edited_ones(tmp_path):
    export, path = ("export", "Neg.int8.hw", "--profile=smoke", "--out=."), tmp_path / "Neg.int8.hw.in.hex"
    path.write_text("7F\n")
    assert (regulp(tmp_path, *export).status, path.read_text()) == (2, "7F\n")
    path.unlink()
    regulp(tmp_path, *export)
    path.write_text("7E\n")
    assert regulp(tmp_path, *export).status == 0
    assert (tmp_path / "earlier-1" / path.name).read_text() == "7E\n"


def test_every_earlier_run_is_kept_and_can_be_opened(tmp_path, folder):
    (tmp_path / "one.hex").write_text("01 FF\n")
    check, seen = ("check", "--claim=Neg.int8.hw", "one.hex"), set()
    for command in (("run", "Abs.int8.hw"), ("run", "Epx"), check, check, ("run", "Neg.half.hw")):
        seen |= contents(folder)
        regulp(tmp_path, *command)
        assert seen <= contents(folder)
    runs = {load_run(path).command: path for path in (folder / "history").iterdir()}
    oldest = runs["regulp run Neg.int8.hw"]
    assert {path.suffix for path in oldest.iterdir()} == {".gz"}
    assert regulp(tmp_path, "report", oldest).status == 0
    assert regulp(tmp_path, "diff", oldest, runs["regulp run Abs.int8.hw"]).status == 1


def test_the_users_own_previous_folder_is_left_alone(tmp_path, folder):
    (folder / "previous").mkdir()
    (folder / "previous/report.md").write_text("mine")
    before = contents(folder)
    for selection in ("Epx", "Neg.int8.hw", "Neg.int8.hw"):
        regulp(tmp_path, "run", selection)
    assert (folder / "previous/report.md").read_text() == "mine"
    assert before <= contents(folder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Exp.flaot.hw"], "did you mean Exp.float.hw?"),
        (["--target", "emulatr"], "did you mean emulator?"),
        (["--profile", "standrd"], "did you mean standard?"),
        (["--profle", "smoke"], "--profle"),
        (["--seed"], "--seed"),
        (["--shard", "0/2"], "from 1 to N"),
        (["Neg.half.hw", "--shard", "2/2"], "has no work"),
        (["Exp.half", "--range", "0:10000"], "16-bit"),
        (["--deviations", "missing.yaml"], "missing.yaml"),
    ],
)
def test_bad_usage_exits_2_and_leaves_no_old_report_in_view(tmp_path, folder, arguments, message):
    old = (folder / "results.json").read_bytes()
    ran = regulp(tmp_path, "run", *arguments)
    assert (ran.status, message in ran.output) == (2, True)
    assert not any((folder / name).exists() for name in NAMES)
    assert (folder / "previous/results.json").read_bytes() == old


@pytest.mark.parametrize("words", [["rnu", "--out", "regulp-report"], ["--profile", "smoke", "run"]])
def test_nor_does_a_line_whose_command_is_not_found(tmp_path, folder, words):
    assert regulp(tmp_path, "lst").status == 2
    assert (folder / "junit.xml").exists()
    assert regulp(tmp_path, *words).status == 2
    assert not (folder / "junit.xml").exists()


@pytest.mark.parametrize("typo", ["--profile=standrd", "--profle=smoke"])
def test_nor_does_bad_usage_of_pytest(tmp_path, folder, typo):
    assert pytest_suites(tmp_path, "--help").status == 0
    assert (folder / "junit.xml").exists()
    assert pytest_suites(tmp_path, typo).status
    assert not (folder / "junit.xml").exists()


@pytest.mark.parametrize(
    "command", [["run"], ["export"], ["kernels"], ["merge", "x"], ["check", "x"], ["report", "x"]]
)
def test_an_empty_out_is_refused(tmp_path, command):
    ran = regulp(tmp_path, *command, "--out", "")
    assert (ran.status, "--out is empty" in ran.output, list(tmp_path.iterdir())) == (2, True, [])
