"""Drafts a deviations file that covers a run's unexcused failures, and as little else as it can."""

import json
from collections.abc import Iterator

import yaml

from regulp.formats import FORMATS
from regulp.reports.record import ClaimResult, Extent, Kind, Record, Verdict
from regulp.reports.wording import KIND_WORDS, fault_models, one_line, printable

FORMAT_VERSION = 1
_MOST_STEPS = 2**31 - 2
"""Counts of steps stop here, so this one is no limit."""


class _Quoted(str):
    """Other YAML readers take an unquoted 00000001:10 for a number."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
)


def draft_deviations(record: Record) -> str:
    """An entry for each kind of failure of each claim; claims with equal conditions share one."""
    entries: dict[str, tuple[list[str], dict[str, object]]] = {}
    for claim in record.claims:
        for kind, extent in claim.tally.extents.items():
            entry = _entry(claim, kind, extent, record)
            entries.setdefault(json.dumps(entry), ([], entry))[0].append(claim.id)
    document = {
        "format_version": FORMAT_VERSION,
        "deviations": [{"claims": names, **entry} for names, entry in entries.values()],
    }
    body = yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=110)
    comments = "".join(f"# {printable(one_line(line))}\n" for line in _comments(record))
    return comments + body.replace("\n- claims:", "\n\n- claims:")


def _comments(record: Record) -> Iterator[str]:
    scope = record.scope
    yield f"Drafted from a run of {record.target.name}: profile {scope.profile}, seed {scope.seed}."
    yield "Each entry waives a promise. Review it, and replace its reason with your own."
    if any(fault_models(claim) for claim in record.claims if claim.verdict is Verdict.FAIL):
        yield "A model was matched on a sample. A failure that differs from it stays a FAIL."
    if record.deviations:
        yield "That run had a deviations file, which these entries add to: keep its entries too."
    failing = (claim for claim in record.claims if claim.verdict is Verdict.FAIL)
    if any(len(claim.evidence.parts) < claim.total_parts for claim in failing):
        yield "That run did not finish every failing claim, so a whole one may fail outside these entries."


def _entry(claim: ClaimResult, kind: Kind, extent: Extent, record: Record) -> dict[str, object]:
    found = claim.evidence.diagnosis
    seen = f"matches {fault_models(claim)}" if fault_models(claim) else KIND_WORDS[kind]
    entry: dict[str, object] = {
        "reason": f"Not yet reviewed; seen on {one_line(record.target.name, 100)}: {seen}",
        "kinds": [kind.value],
    }
    if extent.max_steps is not None and extent.max_steps < _MOST_STEPS:
        entry["max_steps"] = extent.max_steps
    if found and found.models:
        entry["model"] = next(iter(found.models))
    element = FORMATS[claim.promise.lead_format]
    operands = next((case.operands for case in claim.tally.failures), [])
    magnitudes = {
        operand.name: _Quoted(f"{element.hex(low)}:{element.hex(high)}")
        for operand, low, high in zip(operands, extent.lowest, extent.highest, strict=False)
        if operand.name != "mask"
    }
    return entry | ({"magnitudes": magnitudes} if magnitudes else {})
