"""Batches that overlap, buffers that are reused, and runners that share a device."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from toolchain_support import SPEC, failures, started, wait_until

from regulp.targets import SetupError, TargetError, channels

NEG, ABS = SPEC.claim("Neg.int8.hw"), SPEC.claim("Abs.int8.hw")


def batch(value, registers=8):
    return [np.full(registers * 256, value, np.uint8)]


def values(results):
    return set(results[0].view(np.int8).tolist())


@pytest.mark.parametrize(("name", "options"), [("ascend", {}), ("simulator", {"lock": "lock"})])
def test_results_outlast_the_next_submit_and_any_run(standins, name, options):
    with started(name, **options) as target:
        kept, waiting = target.run(NEG, batch(100)), target.submit(NEG, batch(1))
        for value in range(1, 9):
            # The batches grow, so buffers are replaced while older results are still in use.
            following = target.submit(NEG, batch(value + 1, value * value))
            results = waiting()
            assert values(target.run(ABS, batch(50))) == {50}
            assert values(next(target.run_everywhere(NEG, batch(60), 0))) == {-60}
            assert values(results) == {-value}
            waiting = following
        assert values(kept) == {-100}


@pytest.mark.parametrize(
    ("kind", "message"), [("crash", "died"), ("hang", "no answer"), ("stop", "no completion")]
)
def test_trouble_in_a_submitted_batch_costs_only_its_claim(standins, monkeypatch, kind, message):
    monkeypatch.setenv("STANDIN_FAULT", f"{kind}:Neg")
    with started("ascend", [NEG, ABS], timeout="2" if kind == "hang" else "60") as target:
        before = target.submit(ABS, batch(3))()
        first, second = target.submit(NEG, batch(1)), target.submit(NEG, batch(2))
        for waiting in (first, second):
            with pytest.raises(TargetError, match=message):
                waiting()
        target.submit(NEG, batch(1))
        assert values(target.submit(ABS, batch(4))()) == {4}
        assert len(before[0]) == 8 * 256


def test_a_batch_that_was_answered_before_a_crash_keeps_its_results(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "crash:Neg:0:3")
    with started("ascend") as target:
        first, second = target.submit(NEG, batch(1, 1)), target.submit(NEG, batch(2))
        with pytest.raises(TargetError, match="died"):
            second()
        assert values(first()) == {-1}


def test_the_same_batch_left_in_a_buffer_does_not_pass_for_a_new_one(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "stop:download,rate=0.1,seed=1")
    with started("ascend") as target:
        target.run(NEG, batch(1))
        with pytest.raises(TargetError, match="no completion marker"):
            [target.run(NEG, batch(1)) for _ in range(200)]


def test_without_room_in_shared_memory_the_buffers_go_to_tmpdir(standins, monkeypatch, tmp_path):
    full, allocate = ["shm"], os.posix_fallocate

    def allocate_unless_full(descriptor, start, size):
        if any(word in str(Path(f"/proc/self/fd/{descriptor}").readlink().parent) for word in full):
            raise OSError(errno.ENOSPC, "No space left on device")
        allocate(descriptor, start, size)

    monkeypatch.setattr(os, "posix_fallocate", allocate_unless_full)
    for folder in (channels.SHARED_MEMORY_FOLDER, "/no/such/folder"):
        monkeypatch.setattr(channels, "SHARED_MEMORY_FOLDER", folder)
        with started("ascend") as target:
            assert not failures(target, NEG)
    full.append("/")
    with pytest.raises(SetupError, match=r"no room.*No space left.*--shm-size"), started("ascend"):
        pass


def test_a_hang_in_one_worker_does_not_time_out_another_on_the_same_device(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_HOST", str(os.getpid()))
    monkeypatch.setenv("STANDIN_FAULT", "hang:Neg")
    with (
        started("ascend", [NEG], timeout="3") as hanging,
        started("ascend", [ABS], worker=1, timeout="1.5") as other,
        ThreadPoolExecutor(1) as pool,
    ):
        waiting = hanging.submit(NEG, batch(1))
        wait_until(lambda: "is stuck" in hanging._runner.logs())
        behind = pool.submit(other.run, ABS, batch(2))
        with pytest.raises(TimeoutError):
            behind.result(0.2)
        with pytest.raises(TargetError, match="no answer"):
            waiting()
        assert values(behind.result()) == {2}


def test_the_bare_loops_keep_their_claims(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_INSTANT", "1")
    names = "Neg.float.hw Add.float.hw Muls.float.hw MulAddDst.float.hw Cast.float-bfloat16.rint.nosat"
    claims = [SPEC.claim(name) for name in [*names.split(), "PairReduceElem.float.sum"]]
    with started("ascend", claims) as target:
        assert [failures(target, claim) for claim in claims] == [[]] * len(claims)
