"""report.html in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from report_samples import SPEC, VERDICTS, every_verdict, record, result

from regulp.reports.page import render_html
from regulp.results.record import Verdict

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(BROWSER is None and "CI" not in os.environ, reason="needs Chromium")

# The report lies in a frame, as a headless window cannot be as narrow as a phone.
_DRIVER = """<!doctype html><meta charset="utf-8"><output></output>
<iframe src="report.html" width="{width}" height="{height}" sandbox="allow-same-origin {scripts}"></iframe>
<script>
onload = async () => {{
  const view = frames[0], page = view.document, all = (query) => [...page.querySelectorAll(query)];
  const visible = (query) => all(query).filter((element) => element.getClientRects().length);
  const settle = () => new Promise((resolve) => setTimeout(resolve, 50));
  const answer = await (async () => {{ {steps} }})().catch(String);
  document.querySelector("output").textContent = JSON.stringify(answer);
}};
</script>"""


@pytest.fixture
def browse(tmp_path):
    def run(shown, steps, size=(1366, 700), *, scripts=True):
        (tmp_path / "report.html").write_text(render_html(shown), "utf-8")
        frame = {"width": size[0], "height": size[1], "scripts": "allow-scripts" * scripts}
        (driver := tmp_path / "driver.html").write_text(_DRIVER.format(steps=steps, **frame))
        flags = ["--headless", "--disable-gpu", "--disable-background-networking"]
        flags += ["--allow-file-access-from-files", "--virtual-time-budget=5000", "--dump-dom"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        command = [BROWSER, *flags, f"--user-data-dir={tmp_path / 'profile'}", driver.as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
        return json.loads(html.unescape(re.search("<output>(.*?)</output>", dom)[1]))

    return run


@pytest.mark.parametrize("size", [(1366, 700), (375, 740)], ids=["laptop", "phone"])
def test_the_first_screen_answers_and_nothing_scrolls_sideways(browse, size):
    steps = """
        const onScreen = (element) => element.getBoundingClientRect().bottom < view.innerHeight;
        const seen = all("h1, #verdict dd, #findings a").filter(onScreen);
        const overflow = [page.documentElement.scrollWidth - page.documentElement.clientWidth];
        page.querySelector("#findings a").click();
        await settle();
        const panel = page.querySelector("article:target > div");
        return [seen.map((e) => e.innerText).join(" "), [...overflow, panel.scrollWidth - panel.clientWidth]];
    """
    wide = [result(name, Verdict.UNSUPPORTED) for name in SPEC.claims if name != "Reduce.half.sum"]
    seen, overflow = browse(record([result("Reduce.half.sum", Verdict.FAIL), *wide]), steps, size)
    assert all(words in seen for words in ("Does not conform", "emulator", "standard", "Reduce.half.sum"))
    assert overflow == [0, 0]


def test_the_filters_narrow_the_matrix(browse):
    steps = """
        const form = page.querySelector("form"), shown = [];
        const choices = [["Exp", "", ""], ["", "float", ""], ["Exp", "", "!PASS"], ["", "half", "KNOWN"]];
        for (const choice of choices) {
          ["interface", "dtype", "verdict"].forEach((name, i) => form.elements[name].value = choice[i]);
          form.dispatchEvent(new Event("change"));
          shown.push([visible("#tables td a").map((a) => a.hash.slice(1)), visible("#tables h4").length]);
        }
        return shown;
    """
    assert browse(every_verdict(), steps) == [
        [["Exp.half.hw", "Exp.float.hw"], 1],
        [["Exp.float.hw", "Ln.float.hw", "Cast.half-float"], 3],
        [["Exp.float.hw"], 1],
        [[], 0],
    ]


def test_verdicts_and_evidence_can_be_read_without_javascript(browse):
    steps = """
        const verdicts = visible("#tables td:last-child").map((cell) => cell.innerText);
        const before = visible("article, form").length;
        page.querySelector("#tables .FAIL a").click();
        await settle();
        return [verdicts, before, visible("article").map((e) => e.innerText), visible("article svg").length];
    """
    shown = every_verdict()
    verdicts, open_before, [evidence], plots = browse(shown, steps, scripts=False)
    assert (sorted(verdicts), open_before, plots) == (sorted(VERDICTS), 0, 1)
    failing = shown.claims[3]
    wanted = [failing.promise.cell, failing.tally.failures[0].reproducer, "complete: 134,217,728 cases"]
    assert all(words in evidence for words in [*wanted, "bound 1.5", "flushed to zero", "matches truncation"])


def test_print_has_the_evidence_of_claims_that_did_not_pass(browse):
    steps = """
        for (const rule of page.styleSheets[0].cssRules) {
          if (rule.media) rule.media.mediaText = rule.media.mediaText === "print" ? "all" : "not all";
        }
        const printed = visible("article").map((article) => article.id);
        page.querySelector("[name=everything]").click();
        return [printed, visible("article").length];
    """
    assert browse(every_verdict(), steps) == [
        ["Ln.float.hw", "Muls.int8.hw", "Exp.float.hw", "Cast.half-float"],
        6,
    ]
