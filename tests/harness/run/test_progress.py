"""The lines of progress in a log."""

import re
from types import SimpleNamespace

from commands import regulp
from report_samples import SPEC, result

from regulp.harness.run.progress import Progress
from regulp.results.evidence import Verdict


def log_of(capsys, seconds, failing=()):
    """Runs one part for each of `seconds`, on a clock of its own."""
    now = [0.0]
    claims = list(SPEC.claims.values())[: len(seconds)]
    works = [SimpleNamespace(claim=claim, part=0, long_cases=0) for claim in claims]
    progress = Progress(clock=lambda: now[0])
    progress.start(works)
    for work, taken in zip(works, seconds, strict=True):
        now[0] += taken
        final = result(work.claim.id, Verdict.ERROR if work.claim.id in failing else Verdict.UNSUPPORTED)
        progress.advance(work, final, final, replayed=False)
    return capsys.readouterr().out.splitlines()


def test_compiling_at_the_start_is_not_taken_for_the_pace(capsys):
    lines = log_of(capsys, [20, 8, 5] + [0.1] * 497)
    assert not any("left" in line for line in lines[:1])
    assert {re.search(r", ([\w ]+) left", line)[1] for line in lines if "left" in line} <= {
        "under a minute",
        "about 1 min",
    }
    assert 2 <= len(lines) <= 10


def test_an_hour_has_ten_lines_with_true_estimates_and_the_first_failure(capsys):
    lines = log_of(capsys, [7.2] * 500, failing={"Exp.half.hw"})
    assert len(lines) == 10
    assert re.fullmatch(r"50% done: 250/500 claims, .*, about 30 min left, failing: Exp.half.hw", lines[4])


def test_a_long_run_is_never_silent_for_long(capsys):
    assert len(log_of(capsys, [60] * 500)) >= 500 // 11


def test_a_short_run_prints_no_progress(capsys):
    assert log_of(capsys, [0.02] * 500) == []


def test_only_verbose_prints_a_line_for_each_claim(tmp_path):
    line = "PASS        Neg.int8.hw: "
    assert line not in regulp(tmp_path, "run", "Neg.int8.hw", "-n0").output
    assert line in regulp(tmp_path, "run", "Neg.int8.hw", "-n0", "-v").output
