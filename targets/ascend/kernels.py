"""Writes the Ascend C kernel of a claim."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from regulp.formats import FLOAT, HALF, Format
from regulp.spec import Claim, Operation, load_spec
from regulp.spec.terms import INTERFACES
from regulp.targets.ascend import images, tiling
from regulp.targets.ascend.routes import CTRL_BITS, DuplicateForm, routes
from regulp.targets.protocol import UnsupportedError

_FOLDER = Path(__file__).parent
TEMPLATES = _FOLDER / "templates"

_WITH_PRECISION_MODE = {"Sqrt", "Div"}
_WITH_ALGORITHM = {"Exp", "Ln", "Log", "Log2", "Log10", *_WITH_PRECISION_MODE}
_PRECISE_ALGORITHMS = re.compile("PRECISION_0ULP_.*|FAST_INVERSE|DIFF_COMPENSATION")


@dataclass(frozen=True)
class Kernel:
    name: str
    """The claim's id, or `copy`."""
    launcher: str
    """The C function that starts it."""
    text: str
    """The kernel's source, which needs the prelude before it."""
    rejection_expected: bool = False
    """The vendor's table lists this instruction and its headers refuse it."""
    is_own: bool = False
    """It holds the user's source, whose names could clash with those of another kernel."""


def kernel_for(claim: Claim) -> Kernel:
    if claim.operation is Operation.CAST and _cast_setting(claim) not in _cast_matrix():
        # The headers would accept it, and emit no instruction or another rounding.
        raise UnsupportedError(f"the 950 has no Cast {claim.dtype} with this rounding and saturation")
    if not (claim.kernel or INTERFACES[claim.interface].is_instruction):
        advice = "name your own with --kernel FILE:FUNCTION, or with `kernel` in the spec entry"
        raise UnsupportedError(f"{claim.interface} is no Reg instruction; {advice}")
    if claim.algorithm and claim.interface not in _WITH_ALGORITHM:
        raise UnsupportedError(f"{claim.interface} takes no algorithm, so {claim.algorithm} cannot be chosen")
    # The digest keeps ids apart that differ only in punctuation.
    symbol = f"{re.sub('[^A-Za-z0-9]+', '_', claim.id)}_{digest(claim.id)[:6]}"
    text = _render(
        "kernel.asc.j2",
        claim=claim,
        symbol=symbol,
        # As a quoted literal, no line end or backslash in a spec's text can leave the comment.
        origin=repr(claim.origin),
        routes=routes(claim),
        source_type=_type_name(claim, claim.source),
        destination_type=_type_name(claim, claim.destination),
        component_type=_element_name(claim.source),
        planes=[field.name for field in images.register_operands(claim)],
        result_bytes=images.result_bytes(claim),
        mode=next(
            mode.upper()
            for mode, does in INTERFACES[claim.interface].operations.items()
            if does is claim.operation
        ),
        specific_mode=_specific_mode(claim),
    )
    if claim.kernel:
        text = f'{claim.kernel.source}\n#line 1 "regulp\'s kernel for {claim.id}"\n{text}'
        return Kernel(claim.id, f"launch_{symbol}", text, is_own=True)
    return Kernel(claim.id, f"launch_{symbol}", text, claim.interface == "Muls" and claim.source.bits == 8)


def copy_kernel() -> Kernel:
    return Kernel("copy", "launch_copy_registers", _render("copy.asc.j2", symbol="copy_registers"))


def source_file(kernels: Iterable[Kernel]) -> str:
    return "\n".join([_prelude(TEMPLATES), *(kernel.text for kernel in kernels)])


def generator_digest() -> str:
    """Return a digest of all the code and templates that decide what a kernel does with its inputs."""
    code = [_FOLDER / name for name in ("kernels.py", "routes.py", "images.py", "tiling.py")]
    return digest(*(file.read_text(encoding="utf-8") for file in [*code, *sorted(TEMPLATES.glob("*.j2"))]))


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:24]


def _element_name(element: Format) -> str:
    return element.name if element in (HALF, FLOAT) else f"{element.name}_t"


def _type_name(claim: Claim, element: Format) -> str:
    return claim.dtype if claim.is_complex else _element_name(element)


def _specific_mode(claim: Claim) -> list[str]:
    """List the fields of the struct that selects the algorithm, which follow the merge mode."""
    half_log = claim.operation in (Operation.LOG2, Operation.LOG10) and claim.source is HALF
    # Half Log2 and Log10 refuse a struct that names their default algorithm.
    if not claim.algorithm or (half_log and claim.algorithm in ("INTRINSIC", "PRECISION_1ULP_FTZ_TRUE")):
        return []
    enumerator = f"AscendC::{claim.interface}Algo::{claim.algorithm}"
    if claim.interface not in _WITH_PRECISION_MODE:
        return [enumerator]
    return ["true" if _PRECISE_ALGORITHMS.fullmatch(claim.algorithm) else "false", enumerator]


def _cast_setting(claim: Claim) -> tuple[object, ...]:
    return claim.dtype, claim.rounding, claim.saturating, claim.selects_saturation, claim.keeps_nan


@cache
def _cast_matrix() -> frozenset[tuple[object, ...]]:
    return frozenset(_cast_setting(c) for c in load_spec().claims.values() if c.operation is Operation.CAST)


@cache
def _prelude(templates: Path) -> str:
    return _environment(templates).get_template("prelude.asc.j2").render()


def _render(template: str, **values: object) -> str:
    return _environment(TEMPLATES).get_template(template).render(values)


@cache
def _environment(templates: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(templates),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(images=images, tiling=tiling, CTRL_BITS=CTRL_BITS, DuplicateForm=DuplicateForm)
    return environment
