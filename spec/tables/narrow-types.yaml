# The vendor's second table, row by row, but for its Casts, which are in casts.yaml.
# 软仿 marks software emulation.
format_version: 1
claims:
  - interface: Duplicate
    column: software
    cell: "fp4x2_e2m1_t: Duplicate（软仿）"
    dtypes: [fp4x2_e2m1]
    variant: sw
    ulp: 0
    masked: true

  - interface: Duplicate
    column: software
    cell: "fp4x2_e1m2_t: Duplicate（软仿）"
    dtypes: [fp4x2_e1m2]
    variant: sw
    ulp: 0
    masked: true

  - interface: Duplicate
    column: software
    cell: "fp8_e5m2_t: Duplicate（软仿）"
    dtypes: [fp8_e5m2]
    variant: sw
    ulp: 0
    masked: true

  - interface: Duplicate
    column: software
    cell: "fp8_e4m3fn_t: Duplicate（软仿）"
    dtypes: [fp8_e4m3fn]
    variant: sw
    ulp: 0
    masked: true

  - interface: Duplicate
    column: software
    cell: "fp8_e8m0_t: Duplicate（软仿）"
    dtypes: [fp8_e8m0]
    variant: sw
    ulp: 0
    masked: true

  - interface: Duplicate
    column: software
    cell: "hifloat8_t: Duplicate（软仿）"
    dtypes: [hifloat8]
    variant: sw
    ulp: 0
    masked: true

  - interface: [Add, Sub, Abs, Neg, Adds, Muls]
    column: hardware
    cell: "int8_t: Add、Sub、Abs、Neg、Adds、Muls"
    dtypes: [int8]
    variant: hw
    ulp: 0
    saturating: [int8]
    masked: true

  - interface: [Max, Min, Maxs, Mins, Duplicate]
    column: hardware
    cell: "int8_t: Max、Min、Maxs、Mins、Duplicate"
    dtypes: [int8]
    variant: hw
    ulp: 0
    masked: true

  - interface: [Compare, Compares]
    column: hardware
    cell: "int8_t: Compare、Compares"
    dtypes: [int8]
    modes: [eq, ne, lt, le, gt, ge]
    ulp: 0
    masked: true

  - interface: [Add, Sub, Adds, Muls]
    column: hardware
    cell: "uint8_t: Add、Sub、Adds、Muls"
    dtypes: [uint8]
    variant: hw
    ulp: 0
    saturating: [uint8]
    masked: true

  - interface: [Max, Min, Maxs, Mins, Duplicate]
    column: hardware
    cell: "uint8_t: Max、Min、Maxs、Mins、Duplicate"
    dtypes: [uint8]
    variant: hw
    ulp: 0
    masked: true

  - interface: [Compare, Compares]
    column: hardware
    cell: "uint8_t: Compare、Compares"
    dtypes: [uint8]
    modes: [eq, ne, lt, le, gt, ge]
    ulp: 0
    masked: true
