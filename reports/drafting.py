"""Drafts a deviations file that covers the failures that none covers yet, and as little else as it can."""

import json
from collections.abc import Iterator, Mapping
from functools import reduce

import yaml

from regulp.formats import FORMATS
from regulp.reports.causes import exact_matches
from regulp.results.combining import joint_extent
from regulp.results.evidence import MOST_STEPS, Extent, Kind, Verdict
from regulp.results.phrases import KIND_WORDS, one_line, printable
from regulp.results.places import failing_routes, is_local, whereabouts
from regulp.results.record import ClaimResult, Record

FORMAT_VERSION = 1


class _Quoted(str):
    """Marks text to be quoted, as other YAML readers take an unquoted 00000001:10 for a number."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
)


def draft_deviations(record: Record) -> str:
    """Return the file's text. Claims with equal conditions share an entry."""
    entries: dict[str, tuple[list[str], dict[str, object]]] = {}
    for claim in record.claims:
        for seen, conditions in () if is_local(claim) else _scopes(claim):
            reason = _Quoted(f"Not yet reviewed; on {one_line(record.target.name, 100)}: {seen}")
            entry = {"reason": reason, **conditions}
            entries.setdefault(json.dumps(entry), ([], entry))[0].append(claim.id)
    document = {
        "format_version": FORMAT_VERSION,
        "deviations": [{"claims": names, **entry} for names, entry in entries.values()],
    }
    body = yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200)
    comments = "".join(f"# {printable(one_line(line))}\n" for line in _comments(record))
    return comments + body.replace("\n- claims:", "\n\n- claims:")


def _comments(record: Record) -> Iterator[str]:
    scope = record.scope
    failing = [claim for claim in record.claims if claim.verdict is Verdict.FAIL]
    yield f"Drafted from a run of {record.target.name}: profile {scope.profile}, seed {scope.seed}."
    yield "Each entry waives a promise. Review it, and replace its reason with your own."
    for claim in filter(is_local, failing):
        place = whereabouts(claim) or "not the same everywhere"
        yield f"No entry for {claim.id}, as its failures do not follow from the inputs: {place}."
    others = {name: None for claim in failing for name in list(_models(claim))[1:]}
    if others:
        yield f"Models were matched on a sample. If a rerun fails, these fit too: {', '.join(others)}."
    if record.deviations:
        yield "That run had a deviations file, which these entries add to: keep its entries too."
    if any(len(claim.evidence.parts) < claim.total_parts for claim in failing):
        yield "That run did not finish every failing claim, so a whole one may fail outside these entries."


def _models(claim: ClaimResult) -> dict[str, str]:
    """Return the models that fit, or none beside known failures, which may be all that was compared."""
    found = claim.evidence.diagnosis
    if found and exact_matches(claim) and claim.tally.extents and not claim.tally.known:
        return found.models
    return {}


def _scopes(claim: ClaimResult) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield what was seen and its conditions: for the diagnosed model, or else for kinds that reach alike."""
    extents = claim.tally.extents
    if models := _models(claim):
        name, phrase = next(iter(models.items()))
        yield f"matches {one_line(phrase)}", {"model": name, **_conditions(claim, extents)}
        return
    alike: dict[str, dict[Kind, Extent]] = {}
    for kind, extent in extents.items():
        alike.setdefault(extent.model_dump_json(exclude={"count"}), {})[kind] = extent
    for some in alike.values():
        yield ", ".join(KIND_WORDS[kind] for kind in some), _conditions(claim, some)


def _conditions(claim: ClaimResult, extents: Mapping[Kind, Extent]) -> dict[str, object]:
    reach = reduce(joint_extent, extents.values())
    conditions: dict[str, object] = {"kinds": [kind.value for kind in Kind if kind in extents]}
    if routes := failing_routes(claim.evidence.places):
        conditions["routes"] = routes
    if reach.max_steps is not None and reach.max_steps < MOST_STEPS:
        conditions["max_steps"] = reach.max_steps
    element = FORMATS[claim.promise.lead_format]
    operands = next((case.operands for case in claim.tally.failures), [])
    magnitudes = {
        operand.name: _Quoted(f"{element.hex(low)}:{element.hex(high)}")
        for operand, low, high in zip(operands, reach.lowest, reach.highest, strict=False)
        if operand.name != "mask"
    }
    return conditions | ({"magnitudes": magnitudes} if magnitudes else {})
