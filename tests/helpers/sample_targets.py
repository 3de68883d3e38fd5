"""Targets that misbehave in one way each, for `--target sample_targets:NAME`."""

import ctypes
import os
import signal
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from regulp.targets import SetupError, Target, UnsupportedError
from regulp.targets.emulator import Emulator


class Emulated(Target):
    """As a third party's target is run: watched, and in a worker."""

    def __init__(self, api_token=""):
        self.emulator = Emulator()

    def run(self, claim, operands):
        return [np.array(codes) for codes in self.emulator.run(claim, operands)]

    def identity(self):
        return {"build": os.environ.get("SAMPLE_BUILD", "1")}


def plain_function(claim, operands):
    return Emulator().run(claim, operands)


class WrongOn(Emulated):
    """Far off on each of the `inputs` of the first operand."""

    def __init__(self, inputs):
        super().__init__()
        self.inputs = [int(word, 16) for word in inputs.split(",")]

    def run(self, claim, operands):
        results = super().run(claim, operands)
        for code in self.inputs:
            results[0][operands[0] == code] ^= 0x10
        return results

    def max_workers(self):
        return None


class Troubled(Emulated):
    """Has the named trouble with Sqrt, and none with anything else."""

    def __init__(self, trouble):
        super().__init__()
        self.trouble = trouble

    def start(self, claims, worker):
        if self.trouble in ("missing", "uncountable"):
            raise SetupError("install the driver")

    def max_workers(self):
        if self.trouble == "uncountable":
            self.start([], 0)
        return 1

    def close(self):
        if self.trouble == "raises_late":
            raise RuntimeError("the log shows ECC errors")
        if self.trouble == "dies_late":
            os._exit(3)

    def run(self, claim, operands):
        results = super().run(claim, operands)
        return getattr(self, self.trouble)(operands, results) if claim.interface == "Sqrt" else results

    def segfault(self, operands, results):
        ctypes.string_at(0)

    def hang(self, operands, results):
        time.sleep(600)

    def raises(self, operands, results):
        raise RuntimeError("the bus is on fire")

    def exits(self, operands, results):
        sys.exit(0)

    def skips(self, operands, results):
        pytest.skip("not today")

    def declines(self, operands, results):
        raise UnsupportedError("no square roots here")

    def short(self, operands, results):
        return [results[0][:-1]]

    def floats(self, operands, results):
        return [results[0].view(np.float16)]

    def scribbles(self, operands, results):
        ctypes.memset(operands[0].ctypes.data, 0, operands[0].nbytes)
        return [np.zeros_like(results[0])]

    def terminates(self, operands, results):
        os.kill(os.getppid(), signal.SIGTERM)
        time.sleep(60)
        return results


class StuckLane(Emulated):
    """Bit 0 of lane 4 is always clear, which is right for every input that a sweep of Neg brings there."""

    def run(self, claim, operands):
        results = super().run(claim, operands)
        results[0][4 :: claim.cases_per_register] &= ~np.uint32(1)
        return results


class GivesUp(Emulated):
    """Declines from the second part of a sweep."""

    def run(self, claim, operands):
        if operands[0].min() >= 0x08000000:
            raise UnsupportedError("the device is gone")
        return super().run(claim, operands)


class BreaksTheOracle(Emulated):
    """From Sqrt on, the fast path is wrong."""

    def run(self, claim, operands):
        from regulp.oracles.functions import FUNCTIONS
        from regulp.oracles.records import FastForm

        if claim.interface == "Sqrt":
            FUNCTIONS[claim.operation] = replace(FUNCTIONS[claim.operation], fast=FastForm(np.positive))
        return super().run(claim, operands)


class KillsTheRun(Emulated):
    """While SAMPLE_KILL is set, ends the whole run without warning on reaching that input."""

    def run(self, claim, operands):
        is_probe = len(operands[0]) <= 4096
        if not is_probe and operands[0][0] >= int(os.environ.get("SAMPLE_KILL", "100000000"), 16):
            time.sleep(0.3)
            os.kill(os.getppid(), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        results = super().run(claim, operands)
        results[0][operands[0] % 0x10000 == 0x1234] ^= 0x10
        return results


class TwoMinds(Emulated):
    """Rounds towards zero on overflow for positive inputs, and to infinity for negative ones."""

    def run(self, claim, operands):
        results = super().run(claim, operands)
        results[0][(operands[0] >= 0xC7800000) & (operands[0] < 0xFF800000)] = 0xFC00
        return results
