"""A radix-4 SRT divider with five empty cells in its table of quotient digits, as the first Pentium had."""

import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.spec import Claim, Operation
from regulp.targets.emulator.conversions import inputs, narrow
from regulp.targets.emulator.lanes import Reals
from regulp.targets.faults.model import Data, fault
from regulp.targets.faults.scopes import does

_POINT = 24
"""The remainder's fraction bits. Four more bits lie above them."""
_STEPS = 14


@fault(
    "a radix-4 SRT divider with empty cells in its table",
    does(Operation.DIV),
    # No empty cell is reached before the ninth digit, and a narrower quotient is complete by then.
    lambda claim: claim.source is not FLOAT,
)
def empty_srt_cells(claim: Claim, data: Data) -> Bits:
    a, b = (inputs(claim, codes).astype(np.float64) for codes in data)
    quotients = a / b
    if claim.source is FLOAT:
        ordinary = np.isfinite(quotients) & (quotients != 0)
        quotients[ordinary] *= _relative_quotients(a[ordinary], b[ordinary])
    return narrow(quotients, claim)


def _relative_quotients(a: Reals, b: Reals) -> Reals:
    """Return the divider's quotient over the true one, which is 1 unless it has read an empty cell."""
    dividend, divisor = (np.ldexp(np.frexp(np.abs(x))[0], _POINT + 1).astype(np.int64) for x in (a, b))
    # The table sees the divisor in sixteenths, rounded up, and the carry-save remainder in eighths.
    column = (divisor >> _POINT - 4) + 1
    one, two = -(-column // 6), -(-2 * column // 3)
    sums, carries, digits = dividend, np.zeros_like(dividend), np.zeros_like(dividend)
    spoilt = np.zeros(len(a), np.bool_)
    for _ in range(_STEPS):
        row = ((sums >> _POINT - 3) + (carries >> _POINT - 3) + 64 & 127) - 64
        digit = np.sum([row >= -two - 1, row >= -one - 1, row >= one, row >= two], axis=0) - 2
        empty = (column % 3 == 0) & (row == 4 * column // 3 - 1)
        digit[empty], spoilt = 0, spoilt | empty
        term = np.where(digit > 0, ~(digit * divisor), -digit * divisor)
        majority = sums & carries | term & (sums | carries)
        sums, carries = (sums ^ carries ^ term) << 2, (majority << 1 | (digit > 0)) << 2
        digits = 4 * digits + digit
    return np.where(spoilt, digits / 4.0 ** (_STEPS - 1) * divisor / dividend, 1.0)
