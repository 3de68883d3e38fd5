# The vendor's first table (Reg矢量计算接口精度标准汇总), row by row: the hardware column, then the
# software column, one entry for each bullet. Where a cell names no dtype, the interface's page does.
format_version: 1
claims:
  - interface: Exp
    column: hardware
    cell: "1ulp, not support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 1
    subnormals: flushed
    algorithm: PRECISION_1ULP_FTZ_TRUE
    saturating: [half]
    masked: true

  - interface: Exp
    column: software
    cell: "1ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: sw-1ulp
    ulp: 1
    subnormals: kept
    algorithm: PRECISION_1ULP_FTZ_FALSE
    saturating: [half]

  - interface: Sqrt
    column: hardware
    cell: "1ulp, not support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 1
    subnormals: flushed
    algorithm: PRECISION_1ULP_FTZ_TRUE
    saturating: [half]
    masked: true

  - interface: Sqrt
    column: software
    cell: "float: 0ulp"
    dtypes: [float]
    variant: sw-0ulp
    ulp: 0
    subnormals: kept
    algorithm: PRECISION_0ULP_FTZ_FALSE

  - interface: Sqrt
    column: software
    cell: "half/float: 1ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: sw-1ulp
    ulp: 1
    subnormals: kept
    algorithm: PRECISION_1ULP_FTZ_FALSE
    saturating: [half]

  - interface: Add
    column: hardware
    cell: "half/float: 0ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: Add
    column: hardware
    cell: "bfloat16_t: Add(x, y) = rint_to_bf16(Add(cast_to_f32(x), cast_to_f32(y)))"
    dtypes: [bfloat16]
    variant: hw
    ulp: 0
    subnormals: kept
    masked: true

  - interface: Add
    column: software
    cell: "0ulp, support denormalized numbers"
    dtypes: [complex32, complex64]
    variant: sw-0ulp
    ulp: 0
    subnormals: kept
    masked: true

  - interface: Sub
    column: hardware
    cell: "Sub(x, y) = Add(x, Neg(y))"
    dtypes: [half, float, bfloat16]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: Sub
    column: software
    cell: "0ulp, support denormalized numbers"
    dtypes: [complex32, complex64]
    variant: sw-0ulp
    ulp: 0
    subnormals: kept
    masked: true

  - interface: Adds
    column: hardware
    cell: "half/float: 0ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: Adds
    column: hardware
    cell: "bfloat16_t: Add(x, y) = rint_to_bf16(Add(cast_to_f32(x), cast_to_f32(y)))"
    dtypes: [bfloat16]
    variant: hw
    ulp: 0
    subnormals: kept
    masked: true

  - interface: Adds
    column: software
    cell: "0ulp, support denormalized numbers"
    dtypes: [complex32, complex64]
    variant: sw-0ulp
    ulp: 0
    subnormals: kept
    masked: true

  - interface: Div
    column: hardware
    cell: "1ulp, not support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 1
    subnormals: flushed
    algorithm: PRECISION_1ULP_FTZ_TRUE
    readings: [[flush-keeps-sign, flush-to-plus-zero]]
    saturating: [half]
    masked: true

  - interface: Div
    column: software
    cell: "complex64: 0ulp, not support denormalized numbers"
    dtypes: [complex64]
    variant: sw-0ulp-ftz
    ulp: 0
    subnormals: flushed
    algorithm: PRECISION_0ULP_FTZ_TRUE
    masked: true
    note: Zero divisors and non-finite operands are left out, as the vendor promises nothing for them.

  - interface: Div
    column: software
    cell: "float: 0ulp, support denormalized numbers"
    dtypes: [float]
    variant: sw-0ulp
    ulp: 0
    subnormals: kept
    algorithm: PRECISION_0ULP_FTZ_FALSE

  - interface: Div
    column: software
    cell: "half/float: 1ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: sw-1ulp
    ulp: 1
    subnormals: kept
    algorithm: PRECISION_1ULP_FTZ_FALSE
    saturating: [half]

  - interface: Div
    column: software
    dtypes: [float]
    page: Div.md
    variant: sw-0ulp-ftz
    ulp: 0
    subnormals: flushed
    algorithm: PRECISION_0ULP_FTZ_TRUE
    readings: [[flush-keeps-sign, flush-to-plus-zero]]

  - interface: Neg
    column: hardware
    cell: "符号位取反"
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: kept
    readings: [[nan-sign-flips, nan-sign-free]]
    saturating: [half]
    masked: true

  - interface: [Ln, Log]
    column: hardware
    cell: "1ulp, not support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 1
    subnormals: flushed
    algorithm: PRECISION_1ULP_FTZ_TRUE
    saturating: [half]
    masked: true

  - interface: [Ln, Log]
    column: software
    cell: "1ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: sw-1ulp
    ulp: 1
    subnormals: kept
    algorithm: PRECISION_1ULP_FTZ_FALSE
    saturating: [half]

  - interface: [Log2, Log10]
    column: software
    cell: "1ulp, not support denormalized numbers"
    dtypes: [half]
    variant: sw-1ulp-ftz
    ulp: 1
    subnormals: flushed
    algorithm: PRECISION_1ULP_FTZ_TRUE
    readings: [[inputs-flushed, inputs-kept]]
    saturating: [half]
    masked: true

  - interface: [Log2, Log10]
    column: software
    cell: "1ulp, not support denormalized numbers"
    dtypes: [float]
    variant: sw-1ulp-ftz
    ulp: 1
    subnormals: flushed
    algorithm: PRECISION_1ULP_FTZ_TRUE
    masked: true

  - interface: [Log2, Log10]
    column: software
    cell: "1ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: sw-1ulp
    ulp: 1
    subnormals: kept
    algorithm: PRECISION_1ULP_FTZ_FALSE
    saturating: [half]

  - interface: Mul
    column: hardware
    cell: "half/float: 0ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: Mul
    column: hardware
    cell: "bfloat16_t: Mul(x, y) = rint_to_bf16(Mul(cast_to_f32(x), cast_to_f32(y)))"
    dtypes: [bfloat16]
    variant: hw
    ulp: 0
    subnormals: kept
    masked: true

  - interface: Muls
    column: hardware
    cell: "half/float: 0ulp, support denormalized numbers"
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: AbsSub
    column: hardware
    cell: "指令串行，AbsSub(x) = Abs(Sub(x))"
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: ExpSub
    column: hardware
    cell: "输入half，输出float： ExpSub(x, y) = Exp(Sub(cast_to_f32(x), cast_to_f32(y)))"
    dtypes: [half-float]
    variant: hw
    ulp: 1
    subnormals: flushed
    masked: true

  - interface: ExpSub
    column: hardware
    cell: "输入float，输出float： ExpSub(x, y) = Exp(Sub(x, y))"
    dtypes: [float]
    variant: hw
    ulp: 1
    subnormals: flushed
    masked: true

  - interface: Axpy
    column: hardware
    cell: "结果等效于：乘累加采用高精度计算, 同比Fma(x, y, z)"
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: MulDstAdd
    column: hardware
    cell: "结果等效于：乘累加采用高精度计算，同比Fma(x, y, z)"
    dtypes: [half, float, bfloat16]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: MulAddDst
    column: hardware
    cell: "结果等效于：乘累加采用高精度计算，同比Fma(x, y, z)"
    dtypes: [half, float, bfloat16]
    variant: hw
    ulp: 0
    subnormals: kept
    saturating: [half]
    masked: true

  - interface: MulsCast
    column: hardware
    cell: "MulsCast(x, y) = cast_to_f16<roundingmode>(x * y)"
    dtypes: [float-half]
    variant: hw
    ulp: 0
    subnormals: kept
    readings: [[product-rounded, product-exact], [ties-away, ties-even]]
    saturating: [float-half]
    masked: true

  - interface: Reduce
    column: hardware
    cell: "half/float: 0ulp, 采用二叉树结构的成对累加策略"
    dtypes: [half, float]
    modes: [sum, max, min]
    ulp: 0
    subnormals: kept
    readings: [[inactive-add-zero, inactive-skipped]]
    saturating: [half]
    masked: true

  - interface: ReduceDataBlock
    column: hardware
    cell: "half/float: 0ulp, 采用二叉树结构的成对累加策略"
    dtypes: [half, float]
    modes: [sum, max, min]
    ulp: 0
    subnormals: kept
    readings: [[inactive-add-zero, inactive-skipped]]
    saturating: [half]
    masked: true

  - interface: PairReduceElem
    column: hardware
    cell: "half/float: 0ulp"
    dtypes: [half, float]
    modes: [sum]
    ulp: 0
    subnormals: kept
    readings: [[inactive-add-zero, inactive-skipped]]
    saturating: [half]
    masked: true
