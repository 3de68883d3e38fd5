"""Reads the user's file of known deviations."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field as Constraints
from pydantic import StringConstraints

from regulp.judge.deviations import Deviations, DeviationScope, Model
from regulp.results.evidence import Kind
from regulp.results.phrases import listed
from regulp.results.record import DeviationEntry
from regulp.spec import Claim, Field, InputError, Spec, suggestion
from regulp.spec.batches import InputRange
from regulp.spec.yamlfile import OneOrMore, Section, UserFile, YamlFile

FORMAT_VERSION = 1

MAX_ENTRIES = 5000
_MOST_IDS = 24
"""An entry that names more claims is recorded by its globs, which keeps results.json small."""


class Deviation(Section):
    """A failure is known when it meets every condition that its entry gives. An entry needs at least one."""

    never_blank = ("kinds", "max_steps", "model", "inputs", "magnitudes", "routes")

    claims: OneOrMore[str] = Constraints(min_length=1, max_length=1000)
    """Ids, whole leading parts of ids, or globs."""
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    kinds: OneOrMore[Kind] = Constraints(default=[])
    max_steps: int | None = Constraints(default=None, ge=0, lt=2**31 - 2)
    """A NaN in place of a number, or the reverse, is beyond any number of steps."""
    model: str | None = None
    """The fault model whose result the target's must equal."""
    inputs: dict[str, str] = Constraints(default={})
    """For an operand's name, LOW:HIGH or one value: the bit patterns in hex that its elements lie within."""
    magnitudes: dict[str, str] = Constraints(default={})
    """The same, with the sign bit of a floating operand cleared."""
    routes: OneOrMore[str] = Constraints(default=[], max_length=100)
    """Routes of a device to the instruction, by name or by a tag such as in-place."""


class DeviationsFile(Section):
    """Failures that are accepted, each with its reason and scope."""

    format_version: int = Constraints(ge=1, le=FORMAT_VERSION)
    deviations: list[Deviation] = Constraints(default=[], max_length=MAX_ENTRIES)


def load_deviations(path: Path | UserFile | None, spec: Spec) -> Deviations:
    """Read and check a deviations file. Entries that name the same claims share the work and the memory."""
    deviations = Deviations([], {})
    if path is None:
        return deviations
    file, named = YamlFile(path), cache(partial(_NamedClaims, spec))
    for index, entry in enumerate(file.parse(DeviationsFile, FORMAT_VERSION).deviations):
        key = "claims"
        try:
            claims = named(tuple(entry.claims))
            if not (scope := _scope(entry)):
                raise InputError("give a scope: kinds, max_steps, model, inputs, magnitudes or routes")
            key = "model"
            model = _model(entry.model)
            key = "routes"
            routes = _routes(entry.routes, claims.every) if entry.routes else {}
            key = "inputs" if entry.inputs else "magnitudes"
            for alike in claims.by_operands.values():
                regions = _regions(entry, alike[0])
                covered = DeviationScope(index, tuple(entry.kinds), entry.max_steps, model, regions)
                for claim in alike:
                    own = replace(covered, routes=routes[claim.id]) if routes else covered
                    deviations.by_claim.setdefault(claim.id, []).append(own)
        except InputError as error:
            raise file.error(str(error), "deviations", index, key) from None
        deviations.entries.append(DeviationEntry(reason=entry.reason, scope=scope, claims=claims.recorded))
    return deviations


class _NamedClaims:
    """Holds the claims that an entry names, grouped by their operands, and their names for the record."""

    def __init__(self, spec: Spec, patterns: tuple[str, ...]) -> None:
        self.every = claims = spec.select(patterns)
        self.by_operands: dict[tuple[Field, ...], list[Claim]] = {}
        for claim in claims:
            self.by_operands.setdefault(claim.operands, []).append(claim)
        self.recorded = [claim.id for claim in claims]
        if len(claims) > max(_MOST_IDS, len(patterns)):
            ids = {name.lower() for name in self.recorded}
            self.recorded = [
                typed if typed.lower() in ids or set(typed) & set("*?[") else f"{typed}.*"
                for typed in map(str.strip, patterns)
            ]


def _model(typed: str | None) -> Model | None:
    if typed is None:
        return None
    # Both load Numba.
    from regulp.harness.run.diagnosis import ModelReplay
    from regulp.targets.faults import model_named

    return ModelReplay(model_named(typed).name)


def _routes(typed: list[str], claims: list[Claim]) -> dict[str, tuple[str, ...]]:
    """Return, for each claim, the names of its routes that were typed or that have a typed tag."""
    from regulp.targets.ascend.routes import routes

    words = {word.strip().lower().replace("_", "-") for word in typed}
    names = {claim.id: {route.name: {route.name, *route.tags} for route in routes(claim)} for claim in claims}
    known = {word for by_route in names.values() for tags in by_route.values() for word in tags}
    if unknown := sorted(words - known):
        hint = suggestion(unknown[0], known) or f"; they have {listed(sorted(known), 20)}"
        raise InputError(f"these claims have no route {unknown[0][:80]!r}{hint}")
    return {
        claim: tuple(name for name, tags in each.items() if tags & words) for claim, each in names.items()
    }


def _regions(entry: Deviation, claim: Claim) -> tuple[tuple[int, InputRange, bool], ...]:
    names = [field.name for field in claim.operands]
    regions = []
    for ranges, unsigned in ((entry.inputs, False), (entry.magnitudes, True)):
        for name, text in ranges.items():
            if name not in names:
                raise InputError(f"{claim.id} has no operand {name[:80]!r}, only {', '.join(names)}")
            region, element = InputRange.parse(text), claim.operands[names.index(name)].format
            if region.last >> element.bits:
                raise InputError(f"{region} is too wide for the {element.name} {name} of {claim.id}")
            regions.append((names.index(name), region, unsigned))
    return tuple(regions)


def _scope(entry: Deviation) -> str:
    conditions: list[Any] = [
        entry.kinds and " or ".join(kind.replace("_", " ") for kind in entry.kinds),
        entry.max_steps is not None and f"at most {entry.max_steps} steps",
        entry.model and f"equal to the model {entry.model}",
        entry.routes and f"on route {' or '.join(entry.routes)}",
        *(f"{name} in {text}" for name, text in entry.inputs.items()),
        *(f"|{name}| in {text}" for name, text in entry.magnitudes.items()),
    ]
    return ", ".join(filter(None, conditions))
