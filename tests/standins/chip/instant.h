// With STANDIN_INSTANT=1 one instruction of each shape is a bare loop, so that a benchmark times the host.
// Each function returns false for a call that it leaves to the full model.
#pragma once
#include "core.h"
#include "faults.h"

namespace standin::instant {

inline bool IsOn(const Mask& mask)
{
    static const bool on = !strcmp(Setting("STANDIN_INSTANT", ""), "1") && MISBEHAVIOURS.empty();
    return on && IsFull(mask);
}

template <typename T, typename Function>
bool Map(Register& dst, const Register& a, const Register& b, const Register& c, Function function)
{
    constexpr int LANES = sizeof dst / sizeof(T);
    T x[LANES], y[LANES], z[LANES], result[LANES];
    memcpy(x, &a, sizeof x);
    memcpy(y, &b, sizeof y);
    memcpy(z, &c, sizeof z);
    for (int i = 0; i < LANES; ++i) result[i] = function(x[i], y[i], z[i]);
    memcpy(&dst, result, sizeof dst);
    return true;
}

inline bool Elementwise(const char* name, Type type, Register& dst, const Register& a, const Register& b, const Mask& mask)
{
    if (type != Type::F32 || !IsOn(mask)) return false;
    if (!strcmp(name, "Neg")) return Map<float>(dst, a, a, a, [](float x, float, float) { return -x; });
    if (!strcmp(name, "Add")) return Map<float>(dst, a, b, b, [](float x, float y, float) { return x + y; });
    return !strcmp(name, "Mul") && Map<float>(dst, a, b, b, [](float x, float y, float) { return x * y; });
}

inline bool MultiplyAdd(Type type, Register& dst, const Register& a, const Register& b, const Register& c, const Mask& mask)
{
    return type == Type::F32 && IsOn(mask) &&
           Map<float>(dst, a, b, c, [](float x, float y, float z) { return __builtin_fmaf(x, y, z); });
}

// Float to bfloat16, to nearest even and without saturation.
inline bool Cast(const Conversion& how, bool saturates, Register& dst, const Register& src, const Mask& mask)
{
    if (how.from != Type::F32 || how.to != Type::BF16 || how.round != Round::RINT || saturates || !IsOn(mask)) return false;
    return Map<uint32_t>(dst, src, src, src, [shift = 16 * how.layout](uint32_t x, uint32_t, uint32_t) {
        return ((x & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFF : (x + 0x7FFF + (x >> 16 & 1)) >> 16) << shift;
    });
}

inline bool PairSum(Type type, int spanBytes, Register& dst, const Register& src, const Mask& mask)
{
    if (type != Type::F32 || spanBytes != 8 || !IsOn(mask)) return false;
    float x[64], result[64] = {};
    memcpy(x, &src, sizeof x);
    for (int i = 0; i < 32; ++i) result[i] = x[2 * i] + x[2 * i + 1];
    memcpy(&dst, result, sizeof dst);
    return true;
}

}  // namespace standin::instant
