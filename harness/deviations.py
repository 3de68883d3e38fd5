"""The user's file of known deviations: failures that are accepted, each within a stated scope."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field as Constraints
from pydantic import StringConstraints

from regulp.formats import Bits, FloatFormat
from regulp.reports.record import DeviationEntry, Kind
from regulp.spec import Claim, Field, InputError, Spec
from regulp.spec.yamlfile import OneOrMore, Section, YamlFile
from regulp.stimuli.plan import InputRange

FORMAT_VERSION = 1
MAX_ENTRIES = 5000

Flags = NDArray[np.bool_]


class Deviation(Section):
    """A failure is known when it meets every condition that its entry gives. An entry needs at least one."""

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


class DeviationsFile(Section):
    """Failures that are accepted, each with its reason and scope."""

    format_version: int = Constraints(ge=1, le=FORMAT_VERSION)
    deviations: list[Deviation] = Constraints(default=[], max_length=MAX_ENTRIES)


@dataclass(frozen=True)
class Excuse:
    """One entry, as it applies to one claim."""

    entry: int
    kinds: tuple[Kind, ...]
    max_steps: int | None
    model: str | None
    regions: tuple[tuple[int, InputRange, bool], ...]
    """An operand's position, its range, and whether that is of magnitudes."""

    def covers(
        self, claim: Claim, operands: Sequence[Bits], kinds: Bits, steps: Bits, equals: Callable[[str], Flags]
    ) -> Flags:
        """Which of these failures lie inside. `kinds` are positions in `Kind`; `equals` replays a model."""
        inside = np.ones(len(steps), np.bool_)
        if self.kinds:
            inside &= np.array([kind in self.kinds for kind in Kind])[kinds]
        if self.max_steps is not None:
            inside &= steps <= self.max_steps
        for index, region, unsigned in self.regions:
            codes = operands[index]
            lowest, highest = magnitudes(claim.operands[index], codes) if unsigned else _ends(codes)
            inside &= (lowest >= region.first) & (highest <= region.last)
        if self.model and inside.any():
            inside &= equals(self.model)
        return inside


@dataclass(frozen=True)
class Deviations:
    entries: list[DeviationEntry]
    by_claim: dict[str, list[Excuse]]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.by_claim).encode()).hexdigest()[:16]


def magnitudes(field: Field, codes: Bits) -> tuple[Bits, Bits]:
    """Each case's least and greatest bit pattern, without the sign bit of a floating format."""
    sign_bit = field.format.sign_bit if isinstance(field.format, FloatFormat) else 0
    wide = np.uint64 if codes.itemsize == 8 else np.uint32
    return _ends(np.bitwise_and(codes, ~wide(sign_bit), dtype=wide))


def _ends(codes: Bits) -> tuple[Bits, Bits]:
    return (codes, codes) if codes.ndim == 1 else (codes.min(axis=1), codes.max(axis=1))


def load_deviations(path: Path | None, spec: Spec) -> Deviations:
    deviations = Deviations([], {})
    if path is None:
        return deviations
    file = YamlFile(path)
    for index, entry in enumerate(file.parse(DeviationsFile, FORMAT_VERSION).deviations):
        key = "claims"
        try:
            claims = spec.select(entry.claims)
            if not (scope := _scope(entry)):
                raise InputError("give a scope: kinds, max_steps, model, inputs or magnitudes")
            key = "model"
            model = _model(entry.model)
            key = "inputs" if entry.inputs else "magnitudes"
            for claim in claims:
                excuse = Excuse(index, tuple(entry.kinds), entry.max_steps, model, _regions(entry, claim))
                deviations.by_claim.setdefault(claim.id, []).append(excuse)
        except InputError as error:
            raise file.error(str(error), "deviations", index, key) from None
        names = [claim.id for claim in claims]
        deviations.entries.append(DeviationEntry(reason=entry.reason, scope=scope, claims=names))
    return deviations


def _model(typed: str | None) -> str | None:
    if typed is None:
        return None
    from regulp.targets.faults import model_named  # Loads Numba.

    return model_named(typed).name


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
        *(f"{name} in {text}" for name, text in entry.inputs.items()),
        *(f"|{name}| in {text}" for name, text in entry.magnitudes.items()),
    ]
    return ", ".join(filter(None, conditions))
