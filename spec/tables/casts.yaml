# Every Cast pair. The second table names the narrow types; Cast.md gives the pairs and their modes.
# A pair's `.masked` claim takes its first rounding and saturation.
format_version: 1
claims:
  - interface: Cast
    column: hardware
    cell: "fp4x2_e2m1_t: Cast"
    dtypes: [bfloat16-fp4x2_e2m1]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: always
    masked: true

  - interface: Cast
    column: hardware
    cell: "fp4x2_e2m1_t: Cast"
    dtypes: [fp4x2_e2m1-bfloat16]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    cell: "fp4x2_e1m2_t: Cast"
    dtypes: [bfloat16-fp4x2_e1m2]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: always
    masked: true

  - interface: Cast
    column: hardware
    cell: "fp4x2_e1m2_t: Cast"
    dtypes: [fp4x2_e1m2-bfloat16]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    cell: "fp8_e5m2_t: Cast"
    dtypes: [float-fp8_e5m2]
    page: Cast.md
    ulp: 0
    rounding: [rint]
    saturation: [nosat, sat, sat.keepnan]
    masked: true

  - interface: Cast
    column: hardware
    cell: "fp8_e5m2_t: Cast"
    dtypes: [fp8_e5m2-float]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    cell: "fp8_e4m3fn_t: Cast"
    dtypes: [float-fp8_e4m3fn]
    page: Cast.md
    ulp: 0
    rounding: [rint]
    saturation: [nosat, sat, sat.keepnan]
    masked: true

  - interface: Cast
    column: hardware
    cell: "fp8_e4m3fn_t: Cast"
    dtypes: [fp8_e4m3fn-float]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: software
    cell: "fp8_e8m0_t: Cast"
    dtypes: [bfloat16-fp8_e8m0, fp8_e8m0-bfloat16]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    cell: "hifloat8_t: Cast"
    dtypes: [float-hifloat8, half-hifloat8]
    page: Cast.md
    ulp: 0
    rounding: [round]
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    cell: "hifloat8_t: Cast"
    dtypes: [float-hifloat8]
    page: Cast.md
    ulp: 0
    rounding: [hybrid]
    saturation: [nosat]
    readings: [[exact-moves-up, exact-stays], [top-gap-by-rule, top-gap-overflows]]

  - interface: Cast
    column: hardware
    cell: "hifloat8_t: Cast"
    dtypes: [float-hifloat8]
    page: Cast.md
    ulp: 0
    rounding: [hybrid]
    saturation: [sat]
    readings: [[exact-moves-up, exact-stays]]

  - interface: Cast
    column: hardware
    cell: "hifloat8_t: Cast"
    dtypes: [half-hifloat8]
    page: Cast.md
    ulp: 0
    rounding: [hybrid]
    saturation: [nosat]
    readings: [[top-gap-by-rule, top-gap-overflows]]

  - interface: Cast
    column: hardware
    cell: "hifloat8_t: Cast"
    dtypes: [half-hifloat8]
    page: Cast.md
    ulp: 0
    rounding: [hybrid]
    saturation: [sat]

  - interface: Cast
    column: hardware
    cell: "hifloat8_t: Cast"
    dtypes: [hifloat8-half, hifloat8-float]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    cell: "int4x2_t: Cast"
    dtypes: [half-int4x2]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    cell: "int4x2_t: Cast"
    dtypes: [int16-int4x2]
    page: Cast.md
    ulp: 0
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    cell: "int4x2_t: Cast"
    dtypes: [int4x2-half, int4x2-bfloat16, int4x2-int16]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    cell: "int8_t: Cast"
    dtypes: [half-int8]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    cell: "int8_t: Cast"
    dtypes: [int8-half, int8-int16, int8-int32]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    cell: "uint8_t: Cast"
    dtypes: [half-uint8]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    cell: "uint8_t: Cast"
    dtypes: [int16-uint8, uint16-uint8, int32-uint8, uint32-uint8]
    page: Cast.md
    ulp: 0
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    cell: "uint8_t: Cast"
    dtypes: [uint8-half, uint8-uint16, uint8-uint32]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [float-half, bfloat16-half]
    page: Cast.md
    ulp: 0
    rounding: [rint, round]
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [float-half]
    page: Cast.md
    ulp: 0
    rounding: [floor, ceil, trunc, odd]
    saturation: [nosat]
    readings: [[overflow-by-mode, overflow-to-infinity]]

  - interface: Cast
    column: hardware
    dtypes: [float-half]
    page: Cast.md
    ulp: 0
    rounding: [floor, ceil, trunc, odd]
    saturation: [sat]

  - interface: Cast
    column: hardware
    dtypes: [bfloat16-half]
    page: Cast.md
    ulp: 0
    rounding: [floor, ceil, trunc]
    saturation: [nosat]
    readings: [[overflow-by-mode, overflow-to-infinity]]

  - interface: Cast
    column: hardware
    dtypes: [bfloat16-half]
    page: Cast.md
    ulp: 0
    rounding: [floor, ceil, trunc]
    saturation: [sat]

  - interface: Cast
    column: hardware
    dtypes: [float-bfloat16]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [half-bfloat16]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [half-float, bfloat16-float]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [half-int16]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: [nosat]
    readings: [[overflow-wraps, overflow-clamps]]
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [half-int16]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: [sat]

  - interface: Cast
    column: hardware
    dtypes: [bfloat16-int32, float-int16, float-int32, float-int64]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    saturation: [nosat, sat]
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [half-int32, int16-half, int32-float, int64-float]
    page: Cast.md
    ulp: 0
    rounding: [rint, round, floor, ceil, trunc]
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [int16-float, int16-int32, uint16-uint32, int32-int64]
    page: Cast.md
    ulp: 0
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [int16-uint32]
    page: Cast.md
    ulp: 0
    saturation: always
    masked: true

  - interface: Cast
    column: hardware
    dtypes: [int32-int16, int32-uint16, uint32-int16, uint32-uint16, int64-int32]
    page: Cast.md
    ulp: 0
    saturation: [nosat, sat]
    masked: true
