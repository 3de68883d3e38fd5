# The known defects of the software routines in CANN 9.1.0's headers. Nothing applies this file by default:
# copy it, keep the entries that you accept, and pass it with --deviations.
#
# They were found by running the vendor's headers on a host, over correctly rounded base instructions. They are
# predictions, not device measurements. Where a wrong result depends on how the chip rounds, an entry names the
# inputs or the size of the error, and not a model.
format_version: 1
deviations:
  - claims: [Sqrt.half.sw-1ulp, Sqrt.half.sw-1ulp.sat, Ln.half.sw-1ulp, Ln.half.sw-1ulp.sat,
             Log.half.sw-1ulp, Log.half.sw-1ulp.sat]
    reason: &strict The routine's test for a subnormal is strict, so the largest subnormal is flushed to zero.
    magnitudes: {src: "03FF"}
  - claims: [Sqrt.float.sw-1ulp, Ln.float.sw-1ulp, Log.float.sw-1ulp, Log2.float.sw-1ulp, Log10.float.sw-1ulp]
    reason: *strict
    magnitudes: {src: "007FFFFF"}
  - claims: [Div.half.sw-1ulp, Div.half.sw-1ulp.sat]
    reason: *strict
    magnitudes: {src0: "03FF"}
  - claims: [Div.half.sw-1ulp, Div.half.sw-1ulp.sat]
    reason: *strict
    magnitudes: {src1: "03FF"}
  - claims: [Div.float.sw-1ulp, Div.float.sw-0ulp]
    reason: *strict
    magnitudes: {src0: "007FFFFF"}
  - claims: [Div.float.sw-1ulp, Div.float.sw-0ulp]
    reason: *strict
    magnitudes: {src1: "007FFFFF"}

  - claims: Log10.float
    reason: Log10 is a rounded Ln times a rounded constant, which can be 2 steps off.
    kinds: over_bound
    max_steps: 2

  - claims: Div.float.sw-0ulp
    reason: A subnormal quotient is rounded, scaled and rounded again.
    model: vendor-subnormal-quotient
  - claims: Div.float.sw-0ulp-ftz
    reason: The correction step can turn the smallest normal quotient into a subnormal.
    model: vendor-unflushed-quotient

  - claims: [Exp.half.sw-1ulp.sat, Ln.half.sw-1ulp.sat, Log.half.sw-1ulp.sat, Log2.half.sw-1ulp.sat,
             Log10.half.sw-1ulp.sat]
    reason: In saturating mode the routine goes on computing with the zero that replaced a NaN.
    model: vendor-saturation
  - claims: Div.half.sw-1ulp.sat
    reason: &hidden The routine finds infinity and NaN from Abs of each operand, and Abs saturates.
    magnitudes: {src0: "7C00:7FFF"}
  - claims: Div.half.sw-1ulp.sat
    reason: *hidden
    magnitudes: {src1: "7C00:7FFF"}
  - claims: Div.half.sw-1ulp.sat
    reason: On overflow the routine writes infinity as a bit pattern, which does not saturate.
    model: vendor-saturation

  - claims: Div.complex64
    reason: Complex division uses Smith's formula, which rounds at every step.
    model: smith-division
  - claims: Div.complex64.sw-0ulp-ftz.masked
    reason: The branch mask is negated under a full mask, so inactive lanes get a quotient instead of zero.
    inputs: {mask: "0"}

  - claims: [Cast.fp8_e8m0-bfloat16, Cast.fp8_e8m0-bfloat16.masked]
    reason: The code is copied into the exponent field, so 2^-127 becomes zero.
    inputs: {src: "00"}

  - claims: [Exp.half.sw-1ulp, Exp.half.sw-1ulp.sat]
    reason: &reread Exp writes its destination and then reads its source again, so a subnormal result becomes 1.
    routes: [in-place]
    inputs: {src: "C8DA:FC00"}
  - claims: Exp.float.sw-1ulp
    reason: *reread
    routes: [in-place]
    inputs: {src: "C2AEAC50:FF800000"}

  - claims: Add.complex32.sw-0ulp.masked
    reason: Under MERGING only the first register of the pair is written, so the imaginary parts are lost.
    routes: [two-registers+merging]
  - claims: Add.complex32.sw-0ulp.masked
    reason: That write moves two lanes under one mask bit, so a lane's result depends on its neighbour.
    routes: [two-registers+merging]
    kinds: [stray_lane, inconsistent]
