import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest
from commands import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import VERDICTS, every_verdict, record, result

from regulp.reports.diff import describe_comparison
from regulp.reports.drafting import draft_deviations
from regulp.reports.terminal import print_summary
from regulp.reports.writing import RENDERINGS, begin_reports, write_reports
from regulp.results import store
from regulp.results.comparing import compare_records
from regulp.results.evidence import Verdict
from regulp.results.record import Timing
from regulp.results.store import RESULTS, load_record
from regulp.spec import InputError

FORMAT_1 = ROOT / "tests/released/0.1.0/results.json"


def names(folder):
    return {path.name for path in folder.iterdir()}


def old_pass(folder):
    timing = Timing(started="2026-01-01T00:00:00Z")
    write_reports(record([result("Exp.half.hw")], command="the earlier run", timing=timing), folder)


def test_a_record_reads_back_as_it_was_written(tmp_path):
    written = write_reports(every_verdict(), tmp_path / "new" / "folder")
    assert names(tmp_path / "new" / "folder") == {RESULTS, *RENDERINGS}
    assert load_record(tmp_path / "new" / "folder") == written
    assert load_record(tmp_path / "new" / "folder" / RESULTS) == written


def test_the_keys_that_scripts_rely_on_are_never_left_out(tmp_path):
    begin_reports(record([result("Exp.half.hw", Verdict.NOT_RUN)]), tmp_path)
    stored = json.loads((tmp_path / RESULTS).read_bytes())
    assert (stored["format_version"], stored["conformant"], stored["exit_status"]) == (1, False, 2)
    expected = {"id": "Exp.half.hw", "verdict": "NOT_RUN", "checked": 0, "failed": 0, "max_steps": 0}
    assert expected.items() <= stored["claims"][0].items()


def test_writing_seals_the_record(tmp_path):
    boastful = every_verdict().model_copy(update={"conformant": True, "exit_status": 0})
    assert write_reports(boastful, tmp_path).exit_status == 2
    assert not load_record(tmp_path).conformant


def test_beginning_clears_the_earlier_run_and_nothing_else(tmp_path):
    old_pass(tmp_path)
    (tmp_path / "notes.txt").touch()
    (tmp_path / ".report.html.123.tmp").touch()
    begin_reports(record([result("Exp.half.hw", Verdict.NOT_RUN)]), tmp_path)
    assert names(tmp_path) == {RESULTS, "notes.txt"}
    assert load_record(tmp_path).claims[0].verdict is Verdict.NOT_RUN


