"""Every route, core and device is reached, and a fault is put down to the place that has it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from target_cases import in_every_lane
from toolchain_support import SPEC, smoke_batch, started

from regulp.targets import SetupError, TargetError
from regulp.targets.ascend.tiling import spread
from regulp.targets.emulator import Emulator

NEG = SPEC.claim("Neg.int8.hw")
CORE_COUNTS = pytest.mark.parametrize("cores", [1, 7, 56, 64, 72])


def counting(registers):
    return [np.resize(np.arange(251, dtype=np.uint8), registers * 256)]


def wrong_places(target, claim, operands, route=0):
    """The device, core and lane of each result that differs from the emulator's."""
    [want] = Emulator().run(claim, operands)
    return {
        (copy.device, int(copy.cores[0]), int(lane))
        for copy in target.run_everywhere(claim, operands, route)
        for lane in np.flatnonzero(copy[0] != want) % claim.cases_per_register
    }


def test_every_route_of_every_claim_gives_the_same_bits_on_a_sound_chip(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_CORES", "2")
    claims = [
        claim for claim in SPEC.claims.values() if not (claim.interface == "Muls" and "int8" in claim.id)
    ]
    with started("ascend", claims) as target:
        for claim in claims:
            for index, route in enumerate(target.routes(claim)):
                operands = list(smoke_batch(claim).operands)
                for position in route.same_operands:
                    operands[position] = operands[route.same_operands[0]]
                want = target.run(claim, operands)
                first, second = target.run_everywhere(claim, operands, index)
                assert all(map(np.array_equal, first, want)), (claim.id, route.name)
                assert second[0] is first[0]
                assert len(first.strays) == len(want.strays) == 0
                assert set(first.routes) == {index}


@CORE_COUNTS
def test_a_fault_is_found_on_each_core_in_turn(standins, monkeypatch, cores):
    # Core n is faulty in lane 3n, for the one input n + 1.
    faults = [f"flip:Neg:1:{core}:{3 * core},input={core + 1:X}" for core in range(cores)]
    for name, value in {"CORES": cores, "DEVICES": 2, "FAULT": " ".join(faults)}.items():
        monkeypatch.setenv(f"STANDIN_{name}", str(value))
    with started("ascend") as target:
        assert [(device.name, device.cores) for device in target.devices()] == [
            ("npu:0", cores),
            ("npu:1", cores),
        ]
        assert not wrong_places(target, NEG, [np.zeros(256, np.uint8)])
        for core in range(cores):
            assert wrong_places(target, NEG, [np.full(256, core + 1, np.uint8)]) == {
                ("npu:1", core, 3 * core)
            }


@CORE_COUNTS
def test_a_batch_meets_every_core_and_route_as_far_as_its_registers_go(cores):
    for routes in range(1, 11):
        for registers in (16, cores, cores * routes, cores * routes + 1, 4096, 5000, 1 << 14):
            tiling = spread(registers, routes, cores, 1)
            pairs = set(zip(np.arange(tiling.tiles) % tiling.blocks, tiling.routes, strict=True))
            assert len(pairs) == min(registers, cores * routes)
            assert tiling.blocks == min(registers, cores)
            assert len(set(tiling.routes)) == min(registers, routes)


@pytest.mark.parametrize("scheduling", ["", "rotate:launch", "rotate:launch busy:launch:0:40,rate=0.4"])
def test_the_physical_core_is_named_however_the_blocks_are_scheduled(standins, monkeypatch, scheduling):
    monkeypatch.setenv("STANDIN_CORES", "56")
    monkeypatch.setenv("STANDIN_FAULT", f"stuck1:Neg:0:40:9,bit=3 {scheduling}")
    operands = counting(700)
    with started("ascend") as target:
        assert wrong_places(target, NEG, operands) == {("npu:0", 40, 9)}
        results = [target.run(NEG, operands) for _ in range(4)]
    wrong = [got.cores[np.flatnonzero(got[0] != -operands[0]) // 256] for got in results]
    assert set(np.concatenate(wrong)) == {40}


def test_a_core_that_gets_no_block_or_writes_no_marker_is_an_error(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "busy:launch:0:2")
    with pytest.raises(SetupError, match="all 4 cores of npu:0 ran on 3"), started("ascend"):
        pass
    monkeypatch.setenv("STANDIN_FAULT", "stop:Neg:0:2")
    with started("ascend") as target, pytest.raises(TargetError, match=r"no completion marker.*block 2"):
        list(target.run_everywhere(NEG, counting(1), 0))


def test_only_copies_with_equal_bytes_share_their_arrays(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_DEVICES", "2")
    monkeypatch.setenv("STANDIN_FAULT", "flip:Neg:1:1,input=FF flip:Neg:1:3,input=FF")
    # The one faulty case is in the last of several launches.
    [source] = counting(20_001)
    source[-1] = 0xFF
    with started("ascend") as target:
        copies = [copy[0] for copy in target.run_everywhere(NEG, [source], 1)]
    assert [copy is copies[0] for copy in copies] == [True] * 5 + [False, True, False]
    assert copies[5] is copies[7]
    assert np.array_equal(copies[0], -source)
    assert list(np.flatnonzero(copies[5] != copies[0])) == [len(source) - 1]


def test_a_route_with_shared_registers_refuses_unequal_operands(standins):
    claim = SPEC.claim("Add.half.hw")
    with started("ascend") as target, pytest.raises(ValueError, match="same-sources"):
        next(target.run_everywhere(claim, smoke_batch(claim).operands, 3))


def test_the_vendors_exp_defect_shows_only_in_place(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "in-place:Exp")
    claim = SPEC.claim("Exp.float.sw-1ulp")
    with started("ascend") as target:
        got = {
            route.name: next(target.run_everywhere(claim, [np.full(64, 0xC2B00000, np.uint32)], index))[0][0]
            for index, route in enumerate(target.routes(claim))
        }
    assert got == {"plain": 0x0041EDC4, "in-place": 0x3F800000}


def test_a_random_fault_has_its_rate(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "flip:Neg,bit=0,rate=0.001,seed=5")
    operands = counting(4000)
    with started("ascend") as target:
        first, second = (np.flatnonzero(target.run(NEG, operands)[0] ^ -operands[0] == 1) for _ in range(2))
    assert 900 < len(first) < 1150
    assert len(np.intersect1d(first, second)) < 10


def test_a_saturating_cast_can_leave_saturation_on(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "leak:Cast")
    with started("ascend") as target:
        in_every_lane(target, "Cast.float-half.rint.nosat", "0")
        assert in_every_lane(target, "Add.half.hw", "7BFF 7BFF") == "7C00"
        in_every_lane(target, "Cast.float-half.rint.sat", "0")
        assert in_every_lane(target, "Add.half.hw", "7BFF 7BFF") == "7BFF"


def test_every_visible_device_is_listed_with_its_board_and_none_of_it_is_identity(standins, monkeypatch):
    with started("ascend") as target:
        identity = target.identity()
    monkeypatch.setenv("STANDIN_DEVICES", "3")
    monkeypatch.setenv("STANDIN_CORES", "7")
    with started("ascend", devices="2,0") as target:
        assert [device.used for device in target.devices()] == [True, False, True]
        facts = {"serial number": "STANDIN0002", "driver": "stand-in driver", "firmware": "stand-in firmware"}
        assert target.devices()[2].facts == facts
        assert {copy.device for copy in target.run_everywhere(NEG, counting(1), 0)} == {"npu:0", "npu:2"}
        assert target.identity() == identity
    with started("simulator", lock="lock") as target:
        assert [(device.name, device.cores) for device in target.devices()] == [("simulator", 1)]
        assert not wrong_places(target, NEG, counting(3), 1)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo dcmi module initialize failed; exit 187", "exited with status 187: dcmi module"),
        ("echo", "does not list physical device 1"),
        ('{real} "$@" | sed s/STANDIN0000/NA/', "npu-smi does not show it"),
    ],
)
def test_a_fact_that_cannot_be_read_says_why(standins, monkeypatch, script, reason):
    Path("npu-smi").write_text(f"#!/bin/sh\n{script.format(real=shutil.which('npu-smi'))}\n")
    Path("npu-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    with started("ascend") as target:
        [device] = target.devices()
    assert device.facts["serial number"].startswith("unknown: ")
    assert reason in device.facts["serial number"]
