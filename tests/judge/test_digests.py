"""A digest depends on every output and its position, and on nothing else."""

from dataclasses import replace

import numpy as np
import pytest

from regulp.judge.digests import Digests
from regulp.spec.batches import SWEEP_POSITIONS, Batch


def digest(codes, start, cuts=(), *, scattered=False):
    digests = Digests()
    for first, piece in zip((0, *cuts), np.split(codes, cuts), strict=True):
        batch = Batch((piece,), start + first)
        digests.add(replace(batch, wanted=np.arange(len(piece))) if scattered else batch, [piece], 3)
    return digests.by_bin()[3]


@pytest.mark.parametrize("start", [0, SWEEP_POSITIONS + 960])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.uint32, np.uint64])
def test_batches_may_be_cut_anywhere_and_any_changed_bit_shows(dtype, start):
    rng = np.random.default_rng(1)
    codes = rng.integers(np.iinfo(dtype).max, size=9000, dtype=dtype, endpoint=True)
    codes[1000:6000] = np.iinfo(dtype).max
    whole = digest(codes, start)
    assert whole == digest(codes, start, (1, 1000, 3100, 6000)) == digest(codes, start, (77,), scattered=True)
    changed = set()
    for case in (0, 1000, 2048, 5999, 8999):
        for bit in (0, 8 * codes.itemsize - 1):
            other = codes.copy()
            other[case] ^= dtype(1 << bit)
            changed.add(digest(other, start, (1000, 6000)))
    assert len(changed - {whole}) == 10


def test_only_a_sweep_of_equal_outputs_is_called_constant():
    codes = np.full(5000, 7, np.uint32)
    assert Digests().add(Batch((codes,), SWEEP_POSITIONS), [codes], 0)
    for case in (0, 1023, 1024, 4999):
        assert not Digests().add(Batch((codes,), SWEEP_POSITIONS), [codes + (np.arange(5000) == case)], 0)


def test_outside_a_sweep_the_digest_is_that_of_the_first_release():
    assert digest(np.arange(5000, dtype=np.uint32) ** 2, 64) == "735de1588abd85e4"
