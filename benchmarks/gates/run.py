"""Measures what share of a floating-point unit's gate faults a set of inputs exposes, as a Markdown table.

Each unit is synthesised to and-inverter gates, and each node is stuck at 0 and at 1. "Faults" counts those
that some input is known to expose, and each further column says how many of them those inputs missed.
"Undecided" faults are not among them: no input here exposed one, and the solver ran out of budget.
"""

import argparse
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import platformdirs
from netlist import Netlist, synthesize
from proving import Proofs
from simulation import evaluate, missed

from regulp.formats import FORMATS, Bits
from regulp.spec import Claim, InputError, Operation, load_spec
from regulp.stimuli.profiles import DEFAULT_SEED, Profile
from regulp.stimuli.sampling import planned_cases
from regulp.targets.emulator import Emulator

DESIGNS = sorted((Path(__file__).parent / "designs").glob("*.v"))
_DTYPES = ("float", "half", "bfloat16")
_CASTS = ("float-half", "float-bfloat16", "half-bfloat16", "bfloat16-half")
UNITS = [f"{name}.{dtype}" for name in ("Add", "Mul", "MulAddDst", "Div", "Sqrt") for dtype in _DTYPES]
UNITS += [f"Cast.{pair}" for pair in _CASTS]
SCALAR_UNITS = [f"{name}.{dtype}" for name in ("Adds", "Muls", "Axpy") for dtype in _DTYPES]
_TESTFLOAT_TYPES = {"float": "f32", "half": "f16", "bfloat16": "bf16"}

Cases = tuple[Bits, ...]


def claim_for(unit: str) -> Claim:
    """Return a claim that the unit rounds correctly to nearest, also where the vendor's table has none."""
    interface, dtype = unit.split(".")
    source, destination = FORMATS[dtype.split("-")[0]], FORMATS[dtype.split("-")[-1]]
    template = load_spec().claim(
        "Cast.float-half.rint.nosat" if interface == "Cast" else f"{interface}.half.hw"
    )
    return replace(template, dtype=dtype, source=source, destination=destination, ulp=0, flushes=False)


def input_sets(claim: Claim, seed: int, testfloat: Path | None, levels: int) -> dict[str, Cases | None]:
    """Return the cases under each heading. TestFloat has none for some units."""
    smoke, standard = (planned_cases(claim, profile, seed) for profile in (Profile.SMOKE, Profile.STANDARD))
    generator, source = np.random.default_rng(seed), claim.source
    random = tuple(
        generator.integers(1 << source.bits, size=len(codes), dtype=source.storage) for codes in standard
    )
    sets: dict[str, Cases | None] = {"smoke": smoke, "standard": standard, "random": random}
    for level in range(1, levels + 1) if testfloat else ():
        sets[f"TestFloat {level}"] = _testfloat_cases(testfloat, claim, level)
    return sets


