"""What a fault model is, and the pieces that models are made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, partialmethod
from typing import Any

import numpy as np

from regulp.formats import Bits, FloatFormat, Format
from regulp.spec import Claim, Operation
from regulp.targets.emulator.conversions import narrow, widen
from regulp.targets.emulator.instructions import Unit, compute, elementwise, execute
from regulp.targets.emulator.lanes import Reals, Singles

Data = Sequence[Bits]
Condition = Callable[[Claim], bool]
Variation = Callable[[Claim, Data], Bits | Data]


@dataclass(frozen=True)
class FaultModel:
    name: str
    phrase: str
    """The phrase completes "matches ..." in a diagnosis."""
    applies: Condition
    """The claims whose instruction has the faulty part."""
    harmless: Condition
    """Those of these claims that keep their promise all the same, under at least one reading."""
    variation: Unit

    def affects(self, claim: Claim) -> bool:
        """Return whether the model breaks the claim under every one of its readings."""
        return self.applies(claim) and not self.harmless(claim)

    @np.errstate(all="ignore")
    def run(self, claim: Claim, operands: Data) -> Data:
        """Run like a target. Apart from its fault a model rounds correctly, so it can be recognised."""
        if not self.applies(claim):
            return execute(claim, operands)
        return self.variation(replace(claim, ulp=0), operands)


def fault(
    phrase: str, applies: Condition, harmless: Condition = lambda claim: False, *, sees_mask: bool = False
) -> Callable[[Variation], FaultModel]:
    """Make a model named after the function. The emulator applies the mask, unless `sees_mask`."""

    def model(variation: Variation) -> FaultModel:
        def unit(claim: Claim, data: Data) -> Data:
            results = variation(claim, data)
            return [results] if isinstance(results, np.ndarray) else results

        name = variation.__name__.replace("_", "-")
        return FaultModel(name, phrase, applies, harmless, unit if sees_mask else partial(execute, unit=unit))

    return model


def computed(claim: Claim, data: Data, **changes: Any) -> Data:
    """Return the results of an instruction that differs from the claim's in the fields given."""
    return compute(replace(claim, **changes), data)


def floating(element: Format) -> FloatFormat:
    assert isinstance(element, FloatFormat)
    return element


def is_subnormal(codes: Bits, element: Format) -> Bits:
    """Return which codes are subnormal or zero."""
    record = floating(element)
    return codes & (record.sign_bit - 1) < 1 << record.fraction_bits


def flushed(codes: Bits, element: Format) -> Bits:
    return np.where(is_subnormal(codes, element), codes & floating(element).sign_bit, codes)


class Machine:
    """Correctly rounded instructions on the codes of one format, to build routines from."""

    def __init__(self, claim: Claim, element: Format | None = None, *, flushes: bool = False) -> None:
        self.format = floating(element or claim.source)
        self._claim = replace(
            claim,
            operation=Operation.ADD,
            source=self.format,
            destination=self.format,
            is_complex=False,
            flushes=flushes,
            rounding=None,
            saturating=claim.saturating and self.format is claim.destination,
            readings=((),),
        )

    def __call__(self, operation: Operation, *operands: Bits) -> Bits:
        return elementwise(replace(self._claim, operation=operation), np.broadcast_arrays(*operands))

    add = partialmethod(__call__, Operation.ADD)
    sub = partialmethod(__call__, Operation.SUB)
    mul = partialmethod(__call__, Operation.MUL)
    div = partialmethod(__call__, Operation.DIV)
    fma = partialmethod(__call__, Operation.FMA)

    def codes(self, values: Reals | float) -> Bits:
        return narrow(np.array(values, np.float64, ndmin=1), self._claim)

    def values(self, codes: Bits) -> Singles:
        return widen(codes, self.format)
