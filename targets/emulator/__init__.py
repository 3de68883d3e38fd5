"""A model of the documented contract, with arithmetic and rounding of its own."""

from collections.abc import Sequence

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.targets.protocol import Target


class Emulator(Target):
    """Follows each claim's first reading. Its 1 ulp instructions use their allowance, and it flushes."""

    caveat = "The emulator models the documents: its PASS is no evidence about silicon."
    guards_itself = True
    batch_cases = 1 << 20

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        from regulp.targets.emulator.instructions import execute  # Loads Numba.

        return execute(claim, operands)

    def max_workers(self) -> None:
        return None
