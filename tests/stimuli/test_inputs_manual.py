"""The figures and the command of docs/inputs.md."""

import re
from pathlib import Path

from regulp.spec import Operation, load_spec
from regulp.stimuli import hardest
from regulp.stimuli.profiles import DEFAULT_SEED, Profile
from regulp.stimuli.sampling import planned_cases

PAGE = (Path(__file__).parents[2] / "docs/inputs.md").read_text(encoding="utf-8")


def test_the_table_of_sizes_is_current():
    rows = re.findall(r"^\| `(\w+\.\S+)` \| ([\d,]+) \| ([\d,]+) \|$", PAGE, re.MULTILINE)
    assert len(rows) == 10
    for name, *sizes in rows:
        claim = load_spec().claim(name)
        planned = (
            planned_cases(claim, profile, DEFAULT_SEED) for profile in (Profile.SMOKE, Profile.STANDARD)
        )
        assert [f"{len(operands[0]):,}" for operands in planned] == sizes, name


def test_the_command_rewrites_the_files_lines_for_the_floats_that_it_sweeps(tmp_path, monkeypatch):
    assert f"python -m {hardest.__name__}" in PAGE
    shipped = hardest.FILE.read_text().splitlines()
    firsts = {operation: int(hardest.hardest_floats(operation)[0]) for operation in hardest._FUNCTIONS}
    assert f"Ln of `{firsts[Operation.LN]:08X}`" in PAGE
    for operation, code in firsts.items():
        assert any(code in codes for codes in hardest._domain(operation))
    monkeypatch.setattr(hardest, "FILE", tmp_path / "hardest.txt")
    monkeypatch.setattr(hardest, "KEPT", 1)
    monkeypatch.setattr(
        hardest, "_domain", lambda name: [range(firsts[name] - 99_999, firsts[name] + 99_999)]
    )
    hardest.remake()
    assert hardest.FILE.read_text().splitlines() == shipped[:2] + shipped[2::256]
