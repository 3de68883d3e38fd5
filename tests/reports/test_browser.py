"""report.html in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from report_samples import SPEC, VERDICTS, every_verdict, everything_fails, record, result

from regulp.reports.examples import ranked_failures
from regulp.reports.page import render_html
from regulp.results.evidence import Verdict

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(BROWSER is None and "CI" not in os.environ, reason="needs Chromium")
needs_pdftotext = pytest.mark.skipif(
    not shutil.which("pdftotext") and "CI" not in os.environ, reason="needs pdftotext, from Poppler"
)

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


def chromium(folder, *arguments):
    flags = ["--headless", "--disable-gpu", "--disable-background-networking"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = [BROWSER, *flags, f"--user-data-dir={folder / 'profile'}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout


@pytest.fixture
def browse(tmp_path):
    def run(shown, steps, size=(1366, 700), *, scripts=True):
        (tmp_path / "report.html").write_text(render_html(shown), "utf-8")
        frame = {"width": size[0], "height": size[1], "scripts": "allow-scripts" * scripts}
        (driver := tmp_path / "driver.html").write_text(_DRIVER.format(steps=steps, **frame))
        flags = ["--allow-file-access-from-files", "--virtual-time-budget=5000", "--dump-dom"]
        dom = chromium(tmp_path, *flags, driver.as_uri())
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
        const panel = page.querySelector("dialog:modal");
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
        const before = visible("dialog, form").length;
        page.querySelector("#tables .FAIL a").click();
        await settle();
        return [verdicts, before, visible("dialog").map((e) => e.innerText), visible("dialog svg").length];
    """
    shown = every_verdict()
    verdicts, open_before, [evidence], plots = browse(shown, steps, scripts=False)
    assert (sorted(verdicts), open_before, plots) == (sorted(VERDICTS), 0, 1)
    failing = shown.claims[3]
    wanted = [failing.promise.cell, ranked_failures(failing)[0].reproducer, "complete: 134,217,728 cases"]
    assert all(words in evidence for words in [*wanted, "bound 1.5", "flushed to zero", "matches truncation"])


def test_a_claim_opens_in_a_modal_dialog_and_closing_it_keeps_the_place(browse):
    steps = """
        const link = page.querySelector("#tables .FAIL a");
        link.scrollIntoView();
        const top = view.scrollY;
        link.click();
        const dialog = page.querySelector("dialog:modal");
        const opened = [dialog.id, dialog.contains(page.activeElement), view.location.hash];
        let copied;
        view.navigator.clipboard.writeText = async (text) => (copied = text);
        dialog.querySelector("button").click();
        dialog.querySelector(".close").click();
        await settle();
        return [opened, copied, dialog.open, page.activeElement === link, top > 0 && view.scrollY === top];
    """
    shown = every_verdict()
    reproducer = ranked_failures(shown.claims[3])[0].reproducer
    assert browse(shown, steps) == [["Exp.float.hw", True, "#Exp.float.hw"], reproducer, False, True, True]


def test_the_filters_are_in_the_link_apply_to_what_failed_and_clear(browse):
    steps = """
        const form = page.querySelector("form");
        const state = () => [view.location.hash, visible("#findings a").map((a) => a.dataset.claim).length];
        form.elements.interface.value = "Ln";
        form.dispatchEvent(new Event("change"));
        const states = [state()];
        view.location.hash = "#Exp.float.hw?verdict=FAIL&dtype=unknown";
        await settle();
        states.push([...state(), page.querySelector("dialog:modal").id]);
        page.querySelector("dialog:modal").close();
        form.elements.clear.click();
        return [...states, state()];
    """
    assert browse(every_verdict(), steps) == [
        ["#?interface=Ln", 1],
        ["#Exp.float.hw?verdict=FAIL&dtype=unknown", 1, "Exp.float.hw"],
        ["", len(VERDICTS) - 1],
    ]


def printed(shown, folder, link=""):
    """The text of each page of the PDF."""
    (page := folder / "report.html").write_text(render_html(shown), "utf-8")
    chromium(
        folder, "--no-pdf-header-footer", f"--print-to-pdf={folder / 'report.pdf'}", page.as_uri() + link
    )
    text = subprocess.run(["pdftotext", "-raw", folder / "report.pdf", "-"], capture_output=True, check=True)
    return text.stdout.decode().split("\f")[:-1]


@needs_pdftotext
def test_a_run_in_which_everything_fails_prints_whole_on_ten_pages(tmp_path):
    pages = printed(everything_fails(), tmp_path)
    text = "\n".join(pages)
    assert len(pages) <= 10
    assert all(words in pages[0] for words in ("Does not conform", "emulator", "standard"))
    assert set(SPEC.claims) <= set(text.split())
    assert {f"{c.interface} {c.dtype.replace('-', ' to ')}" for c in SPEC.claims.values()} <= set(
        text.splitlines()
    )
    assert "Spec digest" in text
    assert "regulp explain" not in text


@needs_pdftotext
def test_print_has_evidence_on_request_and_says_when_it_is_filtered(tmp_path):
    text = "\n".join(printed(every_verdict(), tmp_path, "#?interface=Exp&evidence=failures"))
    assert "Filtered by interface Exp: 2 of" in text
    assert set(re.findall(r"regulp explain (\S+)", text)) == {"Exp.float.hw"}
