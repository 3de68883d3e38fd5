// A fast sigmoid, 1 / (1 + e^-x). docs/measuring.md shows what its short cuts cost in accuracy.
#include "kernel_operator.h"

using AscendC::Reg::MaskReg;
using AscendC::Reg::RegTensor;

__simd_callee__ inline void FastSigmoid(RegTensor<float>& dst, RegTensor<float>& src, MaskReg& mask)
{
    RegTensor<float> one, denominator;
    AscendC::Reg::Duplicate(one, 1.0f);
    AscendC::Reg::Neg(denominator, src, mask);
    AscendC::Reg::Exp(denominator, denominator, mask);
    AscendC::Reg::Adds(denominator, denominator, 1.0f, mask);
    AscendC::Reg::Div(dst, one, denominator, mask);
}
