# The Reg calls that a claim may name.
#   operation  The function that it computes, by the name of its record in oracles/functions.py.
#              An interface with modes has an operation for each.
#   operands   In vector-file order, so a multiply-add is a * b + c. `scalar` is one value for a register.
#   types      What regulp can judge it on: floats (the default; half, float and bfloat16), integers
#              (8 and 16 bits) and complex. Cast and Duplicate take every format.
#   span_bits  Reductions: how much of the register goes into one result. Without it, two lanes do.
#   is_instruction  false for a function that has no Reg call.
Exp: {operation: exp, operands: [src]}
Sqrt: {operation: sqrt, operands: [src]}
Ln: {operation: ln, operands: [src]}
Log: {operation: ln, operands: [src]}
Log2: {operation: log2, operands: [src]}
Log10: {operation: log10, operands: [src]}
Neg: {operation: neg, operands: [src], types: [floats, integers]}
Abs: {operation: abs, operands: [src], types: [floats, integers]}
Cast: {operation: cast, operands: [src]}
Add: {operation: add, operands: [src0, src1], types: [floats, integers, complex]}
Sub: {operation: sub, operands: [src0, src1], types: [floats, integers, complex]}
Mul: {operation: mul, operands: [src0, src1], types: [floats, integers]}
Div: {operation: div, operands: [src0, src1], types: [floats, complex]}
Max: {operation: max, operands: [src0, src1], types: [floats, integers]}
Min: {operation: min, operands: [src0, src1], types: [floats, integers]}
AbsSub: {operation: abs_sub, operands: [src0, src1]}
ExpSub: {operation: exp_sub, operands: [src0, src1]}
Compare: {operation: &tests {eq: eq, ne: ne, lt: lt, le: le, gt: gt, ge: ge}, operands: [src0, src1], types: [floats, integers]}
Adds: {operation: add, operands: [src, scalar], types: [floats, integers, complex]}
Muls: {operation: mul, operands: [src, scalar], types: [floats, integers]}
Maxs: {operation: max, operands: [src, scalar], types: [floats, integers]}
Mins: {operation: min, operands: [src, scalar], types: [floats, integers]}
MulsCast: {operation: mul_cast, operands: [src, scalar]}
Compares: {operation: *tests, operands: [src, scalar], types: [floats, integers]}
Axpy: {operation: fma, operands: [src, scalar, dst]}
MulAddDst: {operation: fma, operands: [src0, src1, dst]}
MulDstAdd: {operation: fma, operands: [dst, src0, src1]}
Duplicate: {operation: duplicate, operands: [scalar]}
Reduce: {operation: &folds {sum: reduce_sum, max: reduce_max, min: reduce_min}, operands: [src], span_bits: 2048}
ReduceDataBlock: {operation: *folds, operands: [src], span_bits: 256}
PairReduceElem: {operation: {sum: reduce_sum}, operands: [src]}
Relu: {operation: relu, operands: [src]}
Truncate: {operation: {rint: rint, round: round, floor: floor, ceil: ceil, trunc: trunc}, operands: [src]}

# Functions that operators build from several instructions. On a chip, a claim names the kernel for one.
Reciprocal: {operation: reciprocal, operands: [src], is_instruction: false}
Rsqrt: {operation: rsqrt, operands: [src], is_instruction: false}
Exp2: {operation: exp2, operands: [src], is_instruction: false}
Expm1: {operation: expm1, operands: [src], is_instruction: false}
Log1p: {operation: log1p, operands: [src], is_instruction: false}
Tanh: {operation: tanh, operands: [src], is_instruction: false}
Sigmoid: {operation: sigmoid, operands: [src], is_instruction: false}
Erf: {operation: erf, operands: [src], is_instruction: false}
Gelu: {operation: gelu, operands: [src], is_instruction: false}
Silu: {operation: silu, operands: [src], is_instruction: false}
Sin: {operation: sin, operands: [src], is_instruction: false}
Cos: {operation: cos, operands: [src], is_instruction: false}