def _testfloat_cases(folder: Path, claim: Claim, level: int) -> Cases | None:
    source, result = (_TESTFLOAT_TYPES[format.name] for format in (claim.source, claim.destination))
    names = {Operation.FMA: "mulAdd", Operation.CAST: f"to_{result}"}
    function = f"{source}_{names.get(claim.operation, claim.operation.name.lower())}"
    # Level 2 of mulAdd has billions of cases.
    if ("bf16" in function and function != "f32_to_bf16") or (claim.operation is Operation.FMA and level > 1):
        return None
    command = [folder / "testfloat_gen", "-level", str(level), function]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    operand = claim.source.storage.newbyteorder(">")
    line = [
        ("operands", operand, (len(claim.operands),)),
        ("rest", np.uint8, claim.destination.bits // 8 + 1),
    ]
    return tuple(np.frombuffer(bytes.fromhex(text), line)["operands"].T.astype(claim.source.storage))


def check_unit(design: Path, netlist: Netlist, claim: Claim, cases: Cases) -> None:
    """Refuse a unit that is wrong without a fault, as its figures would mean nothing."""
    (right,), result = Emulator().run(claim, cases), claim.destination
    right = np.where(np.isnan(result.decode(right)), (1 << result.bits) - 1, right)
    if len(wrong := np.flatnonzero(evaluate(netlist, cases) != right)):
        operands = " ".join(claim.source.hex(codes[wrong[0]]) for codes in cases)
        raise InputError(f"{design}: the unit for {claim.interface}.{claim.dtype} is wrong on {operands}")


def measure(netlist: Netlist, sets: dict[str, Cases | None], cache: Path, conflicts: int) -> list[str]:
    """Return the counts of exposable and undecided faults, and then of those that each set misses."""
    proofs = Proofs.load(netlist, cache)
    faults = np.setdiff1d(netlist.faults, proofs.redundant)
    misses = {"smoke": missed(netlist, sets["smoke"], faults)}
    # Standard holds the smoke cases.
    misses["standard"] = missed(netlist, sets["standard"], misses["smoke"])
    # Up to 16 bits it holds every input, so what it misses is redundant.
    if netlist.first_gate <= 17:
        proofs.redundant += misses["standard"].tolist()
    undecided = proofs.decide(netlist, misses["standard"], sets["smoke"], conflicts)
    proofs.store(netlist, cache)
    faults = np.setdiff1d(faults, proofs.redundant)
    misses |= {
        name: missed(netlist, cases, faults) for name, cases in sets.items() if cases and name not in misses
    }
    for each in misses.values():
        undecided = np.intersect1d(undecided, each)
    exposable = np.setdiff1d(faults, undecided)
    counts = [len(np.intersect1d(misses[name], exposable)) if name in misses else None for name in sets]
    cells = ("" if count is None else f"{count:,} ({count / len(exposable):.2%})" for count in counts)
    return [f"{len(exposable):,}", f"{len(undecided):,}", *cells]


def main() -> int:
    arguments = _parser().parse_args()
    try:
        if unknown := sorted(set(arguments.units) - {*UNITS, *SCALAR_UNITS}):
            raise InputError(f"there is no unit {unknown[0]}; choose from {', '.join(UNITS + SCALAR_UNITS)}")
        if not shutil.which("yosys"):
            raise InputError("yosys is not installed; on Debian: apt-get install yosys")
        arguments.cache.mkdir(parents=True, exist_ok=True)
        _print_table(arguments)
    except (InputError, OSError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 2
    return 0


def _print_table(arguments: argparse.Namespace) -> None:
    for index, unit in enumerate(arguments.units or UNITS):
        claim = claim_for(unit)
        sets = input_sets(claim, arguments.seed, arguments.testfloat, arguments.levels)
        if index == 0:
            print("|", " | ".join(["Unit", "Design", "Faults", "Undecided", *sets]), "|")
            print("|---|---|" + "--:|" * (2 + len(sets)))
        for design in arguments.design or DESIGNS:
            if netlist := synthesize(design, claim, arguments.cache):
                check_unit(design, netlist, claim, sets["standard"])
                cells = measure(netlist, sets, arguments.cache, arguments.conflicts)
                print("|", " | ".join([unit, design.stem, *cells]), "|", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("units", nargs="*", metavar="UNIT", help="such as Add.half or Cast.float-half; by default all")
    add(
        "--design",
        action="append",
        type=Path,
        metavar="FILE",
        help="Verilog with modules like those in designs/",
    )
    add("--seed", type=int, default=DEFAULT_SEED)
    add("--testfloat", type=Path, metavar="DIR", help="where testfloat_gen is")
    add("--levels", type=int, choices=(1, 2), default=1, help="the highest level of TestFloat")
    add("--conflicts", type=int, default=500, help="the solver's budget for each question")
    cache = platformdirs.user_cache_path("regulp") / "gates"
    add("--cache", type=Path, default=cache, metavar="DIR", help="for netlists, proofs and witnesses")
    return parser


if __name__ == "__main__":
    sys.exit(main())
