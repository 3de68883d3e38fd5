import csv
import io
import random
import re
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report_samples import CAVEAT, DEVIATION, SPEC, VERDICTS, every_verdict, everything_fails, record, result

from regulp.reports.csvfile import render_csv
from regulp.reports.examples import describe_case, ranked_failures
from regulp.reports.junit import render_junit
from regulp.reports.markdown import render_markdown
from regulp.reports.page import render_html
from regulp.reports.summary import headline
from regulp.reports.terminal import MOST_LINES, print_summary
from regulp.reports.writing import write_reports
from regulp.results.evidence import Case, Diagnosis, Kind, Places, Shown, Verdict
from regulp.results.record import DeviationEntry, DeviceInfo, TargetInfo
from regulp.results.store import load_record
from regulp.results.verdicts import concluded


@pytest.fixture
def terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)

    def render(shown):
        print_summary(shown, Path("out"))
        return capsys.readouterr().out

    return render


@pytest.fixture(params=[render_html, render_markdown, render_csv, render_junit, "terminal"])
def render(request):
    return request.getfixturevalue("terminal") if request.param == "terminal" else request.param


@pytest.fixture(scope="module")
def worst_run():
    return everything_fails()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self._pieces = [], [], []
        self.feed(html)
        self.text = "".join(self._pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self._pieces.append(data)


def junit_outcomes(shown):
    suite = ElementTree.fromstring(render_junit(shown).encode()).find("testsuite")
    return suite, {test.get("name"): [child.tag for child in test] for test in suite.iter("testcase")}


def csv_rows(shown):
    return list(csv.DictReader(io.StringIO(render_csv(shown), newline="")))


def test_a_full_pass_says_conformant_with_the_caveat(render):
    text = Page(render(record([result("Exp.half.hw")], full=True))).text
    assert "Conformant" in text
    assert CAVEAT in text


LESS_THAN_CONFORMANT = {
    "1 of 528 claims": lambda: record([result("Exp.half.hw")]),
    "shard 1/2": lambda: record([result("Exp.half.hw")], full=True, scope={"shard": "1/2"}),
    "the smoke profile": lambda: record([result("Exp.half.hw")], full=True, scope={"profile": "smoke"}),
    "range 0:1F": lambda: record([result("Exp.half.hw")], full=True, scope={"range": "0:1F"}),
    "power was lost": lambda: record([result("Exp.half.hw")], full=True, problem="power was lost"),
    "Erratum 12": lambda: record([result("Ln.float.hw", Verdict.KNOWN)], full=True, deviations=[DEVIATION]),
    "Does not conform": lambda: record([result("Exp.half.hw", Verdict.FAIL)], full=True),
    "UNSUPPORTED": lambda: record([result("Exp.half.hw", Verdict.UNSUPPORTED)], full=True),
}


@pytest.mark.parametrize("why", LESS_THAN_CONFORMANT)
def test_nothing_less_says_conformant_and_each_says_why(render, why):
    text = render(LESS_THAN_CONFORMANT[why]())
    assert "conformant" not in text.lower()
    assert why in text.replace("\\:", ":")


def test_a_custom_claim_is_marked(render):
    claim = result("Exp.half.hw")
    assert "custom" not in render(record([claim])).lower().replace(",custom,", "")
    claim.promise.custom = True
    assert "Custom spec" in render(record([claim], full=True))


def test_a_stale_entry_is_flagged_only_for_judged_claims_that_it_missed(render):
    entry = DeviationEntry(reason="Old", scope="any", claims=["Ln.float.hw", "Add.half.hw"])
    fresh, stale = every_verdict(deviations=[entry]), every_verdict()
    if render is render_csv:
        assert [row["stale_deviations"] for row in csv_rows(fresh)] == [""] * 6
        assert [row["stale_deviations"] for row in csv_rows(stale)] == ["1"] + [""] * 5
    else:
        assert "matched no failure" not in render(fresh)
        assert "matched no failure of Exp.half.hw" in render(stale)


def test_a_diagnosis_is_given_only_where_a_model_fits(render):
    claim = result("Exp.half.hw", Verdict.FAIL)
    assert "matches truncation (the same failures in all 4,096 cases compared)" in render(record([claim]))
    claim.evidence.diagnosis = Diagnosis(compared=4096, models={})
    assert "compared" not in render(record([claim]))


def test_a_case_in_words():
    case = Case(
        operands=[Shown(name="src", bits=["3F800000"], values=["1"])],
        got=[Shown(name="result", bits=["402DF856"], values=["2.71828222"])],
        want=[Shown(name="result", bits=["402DF854"], values=["2.71828175"])],
        kind=Kind.OVER_BOUND,
        steps=2,
        error=1.654,
        lane=0,
        place={"core": "3"},
        reproducer="regulp explain Exp.float.hw 3F800000",
    )
    assert describe_case(case).splitlines() == [
        "over the bound, 2 steps, real error 1.654 ulp, lane 0, core 3",
        "  src   3F800000  1",
        "  got   402DF856  2.71828222",
        "  want  402DF854  2.71828175",
        "  regulp explain Exp.float.hw 3F800000",
    ]


def test_the_terminal_keeps_a_wide_reproducer_on_one_line(terminal):
    claim = result("Reduce.half.max", Verdict.FAIL)
    lines = [line.strip() for line in terminal(record([claim])).splitlines()]
    assert len(ranked_failures(claim)[0].reproducer) > 600
    assert ranked_failures(claim)[0].reproducer in lines
    assert {"shrunk:", "got", "want"} <= {line.split()[0] for line in lines if line}
    assert lines[-1] == "FAIL Does not conform (emulator, standard). 1 claim: 1 FAIL"


@pytest.mark.parametrize("verdict", [Verdict.NOT_RUN, Verdict.UNSUPPORTED])
def test_the_matrix_of_every_claim_fits_80_columns(terminal, verdict, monkeypatch):
    monkeypatch.setattr("regulp.reports.terminal.MOST_LINES", 1000)
    verdicts = [verdict, verdict, Verdict.UNSUPPORTED]
    text = terminal(record([result(name, verdicts[i % 3]) for i, name in enumerate(SPEC.claims)]))
    matrix = text[text.index("Table 1") : text.index("Report:")]
    assert max(map(len, matrix.splitlines())) <= 80
    assert all(claim.interface in matrix for claim in SPEC.claims.values())
    casts = matrix[matrix.index("Table 2: Cast") :].split("\n", 1)[1].replace(",", " ").split()
    pairs = {claim.dtype for claim in SPEC.claims.values() if claim.interface == "Cast"}
    assert sum(word[0].islower() for word in casts) == len(pairs) + len({p.split("-")[0] for p in pairs})


def test_a_cell_shows_its_worst_verdict_and_how_many_have_it(terminal):
    shown = record([result("Exp.half.hw"), result("Exp.half.hw.sat", Verdict.FAIL), result("Exp.float.hw")])
    assert "  Exp  FAIL 1/2  PASS\n" in terminal(shown)
    assert "| Exp | **FAIL 1/2** | PASS |" in render_markdown(shown)


def test_every_rendering_is_bounded_when_everything_fails(worst_run, terminal):
    assert len(render_html(worst_run).encode()) < 5_000_000
    assert len(render_markdown(worst_run).encode()) < 200_000
    assert len(terminal(worst_run).splitlines()) <= MOST_LINES
    assert len(csv_rows(worst_run)) == len(junit_outcomes(worst_run)[1]) == len(SPEC.claims)


def test_every_rendering_is_bounded_when_each_claim_has_a_long_log(terminal):
    log = '"<*\n' * 10_000
    shown = record([result(name, Verdict.ERROR, message=name + log) for name in SPEC.claims], problem=log)
    assert len(render_html(shown).encode()) < 5_000_000
    assert len(render_markdown(shown).encode()) < 200_000
    assert len(terminal(shown).splitlines()) <= MOST_LINES


@pytest.mark.parametrize("seed", range(12))
def test_the_log_is_short_and_keeps_its_verdict_whatever_went_wrong(terminal, worst_run, seed):
    rng = random.Random(seed)
    weights = [rng.random() ** 4 for _ in range(4)]
    claims = []
    for claim in rng.sample(worst_run.claims, rng.choice([3, 20, len(worst_run.claims)])):
        [verdict] = rng.choices([Verdict.FAIL, Verdict.ERROR, Verdict.UNSUPPORTED, Verdict.NOT_RUN], weights)
        if verdict is Verdict.FAIL:
            found = Diagnosis(compared=4096, models={"m": f"cause {rng.randrange(1 + 9 * seed)}"})
            claims.append(concluded(claim, claim.evidence.model_copy(update={"diagnosis": found})))
        else:
            claims.append(
                result(claim.id, verdict, message=f"log {rng.randrange(30)}\n" * rng.randint(1, 30))
            )
    lines = terminal(record(claims)).splitlines()
    assert len(lines) <= MOST_LINES
    assert {claim.verdict for claim in claims} <= {line.split(" ")[0] for line in lines[:-1]}
    assert any("regulp explain" in line for line in lines) == any(claim.failed for claim in claims)


def test_a_clean_run_has_its_whole_matrix_in_the_log(terminal):
    text = terminal(record(list(map(result, SPEC.claims)), full=True))
    assert len(text.splitlines()) <= MOST_LINES
    assert re.search(r"^  Add +PASS +PASS +PASS", text, re.MULTILINE)


def test_the_log_names_claims_that_fail_alike_together(terminal, worst_run):
    text = terminal(worst_run)
    assert text.count("diagnosis: ") == 1
    assert f"and {len(worst_run.claims) - 4} more" in re.search("likewise: .*", text)[0]


def test_a_deviation_counts_what_it_covered_and_links_both_ways():
    shown = every_verdict()
    html = render_html(shown)
    entry = Page(html[html.index('id="deviation-1"') : html.index("</ol>")])
    assert ("Covers 1,280 failures of 1 claim" in entry.text, entry.links) == (True, ["#Ln.float.hw"])
    assert "#deviation-1" in Page(re.search(r'(?s)<dialog id="Ln.float.hw".*?</dialog>', html)[0]).links
    assert "| 1 | Erratum 12 | 1,280 failures of 1 claim | Ln.float.hw |" in render_markdown(shown)


def on_devices(claims, cells, devices=2):
    """Gives every claim one failure in each (core, lane) of the first device."""
    chips = [
        DeviceInfo(key=f"npu:{n} S{n}", host="lab7", name=f"npu:{n}", cores=64, facts={"firmware": f"7.{n}"})
        for n in range(devices)
    ]
    places = Places(
        by_core={"npu:0": Counter(core for core, _ in cells)},
        by_lane=Counter(lane for _, lane in cells),
        by_cell={f"npu:0/{core}/{lane}": 1 for core, lane in cells},
    )
    found = {"places": places, "ran_on": {chip.key: "0-63" for chip in chips}}
    return record([concluded(c, c.evidence.model_copy(update=found)) for c in claims], devices=chips)


def test_the_page_maps_the_failures_of_a_place_and_lists_the_devices():
    shown = on_devices([result("Add.float.hw", Verdict.FAIL)], [(40, 7), (40, 8), (41, 63)])
    shown.claims[0].evidence.ran_on["npu:1 S1"] = "0-54"
    html = render_html(shown)
    assert re.findall(r'class="cell" d="(.*?)"', html) == ["M7 40.5h2M63 41.5h1"]
    assert 'viewBox="0 0 64 64"' in html
    assert "3 failures in cores 40-41 and lanes 7-8,63" in html
    assert "cores 0-63 of npu:0 S0; cores 0-54 of npu:1 S1" in html
    assert "<td>lab7<td>npu:1<td>64<td>7.1<td>0 of 1" in html


def test_the_page_is_bounded_when_every_claim_fails_all_over_a_chip(worst_run):
    html = render_html(on_devices(worst_run.claims, [(n // 32, n % 32 * 2) for n in range(2048)], devices=16))
    assert len(html.encode()) < 5_000_000
    assert "Not every failing lane is drawn" in html


def test_the_page_shows_a_reproducer_for_every_failing_claim_and_needs_no_other_file(worst_run):
    page = Page(render_html(worst_run))
    assert all(ranked_failures(claim)[0].reproducer in page.text for claim in worst_run.claims)
    assert all(link.startswith("#") for link in page.links)
    assert "url(" not in page.text


def test_junit_is_red_exactly_where_the_exit_status_is():
    shown = every_verdict()
    suite, outcomes = junit_outcomes(shown)
    assert list(outcomes) == [claim.id for claim in shown.claims]
    assert list(outcomes.values()) == [[], ["skipped"], ["failure"], ["failure"], ["error"], ["error"]]
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["6", "2", "2", "1"]
    shown.claims[2].unsupported_allowed = True
    assert junit_outcomes(shown)[1]["Muls.int8.hw"] == ["skipped"]


def test_junit_is_never_green_for_a_run_that_broke_off_or_ran_nothing():
    for shown in (record([result("Exp.half.hw")], problem="interrupted"), record([])):
        assert junit_outcomes(shown)[0].get("errors") == "1"


def test_csv_has_the_figures_of_each_claim():
    rows = csv_rows(every_verdict())
    assert [row["verdict"] for row in rows] == VERDICTS
    expected = {"id": "Exp.float.hw", "checked": "134217728", "failed": "1280", "over_bound": "1280"}
    assert (expected | {"max_steps": "9", "coverage": "complete"}).items() <= rows[3].items()
    assert rows[4]["max_steps"] == ""


HOSTILE = (
    "=1+1 <script>x</script><img src=x> ]]> [bold red]x[/] [x](y) *x* _x_ ~~x~~ `x` | $x$ &amp; http://x"
    "\x1b[2J\x00\ud800\u202e\uffff\r\n::error::x\n```\n# x"
)


@pytest.fixture
def hostile():
    failing = result("Exp.half.hw", Verdict.FAIL)
    failing.promise.note = failing.promise.cell = HOSTILE
    failing.evidence.observations = {HOSTILE: HOSTILE}
    failing.evidence.diagnosis.models = {"m": HOSTILE}
    for case in failing.tally.failures:
        case.place = {HOSTILE: HOSTILE}
    failing.evidence.places = Places(by_core={HOSTILE: {0: 1}}, by_route={HOSTILE: 1})
    failing.evidence.ran_on = {HOSTILE: "0", "another": "0"}
    words = {HOSTILE: HOSTILE}
    return record(
        [
            failing,
            result("Ln.float.hw", Verdict.KNOWN),
            result("Add.half.hw", Verdict.ERROR, message=HOSTILE),
        ],
        target=TargetInfo(name=HOSTILE, options=words, identity=words, caveat=HOSTILE),
        deviations=[DEVIATION.model_copy(update={"reason": HOSTILE, "scope": HOSTILE})],
        command=HOSTILE,
        hosts=[HOSTILE],
        devices=[DeviceInfo(key=HOSTILE, host=HOSTILE, name=HOSTILE, cores=1, facts=words)],
        problem=HOSTILE,
    )


def test_no_control_character_gets_through(render, hostile):
    text = render(hostile)
    assert not set(text) & set("\x1b\x00\ud800\u202e\uffff")
    assert "x1b" in text


def test_text_stays_text_in_html(hostile):
    page = Page(render_html(hostile))
    assert page.tags.count("script") == 1
    assert "img" not in page.tags
    assert HOSTILE[:90] in page.text


def test_text_stays_text_in_markdown(hostile):
    page = Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(render_markdown(hostile)))
    assert not {"script", "img", "a", "em", "s"} & set(page.tags)
    assert page.tags.count("h1") == 1
    assert f"on {HOSTILE[:90]}" in page.text


def test_text_stays_text_in_xml_and_csv(hostile):
    assert junit_outcomes(hostile)[0].find("*/error").text.startswith(HOSTILE[:90])
    rows = csv_rows(hostile)
    assert rows[2]["message"].startswith("'=1+1")
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_text_stays_text_on_the_terminal(hostile, terminal):
    text = terminal(hostile)
    assert "[bold red]x[/]" in text
    assert not any(line.strip().startswith("::") for line in text.splitlines())


def test_text_that_is_not_unicode_does_not_lose_the_record(hostile, tmp_path):
    write_reports(hostile, tmp_path)
    assert load_record(tmp_path).command == HOSTILE.replace("\ud800", "?")


@pytest.mark.parametrize(("table", "title"), [(0, "Conformant"), (1, "Passes a custom spec")])
def test_only_the_vendors_own_promises_make_a_run_conformant(table, title):
    claims = [result(name) for name in SPEC.claims]
    claims[0].promise.custom, claims[0].promise.table = True, table
    shown = record(claims, full=True)
    assert (shown.conformant, shown.exit_status, headline(shown).title) == (table == 0, 0, title)
