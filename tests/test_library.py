"""`regulp.measure`, `regulp.assert_ulp` and `regulp.directed_inputs`."""

import math
import subprocess
import sys

import ml_dtypes
import mpmath
import numpy as np
import pytest

import regulp
from regulp.targets.array_library import is_flushing
from regulp.targets.numpy_target import NumpyTarget

X = np.linspace(-3, 3, 24, dtype=np.float32).reshape(2, 3, 4)


@np.errstate(all="ignore")
def tanh(x):
    return np.tanh(x.astype(np.float64)).astype(x.dtype)


def moved(values, index, steps):
    values = values.copy()
    values.view(f"i{values.itemsize}")[index] += steps
    return values


def test_importing_regulp_loads_nothing_and_changes_nothing():
    script = """if True:
        import gc, os, sys, typing, warnings
        def state(): return dict(os.environ), gc.get_threshold(), list(sys.path), list(warnings.filters)
        before, modules = state(), set(sys.modules)
        import regulp
        assert set(sys.modules) - modules == {"regulp"}
        import mpmath, numba, numpy as np
        before, errors = state(), np.geterr()
        regulp.assert_ulp(np.float32([4]), lambda x: x * x, np.float32([2]))
        assert (state()[:3], np.geterr(), mpmath.mp.prec) == (before[:3], errors, 53)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_a_result_is_held_to_its_bound_in_its_own_format(dtype):
    x = X.astype(dtype)
    got = moved(tanh(x), (1, 2, 0), 2)
    regulp.assert_ulp(tanh(x), "tanh", x, ulp=0)
    regulp.assert_ulp(got, "Tanh", x, ulp=2)
    regulp.assert_ulp(got, "tanh", x, real_ulp=2.5)
    for bound in ({}, {"real_ulp": 1.4}):
        with pytest.raises(AssertionError, match=r"(?s)1 of 24 results failed.*at \[1, 2, 0\]"):
            regulp.assert_ulp(got, "tanh", x, **bound)
    measured = regulp.measure(got, "tanh", x)
    worst = measured.worst[0]
    assert (measured.count, measured.max_steps, measured.histogram) == (24, 2, {"0": 23, "2": 1})
    assert 1.5 <= measured.max_error == worst.error <= 2.5
    assert (worst.operands, worst.got, worst.want) == ((x[1, 2, 0],), got[1, 2, 0], tanh(x)[1, 2, 0])


def test_a_failure_shows_values_and_bits():
    with pytest.raises(AssertionError) as failure:
        regulp.assert_ulp(np.float16([1, 2.004]), "sqrt", np.float16([1, 4]))
    assert str(failure.value).splitlines() == [
        "sqrt in half (1 ulp, subnormals kept): 1 of 2 results failed",
        "kinds: over the bound 1",
        "at [1]: over the bound, 2 steps, real error 2 ulp",
        "  src   4400  4",
        "  got   4002  2.00390625",
        "  want  4000  2",
    ]


@pytest.mark.parametrize(
    "arranged",
    [np.asfortranarray, lambda a: a[..., ::-2], lambda a: a.astype(">f4"), lambda a: a[1, 2, 3]],
    ids=["column order", "strided", "big-endian", "scalar"],
)
def test_any_layout_in_memory_is_read_element_by_element(arranged):
    got = arranged(moved(tanh(X), (1, 2, 3), 5))
    measured = regulp.measure(got, "tanh", np.array(arranged(X), np.float32, order="C"))
    assert (measured.max_steps, measured.worst[0].operands) == (5, (3,))
    assert got[measured.worst[0].index] == measured.worst[0].got


def test_one_bad_element_is_found_wherever_it_lies_in_a_large_array():
    x = np.random.default_rng(1).standard_normal(700_001, np.float32)
    right = tanh(x)
    for index in (0, 16_384, 300_000, 700_000):
        measured = regulp.measure(moved(right, index, 2), "tanh", x)
        assert (measured.worst[0].index, sum(measured.histogram.values())) == ((index,), len(x))


@pytest.mark.parametrize(("x", "got"), [(1, np.nan), (np.nan, 1)])
def test_a_wrong_nan_is_not_hidden_from_the_maxima(x, got):
    measured = regulp.measure(np.float32([0, got]), "tanh", np.float32([0, x]))
    assert measured.max_steps == measured.max_error == measured.worst[0].steps == math.inf


def test_the_sign_of_zero_and_the_choice_of_flushing_are_judged():
    tiny, zero = np.float16([1e-6]), np.float16([0])
    assert regulp.measure(zero, "tanh", -zero).wrong == 1
    assert regulp.measure(zero, "tanh", np.float16([20]), flush=True).max_error > 1000
    regulp.assert_ulp(zero, "tanh", tiny, flush=True)
    for got, flush in ((zero, False), (tiny, True)):
        with pytest.raises(AssertionError, match="subnormal"):
            regulp.assert_ulp(got, "tanh", tiny, flush=flush)


def test_the_callers_flush_mode_changes_no_result_and_is_left_as_it_was():
    tiny = np.uint32([5]).view(np.float32)
    with NumpyTarget().flush_mode():
        before = is_flushing()
        assert regulp.measure(np.float32([0]), "tanh", tiny).max_steps == 5
        assert is_flushing() == before


def test_torch_tensors_are_read_without_conversion():
    torch = pytest.importorskip("torch")
    for dtype in (torch.float16, torch.bfloat16, torch.float32):
        x = torch.tensor(X).to(dtype).requires_grad_().permute(2, 0, 1)
        regulp.assert_ulp(x.double().tanh().to(dtype), "tanh", x, ulp=0)
        assert regulp.measure(x, "tanh", x).max_steps > 100
        assert regulp.directed_inputs("tanh", dtype).itemsize == dtype.itemsize
    with pytest.raises(ValueError, match="got is float64"):
        regulp.measure(x.double(), "tanh", x)


def test_a_reference_in_mpmath_is_evaluated_until_its_cancellation_is_harmless():
    x = np.float32([1e-45, -1e-30, 0.5, -0.0, np.nan])
    regulp.assert_ulp(tanh(x), mpmath.tanh, x, ulp=0)
    # At 1e-45 this cancels 600 bits, so it is exactly zero at the first precision.
    fourth_term = np.float32([1 / 24])
    regulp.assert_ulp(fourth_term, lambda x: (mpmath.cos(x) - 1 + x * x / 2) / x**4, x[:1], ulp=0)
    with pytest.raises(AssertionError, match="1 of 1"):
        regulp.assert_ulp(np.float32([5.00001]), mpmath.hypot, np.float32([3]), np.float32([4]))


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((tanh(X), "tanh", X.astype("f8")), {}, "operand 1 is float64"),
        ((tanh(X), "tanh", X.astype("f2")), {}, "operand 1 is half, but got is float"),
        ((X.astype("i4"), "tanh", X), {}, "got is int32"),
        ((tanh(X), "tanh", X[0]), {}, r"shape \(3, 4\), but got has \(2, 3, 4\)"),
        ((X, "add", X, 1.0), {}, "operand 2 must be a plain NumPy array or a torch tensor, not float"),
        ((np.ma.array(X), "tanh", X), {}, "not MaskedArray"),
        ((X[:0], "tanh", X[:0]), {}, "empty"),
        ((X, "tahn", X), {}, "did you mean tanh"),
        ((X, "add", X), {}, "takes 2 operands, not 1"),
        ((X, X), {}, "a function's name"),
        ((X, "tanh", X), {"ulp": 3.5}, "real_ulp bounds the error in fractions"),
        ((X, "tanh", X), {"ulp": "none"}, "a whole number of steps"),
        ((X, "tanh", X), {"ulp": -1}, "greater than or equal to 0"),
        ((X, "tanh", X), {"ulp": 1, "real_ulp": 1}, "not both"),
        ((X, math.tanh, X), {}, "returned the float .* at -3; write it in mpmath"),
        ((X, lambda x: 1 / (x + 3), X), {}, r"raised ZeroDivisionError\(\) at -3"),
        ((X, lambda x: x + mpmath.mp.prec, X), {}, "still changes at 3,200 bits"),
    ],
)
def test_what_cannot_be_judged_is_an_error_and_not_a_failure(arguments, keywords, message):
    with pytest.raises(ValueError, match=message):
        regulp.assert_ulp(*arguments, **keywords)


def test_directed_inputs_find_what_ordinary_ones_miss():
    @np.errstate(all="ignore")
    def naive_tanh(x):
        e = np.exp(2 * x.astype(np.float64))
        return ((e - 1) / (e + 1)).astype(np.float32)

    regulp.assert_ulp(naive_tanh(X), "tanh", X)
    x = regulp.directed_inputs("tanh", np.float32)
    regulp.assert_ulp(tanh(x), "tanh", x)
    with pytest.raises(AssertionError, match=r"over the bound.*subnormal input.*special value"):
        regulp.assert_ulp(naive_tanh(x), "tanh", x)
    assert len(np.unique(regulp.directed_inputs("gelu", "half").view(np.uint16))) == 1 << 16
    assert len(regulp.directed_inputs("div", ml_dtypes.bfloat16)) == 2


def test_a_result_further_off_than_steps_are_counted_is_still_measured():
    measured = regulp.measure(np.float32([1]), "exp", np.float32([1000]))
    assert (measured.max_steps, measured.wrong) == (2**31 - 2, 0)
