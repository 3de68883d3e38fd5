"""Runs the manual's sessions, and holds its tables and links to the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from commands import ROOT, environment
from judging_tools import SPEC, passes

from regulp.harness.run.deviations_file import Deviation
from regulp.results.evidence import Kind, Verdict
from regulp.spec import Choice
from regulp.spec.schema import Entry
from regulp.targets import Target

PAGES = {path.name: path for path in [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]}


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def quoted(name):
    return set(re.findall(r"`([\w.+-]+)", text(name)))


@pytest.mark.parametrize("name", [name for name in PAGES if "```console" in text(name)])
def test_a_session_prints_what_its_page_shows(name, tmp_path):
    """A block whose first line is a comment with a file name is saved as that file. `...` skips lines."""
    for file_name, content in re.findall(r"```\w+\n# (\S+\.\w+)\n(.*?)```", text(name), re.DOTALL):
        (tmp_path / file_name).write_text(content, encoding="utf-8")
    sessions = "".join(re.findall(r"```console\n(.*?)```", text(name), re.DOTALL))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for step in re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment(PATH=path), capture_output=True, text=True
        )
        fails = any(re.search("FAIL|Does not conform|diagnosis", line) for line in shown)
        assert done.returncode == int(fails), (command, done.stdout, done.stderr)
        for line in filter("...".__ne__, shown):
            assert " ".join(line.split()) in " ".join(done.stdout.split()), command


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text(name)):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_readme_lists_every_page_and_counts_the_claims():
    assert all(f"(docs/{name})" in text("README.md") for name in PAGES if "README" not in name)
    assert f"{len(SPEC.claims)} claims" in text("README.md")


def test_the_chinese_readme_keeps_up_with_the_tutorial_and_the_glossary():
    def found(pattern, name):
        return re.findall(pattern, text(name), re.MULTILINE)

    chinese, term = "README.zh-CN.md", r"^\| \[?([A-Za-z][\w, -]*?)[\] ][(|]"
    assert found(r"^\$ .*", chinese) == found(r"^\$ .*", "tutorial.md")
    assert found(r"^pip install \. .*", chinese) == found(r"^pip install \. .*", "README.md")
    assert ["Term", *found(term, chinese)] == found(term, "glossary.md")
    assert {"Claim", "Step", "Reading", "Route", "Part", "CTRL"} <= set(found(term, chinese))


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"&& (pytest .*)", text("README.md"))
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


def test_the_examples_of_judgement_get_their_verdicts():
    rows = re.findall(
        r"^\| `([\w.-]+)` \| `([0-9A-F ]+)` \| (PASS|FAIL) \|", text("judging.md"), re.MULTILINE
    )
    assert len(rows) == 9
    for name, line, verdict in rows:
        *operands, result = (int(word, 16) for word in line.split())
        assert passes(SPEC.claim(name), operands, [result]) == (verdict == "PASS"), line


def test_the_reference_tables_miss_nothing():
    assert {*Choice, *Kind} <= quoted("judging.md")
    assert all(f"| {verdict} |" in text("judging.md") for verdict in Verdict)
    assert set(Entry.model_fields) <= quoted("spec.md")
    assert {*Deviation.model_fields, *Kind} <= quoted("deviations.md")
    assert {name for name in vars(Target) if not name.startswith("_")} <= quoted("targets.md")


def test_the_ids_shown_exist():
    ids = re.findall(r"`([A-Z]\w+\.[\w.-]+)`", text("spec.md").partition("| Kind |")[2])
    assert len(ids) > 10
    assert all(SPEC.select([word]) for word in ids)
