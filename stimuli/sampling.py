"""The cases of a claim that is not swept: listed, constructed and random ones, or a whole small domain."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from regulp.formats import Bits
from regulp.formats.jit import kernel
from regulp.spec import Claim, Operation
from regulp.stimuli import masks
from regulp.stimuli.catalog import recipe_for
from regulp.stimuli.domains import whole_domain
from regulp.stimuli.draws import Draw
from regulp.stimuli.profiles import SMOKE_CASES, SMOKE_REGISTERS, Profile
from regulp.stimuli.recipes import Recipe, constructed
from regulp.stimuli.shapes import Cases, Signature, joined

_MASKED_LANES = 1 << 15


def planned_cases(claim: Claim, profile: Profile, seed: int) -> tuple[Bits, ...]:
    """Return whole registers, as a fresh array for each operand. Only the arguments decide them."""
    signature, smoke = Signature.of(claim), profile is Profile.SMOKE
    cases = (
        _masked(signature, smoke, seed, claim.mask_group)
        if claim.masked
        else _unmasked(signature, smoke, seed)
    )
    return shaped(claim, tuple(operand.copy() for operand in cases))


def shaped(claim: Claim, operands: Cases) -> tuple[Bits, ...]:
    return tuple(
        codes.reshape(field.shape(-1)) for codes, field in zip(operands, claim.operands, strict=True)
    )


def _smoke_registers(signature: Signature) -> int:
    return min(SMOKE_REGISTERS, SMOKE_CASES // signature.cases_per_register)


# Claims that share a signature stand close together in the tables.
@lru_cache(maxsize=8)
def _unmasked(signature: Signature, smoke: bool, seed: int) -> Cases:
    if smoke:
        return _telling(signature, seed, _smoke_registers(signature))
    if signature.input_bits <= 16:
        return whole_domain(Draw.seeded(signature, seed))
    return joined([_unmasked(signature, True, seed), by_component(signature, (seed, "standard"), _standard)])


def _telling(signature: Signature, seed: int, registers: int) -> Cases:
    """Return the cases most likely to expose a fault that fit in so few registers."""
    if signature.input_bits <= 8 and not signature.has_scalar:
        (codes,) = whole_domain(Draw.seeded(signature, seed))
        return (np.resize(codes, registers * signature.lanes),)

    def build(draw: Draw, recipe: Recipe) -> Cases:
        listed = recipe.listed(draw, False)
        left = registers - listed[0].size // draw.signature.lanes
        return joined([listed, constructed(draw, recipe.families, left)])

    return by_component(signature, (seed, "smoke"), build)


def _standard(draw: Draw, recipe: Recipe) -> Cases:
    registers = recipe.standard_lanes // draw.signature.lanes
    directed = constructed(draw, recipe.families, registers - registers // 4)
    random = constructed(draw, dict.fromkeys(recipe.fillers, 1), registers // 4)
    return joined([recipe.listed(draw, True), directed, random])


def directed(registers: int, draw: Draw, recipe: Recipe) -> Cases:
    return constructed(draw, recipe.families, registers)


@lru_cache(maxsize=8)
def _masked(signature: Signature, smoke: bool, seed: int, group: int) -> Cases:
    """Return directed cases with every lane active, and some of them again under partial masks."""
    draw, lanes = Draw.seeded(signature, seed, "masks", smoke), signature.lanes
    if smoke:
        blocks = [masks.uniform_reductions(draw)] if signature.span > 1 else []
        registers = _smoke_registers(signature) - sum(block[-1].size for block in blocks) // lanes
        patterned = max(registers // 6, masks.LEAST_PATTERNS)
        cases = _telling(signature, seed, registers - patterned)
    else:
        blocks, patterned = (
            [_masked(signature, True, seed, group)],
            min(6 * lanes // group, _MASKED_LANES // lanes),
        )
        if signature.input_bits <= 16:
            cases = _unmasked(signature, False, seed)
        else:
            cases = by_component(signature, (seed, "masked"), partial(directed, _MASKED_LANES // lanes))
    active = masks.fully_active(cases, cases[0].size // (1 + signature.is_complex))
    return joined([*blocks, active, _under_patterns(draw, cases, patterned, group)])


def _under_patterns(draw: Draw, cases: Cases, registers: int, group: int) -> Cases:
    """Put ordinary values under partial masks, and then registers from all over the `cases`."""
    signature, key = draw.signature, (draw.stream.random_raw(),)
    # Their results differ most surely from an inactive lane's zero. A narrow source has no ordinary values.
    plain = (
        max(registers // 2, masks.LEAST_PATTERNS) if signature.source.bits > 8 or signature.arity > 1 else 0
    )
    by_register = [codes.reshape(-1, signature.lanes << signature.is_complex) for codes in cases]
    chosen = np.arange(registers - plain) * len(by_register[0]) // max(registers - plain, 1)
    blocks = [tuple(codes[::-1][chosen] for codes in by_register)]
    if plain:
        blocks.insert(
            0,
            by_component(
                signature, key, lambda part, recipe: constructed(part, {recipe.fillers[0]: 1}, plain)
            ),
        )
    return masks.under_masks(draw, joined(blocks), masks.mask_patterns(draw, registers, group))


def by_component(
    signature: Signature, key: tuple[object, ...], build: Callable[[Draw, Recipe], Cases]
) -> Cases:
    """Build flat operands. Sums of pairs and complex sums are built as real sums side by side."""

    def built(part: Signature, *name: object) -> Cases:
        return build(Draw.seeded(part, *key, *name), recipe_for(part))

    if signature.span == 2:
        return (_interleaved(*built(replace(signature, operation=Operation.ADD, arity=2, span=1))),)
    if not signature.is_complex:
        return built(signature)
    if signature.operation is Operation.DIV:
        a, b, c, d = built(signature)
        return _interleaved(a, b), _interleaved(c, d)
    real, imaginary = (built(replace(signature, is_complex=False), name) for name in ("real", "imaginary"))
    # Reversed, so that a special value in one component meets an ordinary one in the other.
    return tuple(_interleaved(one, other[::-1].copy()) for one, other in zip(real, imaginary, strict=True))


@kernel
def _interleaved(even: Bits, odd: Bits) -> Bits:
    both = np.empty(2 * len(even), even.dtype)
    for i in range(len(even)):
        both[2 * i], both[2 * i + 1] = even[i], odd[i]
    return both
