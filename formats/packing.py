"""4-bit elements in memory: two to a byte, the even-indexed one in the low nibble."""

import numpy as np

from regulp.formats.records import Bits


def pack_nibbles(codes: Bits) -> Bits:
    packed: Bits = codes[0::2] | (codes[1::2] << 4)
    return packed


def unpack_nibbles(packed: Bits) -> Bits:
    return np.stack([packed & 0xF, packed >> 4], axis=-1).reshape(-1)
