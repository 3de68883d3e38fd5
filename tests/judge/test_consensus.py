"""The vote among a chip's lanes and cores blames the few, and never the right result."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from judging_tools import SPEC

from regulp.judge.consensus import consensus

NEG = SPEC.claim("Neg.half.hw")
OPERANDS = [np.arange(0x3C00, 0x3C08, dtype=np.uint16)]
RIGHT = OPERANDS[0] ^ np.uint16(0x8000)
INDEX = (np.arange(8) ^ np.arange(8)[:, None]).reshape(-1)


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 63), st.integers(1, 0xFFFF)), max_size=11),
    st.booleans(),
)
def test_the_majority_wins(flips, is_wrong):
    common = RIGHT ^ np.uint16(0x4000 * is_wrong)
    copies = [common[INDEX] for _ in range(3)]
    for copy, lane, bits in flips:
        copies[copy][lane] ^= bits & ~0x4000
    (agreed,) = consensus(NEG, OPERANDS, INDEX, [([copy], 1) for copy in copies])
    assert agreed.tolist() == common.tolist()


def test_a_right_result_beats_any_number_of_wrong_ones():
    wrong = RIGHT[INDEX] ^ np.uint16(1)
    for copies in ([([wrong], 7), ([RIGHT[INDEX]], 1)], [([RIGHT[INDEX]], 1), ([wrong], 7)]):
        assert consensus(NEG, OPERANDS, INDEX, copies)[0].tolist() == RIGHT.tolist()
