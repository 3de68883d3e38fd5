"""A catalogue of faults, each a small variation of the emulator. Importing it loads Numba."""

from collections.abc import Mapping, Sequence

from regulp.formats import Bits
from regulp.spec import Claim, InputError, suggestion
from regulp.targets.emulator import Emulator
from regulp.targets.faults import (
    arithmetic,
    conversions,
    divider,
    reductions,
    rounding,
    specials,
    vendor,
    wiring,
)
from regulp.targets.faults.model import FaultModel

__all__ = ["CATALOGUE", "FaultModel", "FaultTarget", "model_named"]

CATALOGUE: dict[str, FaultModel] = {
    member.name: member
    for module in (vendor, rounding, specials, arithmetic, divider, reductions, conversions, wiring)
    for member in vars(module).values()
    if isinstance(member, FaultModel)
}


def model_named(typed: str) -> FaultModel:
    name = typed.strip().lower().removeprefix("fault:").replace("_", "-")
    if name not in CATALOGUE:
        hint = suggestion(name, CATALOGUE) or f"; choose from {', '.join(CATALOGUE)}"
        raise InputError(f"no fault model is named {typed[:80]!r}{hint}")
    return CATALOGUE[name]


class FaultTarget(Emulator):
    """The emulator with one fault built in."""

    caveat = "A fault model is the emulator with a deliberate fault: it is no evidence about silicon."

    def __init__(self, model: str) -> None:
        self._model = model_named(model)

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        # `vendor` stands for the whole library, so the routines that keep their promise run too.
        if self._model.affects(claim) or self._model is vendor.vendor:
            return self._model.run(claim, operands)
        return super().run(claim, operands)

    def identity(self) -> Mapping[str, str]:
        return {"fault": self._model.name}
