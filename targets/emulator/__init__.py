"""A model of the documented contract, with arithmetic and rounding of its own."""

from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.targets.protocol import Target


class Emulator(Target):
    """Follows each claim's first reading. Its 1 ulp instructions use their allowance, and it flushes."""

    caveat = "The emulator models the documents: its PASS is no evidence about silicon."
    guards_itself = True
    batch_cases = 1 << 19

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        # Freeing one large block teaches glibc to keep smaller ones. Otherwise every batch's temporaries
        # go back to the system, and faulting them in again costs more than the arithmetic.
        np.empty(30 << 20, np.uint8)

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        from regulp.targets.emulator.instructions import execute  # Loads Numba.

        return execute(claim, operands)

    def max_workers(self) -> None:
        return None
