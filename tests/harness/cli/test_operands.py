"""The operands of `regulp explain`, typed as bit patterns or as values."""

import random

import numpy as np
import pytest
from commands import in_this_process

from regulp.harness.cli.operands import parse_operands
from regulp.spec import InputError, load_spec

SPEC = load_spec()
HALF, FLOAT, INT8 = "Exp.half.hw", "Exp.float.hw", "Neg.int8.hw"


def code_of(name, word):
    return parse_operands(SPEC.claim(name), [word])[0][0][0]


@pytest.mark.parametrize(
    ("name", "word", "code"),
    [
        (HALF, "15", 0x15),
        (HALF, "1e5", 0x1E5),
        (HALF, "0x3c00", 0x3C00),
        (HALF, "1.5", 0x3E00),
        (HALF, "-88", 0xD580),
        (HALF, "\u221288.0", 0xD580),
        (HALF, "-0.0", 0x8000),
        (HALF, "-Inf", 0xFC00),
        (HALF, "nan", 0x7E00),
        (HALF, "0x1.8p-3", 0x3200),
        (HALF, "-0X1P-24", 0x8001),
        (HALF, "0x1p-25", 0),
        (HALF, "1e-999999999", 0),
        (HALF, "65519.99", 0x7BFF),
        (HALF, "2049.0", 0x6800),
        (HALF, "2051.0", 0x6802),
        (HALF, "2049.00000000000000000000000000000000001", 0x6801),
        (FLOAT, "0.1", 0x3DCCCCCD),
        (INT8, "-128", 0x80),
        (INT8, "10.0", 10),
        ("Cast.hifloat8-float", "1.0", 0x08),
    ],
)
def test_a_value_is_rounded_once_and_bare_digits_stay_bits(name, word, code):
    assert code_of(name, word) == code


def test_doubles_round_as_the_processor_rounds_them():
    generator = random.Random(1)
    for _ in range(100):
        value = generator.uniform(-1, 1) * 2.0 ** generator.randint(-150, 127)
        assert code_of(FLOAT, value.hex()) == np.float32(value).view(np.uint32)


@pytest.mark.parametrize(
    ("name", "word", "message"),
    [
        (HALF, "65520.0", "cannot hold; its largest value is 65504"),
        (HALF, "1.0e999999999", "cannot hold"),
        (HALF, "13C00", "not 16 bits"),
        (HALF, "-3C00", "not a number such as"),
        (HALF, "-0x10", "not a number such as"),
        (HALF, "snan", "not a number such as"),
        (INT8, "1.5", "a whole number from -128 to 127"),
        (INT8, "-129", "a whole number"),
        ("Cast.fp8_e4m3fn-float", "inf", "cannot hold"),
    ],
)
def test_a_word_that_fits_neither_is_named(name, word, message):
    with pytest.raises(InputError, match=message):
        code_of(name, word)


def test_explain_shows_the_bits_that_a_value_became(monkeypatch, capsys):
    status, output = in_this_process(monkeypatch, capsys, "explain", "Add.half.hw", "-88.0", "0.1")
    assert status == 0
    assert "src0 -88.0 is the half D580\nsrc1 0.1 is the half 2E66, rounded to 0.0999755859\n" in output
