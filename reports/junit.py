"""Renders junit.xml, which has a test case for each claim."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from regulp.reports import deviations, summary, wording
from regulp.results import phrases
from regulp.results.evidence import Verdict
from regulp.results.record import ClaimResult, Record
from regulp.results.verdicts import has_judged

CASES_PER_CLAIM = 3
MESSAGE_CHARACTERS = 4000
STALE_ENTRIES = 200


def render_junit(record: Record) -> str:
    root = Element("testsuites", name="regulp")
    suite = SubElement(root, "testsuite", name="regulp", timestamp=record.timing.started)
    top = summary.headline(record)
    notes = summary.qualifications(record)
    facts = {"target": record.target.name, "profile": record.scope.profile, "result": top.title} | notes
    properties = SubElement(suite, "properties")
    for name, value in facts.items():
        SubElement(properties, "property", name=name.lower(), value=phrases.one_line(value, 1000))
    for claim in record.claims:
        _add_claim(suite, claim, record)
    if record.problem or not has_judged(record):
        run = SubElement(suite, "testcase", classname="regulp", name="the run as a whole")
        _add_outcome(run, "error", top.verdict, record.problem or "nothing was judged")
    for test, line in record.failed_tests.items():
        _add_outcome(
            SubElement(suite, "testcase", classname="regulp", name=test), "failure", Verdict.FAIL, line
        )
    lines = [f"{top.title}. {top.counts}", *(f"{label}: {words}" for label, words in notes.items())]
    lines += [f"Stale deviation: {note}" for note in deviations.stale_notes(record, STALE_ENTRIES)]
    SubElement(suite, "system-out").text = "\n".join(lines)

    tags = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    totals = {name: str(len(suite.findall(path))) for name, path in tags.items()}
    for element in (root, suite):
        element.attrib |= totals | {"time": f"{record.timing.seconds:.3f}"}
    indent(root, "")
    return phrases.printable(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n')


def _add_claim(suite: Element, claim: ClaimResult, record: Record) -> None:
    test = SubElement(suite, "testcase", classname=f"regulp.{claim.promise.interface}", name=claim.id)
    problem = claim.evidence.problem
    if claim.verdict is Verdict.FAIL:
        details = wording.describe_failures(claim, CASES_PER_CLAIM)
        _add_outcome(test, "failure", claim.verdict, phrases.failure_count(claim), details)
    elif claim.verdict is Verdict.KNOWN:
        # An expected failure is a skip in JUnit, as pytest writes one: neither red nor a plain pass.
        reasons = phrases.listed(deviations.reasons(claim, record), 3, " | ")
        _add_outcome(test, "skipped", claim.verdict, f"{phrases.failure_count(claim)}: {reasons}")
    elif claim.verdict is Verdict.MEASURED:
        _add_outcome(test, "skipped", claim.verdict, wording.measurement(claim))
    elif claim.verdict is not Verdict.PASS:
        tag = ("skipped", "failure", "error")[claim.exit_status]
        _add_outcome(test, tag, claim.verdict, problem.message if problem else "selected, but not finished")


def _add_outcome(test: Element, tag: str, verdict: Verdict, message: str, details: str = "") -> None:
    outcome = SubElement(test, tag, type=verdict.value, message=f"{verdict}: {phrases.one_line(message)}")
    outcome.text = details or phrases.clipped(message, MESSAGE_CHARACTERS)