def test_beginning_does_not_load_jinja(tmp_path):
    program = (
        "import sys; from pathlib import Path; from regulp.results import store;"
        "from regulp.reports import writing;"
        "writing.begin_reports(store.load_record(Path(sys.argv[1])), Path(sys.argv[2]));"
        "sys.exit('jinja2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, FORMAT_1, tmp_path], check=True, cwd=tmp_path)


def fill_disk_at(monkeypatch, name, folder):
    """Returns what the folder holds before each write, which is what a kill at that moment would leave."""
    write, moments = Path.write_bytes, []

    def failing(path, content):
        moments.append({file.name: file.read_bytes() for file in folder.iterdir()})
        if name in path.name:
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", failing)
    return moments


@pytest.mark.parametrize("position", range(5))
def test_a_full_disk_leaves_only_whole_files_of_the_new_run(tmp_path, monkeypatch, position):
    order = (RESULTS, *RENDERINGS)
    old_pass(tmp_path)
    moments = fill_disk_at(monkeypatch, order[position], tmp_path)
    with pytest.raises(OSError, match=f"No space.*{order[position]}"):
        write_reports(every_verdict(), tmp_path)
    assert names(tmp_path) == set(order[:position])
    assert moments[0].keys() == {RESULTS}
    assert not any(b"the earlier run" in content for moment in moments[1:] for content in moment.values())


def test_a_full_disk_keeps_the_record_that_the_run_began_with(tmp_path, monkeypatch):
    begin_reports(record([result("Exp.half.hw", Verdict.NOT_RUN)]), tmp_path)
    fill_disk_at(monkeypatch, RESULTS, tmp_path)
    with pytest.raises(OSError, match="No space"):
        write_reports(record([result("Exp.half.hw")]), tmp_path)
    assert load_record(tmp_path).exit_status == 2


def test_a_file_in_place_of_the_folder_is_refused_and_kept(tmp_path):
    (path := tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        write_reports(every_verdict(), path)
    assert path.read_text() == "mine"


def test_every_release_opens_format_1(tmp_path):
    """The fixture is never regenerated: users keep their signed-off records."""
    stored = load_record(FORMAT_1)
    assert {claim.verdict for claim in stored.claims} == set(VERDICTS)
    assert write_reports(stored, tmp_path) == stored == load_record(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_by_an_editor_reads_the_same(tmp_path, encoding):
    data = json.loads(FORMAT_1.read_bytes()) | {"added_by_a_later_release": 1}
    (tmp_path / RESULTS).write_text(json.dumps(data, indent=2), encoding, newline="\r\n")
    assert load_record(tmp_path) == load_record(FORMAT_1)


BAD_FILES = {
    "empty": (b" \n", "results.json:1: the file is empty"),
    "malformed": (b'{\n"format_version": 1,\n"claims": [,]}', "results.json:3: not valid JSON"),
    "binary": (b'{\n"a": "\xff"}', "results.json:2: not UTF-8"),
    "nested": (b"[" * 200_000, "nested"),
    "long number": (b"1" * 100_000, "number too long"),
    "other JSON": (b"[1]", "not a results file"),
    "no version": (b'{"claims": []}', "not a results file"),
    "newer": (b'{"format_version": 2}', "format_version 2 is newer .* upgrade"),
    "incomplete": (b'{"format_version": 1}', "target: Field required"),
}


@pytest.mark.parametrize(("content", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_refused(tmp_path, content, message):
    (tmp_path / RESULTS).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_record(tmp_path)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"results\.json: No such file"):
        load_record(tmp_path)
    with (tmp_path / RESULTS).open("wb") as file:
        file.truncate(store.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 128 MiB"):
        load_record(tmp_path)


def changed(data, path, value):
    data = json.loads(json.dumps(data))
    inner = data
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return data


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    begin_reports(every_verdict(), folder)
    return json.loads((folder / RESULTS).read_bytes())


FAILING, KNOWN = ("claims", 3), ("claims", 1)
TALLY = ("evidence", "tallies", "")
CONTRADICTIONS = [
    (("conformant",), True, "conformant is True"),
    (("exit_status",), 0, "exit_status is 0"),
    ((*FAILING, "verdict"), "PASS", "verdict is PASS, but the evidence gives FAIL"),
    ((*FAILING, "failed"), 0, "failed is 0"),
    ((*FAILING, "id"), "Exp.half.hw", "listed twice"),
    ((*FAILING, "evidence", "tallies"), {}, "no tally"),
    ((*FAILING, *TALLY, "failed"), 0, "more failures are counted"),
    ((*FAILING, *TALLY, "known"), 1280, "listed, but not counted"),
    ((*FAILING, *TALLY, "failed_by_bin"), {"128": 1}, "has no bin 128"),
    ((*FAILING, *TALLY, "histogram"), {"7": 1}, "no bucket"),
    ((*FAILING, *TALLY, "max_error"), float("nan"), "finite"),
    ((*FAILING, "evidence", "parts"), [0, 0], "parts are not distinct"),
    ((*FAILING, "evidence", "digests"), {"0": "xyz"}, "pattern"),
    ((*FAILING, "promise", "lead_format"), "double", "unknown format"),
    (("claims", 0, "evidence", "parts"), [], "verdict is PASS, but the evidence gives NOT_RUN"),
    ((*KNOWN, *TALLY, "by_deviation"), {}, "known by no entry"),
    (("deviations",), [], "known by no entry"),
]


@pytest.mark.parametrize(("path", "value", "message"), CONTRADICTIONS)
def test_a_record_that_contradicts_itself_is_refused(tmp_path, sound, path, value, message):
    (tmp_path / RESULTS).write_text(json.dumps(changed(sound, path, value)))
    with pytest.raises(InputError, match=message):
        load_record(tmp_path)


def paths_in(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data[:6]):
            if not (str(key).isdecimal() and int(key) > 5):
                yield from paths_in(value, (*path, key))


ODD_VALUES = [None, -1, 0, 1, 10**400, 1e308, 5e-324, "", "\x00\ud800", [], [[]], {}, {"-1": 1}, True]


def test_any_damaged_record_is_refused_or_rendered(tmp_path, sound):
    paths = list(paths_in(sound))[1:]

    @settings(max_examples=300, deadline=None, derandomize=True, database=None)
    @given(st.sampled_from(paths), st.sampled_from(ODD_VALUES))
    def damage(path, value):
        (tmp_path / RESULTS).write_text(json.dumps(changed(sound, path, value)))
        try:
            loaded = load_record(tmp_path)
        except InputError:
            return
        print_summary(write_reports(loaded, tmp_path), tmp_path)
        assert draft_deviations(loaded)
        assert describe_comparison(loaded, loaded, compare_records(loaded, loaded))

    damage()
