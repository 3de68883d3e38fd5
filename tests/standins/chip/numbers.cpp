#include "numbers.h"

#include <math.h>
#include <string.h>

#include <algorithm>

namespace standin {
namespace {

struct Layout {
    int bits;
    int fractionBits;
    int bias;
    uint32_t largest;
    uint32_t infinity;  // what an overflow gives, which for some formats is not infinite
    uint32_t nan;
};

Layout LayoutOf(Type type)
{
    switch (type) {
    case Type::F32: return {32, 23, 127, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF};
    case Type::F16: return {16, 10, 15, 0x7BFF, 0x7C00, 0x7FFF};
    case Type::BF16: return {16, 7, 127, 0x7F7F, 0x7F80, 0x7FFF};
    case Type::E5M2: return {8, 2, 15, 0x7B, 0x7C, 0x7F};
    case Type::E4M3: return {8, 3, 7, 0x7E, 0x7F, 0x7F};
    case Type::E2M1: return {4, 1, 1, 0x7, 0x7, 0};
    default: return {4, 2, 1, 0x7, 0x7, 0};
    }
}

// These two stand for ldexp and ilogb, which would be most of the chip's time.
double Power(int exponent)
{
    const uint64_t bits = uint64_t(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

int Exponent(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return int(bits >> 52 & 0x7FF) - 1023;
}

bool IsSigned(Type type) { return type != Type::U8 && type != Type::U16 && type != Type::U32; }
int64_t Highest(Type type) { return ~0ull >> (64 - Bits(type) + IsSigned(type)); }
int64_t Lowest(Type type) { return IsSigned(type) ? -Highest(type) - 1 : 0; }

double Whole(double value, Round mode)
{
    switch (mode) {
    case Round::FLOOR: return floor(value);
    case Round::CEIL: return ceil(value);
    case Round::AWAY: return trunc(value) + trunc(2 * (value - trunc(value)));
    case Round::TRUNC: return trunc(value);
    case Round::ODD: return floor(value) != 2 * floor(value / 2) ? floor(value) : ceil(value);
    default: return nearbyint(value);
    }
}

constexpr uint32_t HIF8_LARGEST = 0x6E, HIF8_INFINITY = 0x6F, HIF8_NAN = 0x80;

// The code of infinity counts here as 1.5 * 2^15.
double Hifloat8Magnitude(uint32_t code)
{
    if (code < 8) return code ? ldexp(1, int(code) - 23) : 0;
    const int exponentBits = code >= 0x60 ? 4 : code >= 0x40 ? 3 : code >= 0x20 ? 2 : code >= 0x10 ? 1 : 0;
    const int fractionBits = exponentBits > 2 ? 5 - exponentBits : 3;
    int exponent = 0;
    if (exponentBits) {
        const int field = code >> fractionBits, lead = 1 << (exponentBits - 1);
        exponent = (field & lead ? -1 : 1) * (lead + (field & (lead - 1)));
    }
    return ldexp(1 + ldexp(code & ((1 << fractionBits) - 1), -fractionBits), exponent);
}

struct Hifloat8Table {
    double magnitudes[128];
    uint8_t ascending[128];
    Hifloat8Table()
    {
        for (int code = 0; code < 128; ++code) magnitudes[ascending[code] = code] = Hifloat8Magnitude(code);
        std::sort(ascending, ascending + 128, [&](int a, int b) { return magnitudes[a] < magnitudes[b]; });
    }
} const HIF8;

void TwoSum(double a, double b, double& sum, double& lost)
{
    sum = a + b;
    const double fromB = sum - a;
    lost = (a - (sum - fromB)) + (b - fromB);
}

// Keeps the running sum as parts that do not overlap, so the largest of them has the sign of the whole.
template <int count>
int SignOfSum(double (&parts)[count])
{
    for (int next = 1; next < count; ++next) {
        for (int i = 0; i < next; ++i) TwoSum(parts[next], parts[i], parts[next], parts[i]);
    }
    for (int i = count - 1; i >= 0; --i) {
        if (parts[i] != 0) return parts[i] > 0 ? 1 : -1;
    }
    return 0;
}

}  // namespace

int Bits(Type type)
{
    switch (type) {
    case Type::I4: return 4;
    case Type::I8: case Type::U8: case Type::E8M0: case Type::HIF8: return 8;
    case Type::I16: case Type::U16: return 16;
    case Type::I32: case Type::U32: case Type::C32: return 32;
    case Type::I64: case Type::C64: return 64;
    default: return LayoutOf(type).bits;
    }
}

bool IsInteger(Type type) { return type <= Type::I64; }

int64_t IntegerOf(Type type, uint64_t code)
{
    const int spare = 64 - Bits(type);
    return IsSigned(type) ? int64_t(code << spare) >> spare : code;
}

uint64_t IntegerCode(Type type, int64_t value, bool clamps)
{
    if (clamps) value = value < Lowest(type) ? Lowest(type) : value > Highest(type) ? Highest(type) : value;
    return value & (~0ull >> (64 - Bits(type)));
}

uint64_t RoundToInteger(Type type, double value, Round mode, bool clamps)
{
    if (isnan(value)) return 0;
    const double whole = isinf(value) ? value : Whole(value, mode);
    if (isinf(value) || (clamps && fabs(whole) >= 0x1p63)) {
        return IntegerCode(type, value > 0 ? Highest(type) : Lowest(type), false);
    }
    const uint64_t lowBits = uint64_t(fabs(whole) - 0x1p64 * floor(fabs(whole) * 0x1p-64));
    return IntegerCode(type, whole < 0 ? -lowBits : lowBits, clamps);
}

double ValueOf(Type type, uint64_t code)
{
    if (type == Type::F32) {
        float value;
        memcpy(&value, &code, sizeof value);
        return value;
    }
    if (IsInteger(type)) return type == Type::I64 ? StickyValue(code) : IntegerOf(type, code);
    if (type == Type::E8M0) return code == 0xFF ? NAN : Power(int(code) - 127);
    const uint32_t signBit = 1u << (Bits(type) - 1), magnitude = code & (signBit - 1);
    const double sign = code & signBit ? -1 : 1;
    if (type == Type::HIF8) {
        return code == HIF8_NAN ? NAN : sign * (magnitude == HIF8_INFINITY ? INFINITY : HIF8.magnitudes[magnitude]);
    }
    const Layout layout = LayoutOf(type);
    if (magnitude > layout.largest) {
        return copysign(magnitude == layout.infinity && type != Type::E4M3 ? INFINITY : NAN, sign);
    }
    const int field = magnitude >> layout.fractionBits, one = 1 << layout.fractionBits;
    const int significand = (magnitude & (one - 1)) + (field ? one : 0);
    return sign * significand * Power((field ? field : 1) - layout.bias - layout.fractionBits);
}

double Flushed(Type type, double value)
{
    return fabs(value) < Power(1 - LayoutOf(type).bias) ? copysign(0, value) : value;
}

uint64_t FloatCode(Type type, double value, Round mode, bool saturates)
{
    if (type == Type::HIF8) return HybridCode(value, 1, 1, saturates);
    const Layout layout = LayoutOf(type);
    const uint32_t sign = signbit(value) ? 1u << (layout.bits - 1) : 0;
    if (isnan(value)) return saturates || !layout.nan ? 0 : sign | layout.nan;
    if (type == Type::F32 && mode == Round::RINT && !saturates) return __builtin_bit_cast(uint32_t, float(value));
    if (isinf(value)) return sign | (saturates ? layout.largest : layout.infinity);
    const int lowest = 1 - layout.bias, exponent = std::max(lowest, Exponent(value));
    const uint64_t steps = int64_t(fabs(Whole(value * Power(layout.fractionBits - exponent), mode)));
    const uint64_t magnitude = (uint64_t(exponent - lowest) << layout.fractionBits) + steps;
    if (magnitude <= layout.largest) return sign | magnitude;
    const bool inwards = mode == Round::TRUNC || mode == Round::ODD || mode == (sign ? Round::CEIL : Round::FLOOR);
    return sign | (saturates || inwards ? layout.largest : layout.infinity);
}

uint64_t HybridCode(double value, int bits, uint32_t threshold, bool saturates)
{
    if (isnan(value)) return saturates ? 0 : HIF8_NAN;
    const double size = fabs(value), *magnitudes = HIF8.magnitudes;
    if (size < 0x1p-23) return 0;
    int rank = 0;
    for (int step = 64; step; step /= 2) rank += magnitudes[HIF8.ascending[rank + step]] <= size ? step : 0;
    const uint32_t below = HIF8.ascending[rank], above = HIF8.ascending[std::min(rank + 1, 127)];
    uint32_t code = HIF8_INFINITY;
    if (below != HIF8_INFINITY) {
        const double fraction = (size - magnitudes[below]) / (magnitudes[above] - magnitudes[below]);
        const bool nearOne = 0x1p-3 <= size && size < 0x1p4;
        code = (nearOne ? fraction >= 0.5 : floor(fraction * Power(bits)) >= threshold) ? above : below;
    }
    if (code == HIF8_INFINITY && saturates) code = HIF8_LARGEST;
    return code && value < 0 ? code | 0x80 : code;
}

double StickySum(double a, double b)
{
    double sum, lost;
    TwoSum(a, b, sum, lost);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return !isfinite(sum) || lost == 0 || bits & 1 ? sum : nextafter(sum, copysign(INFINITY, lost));
}

double StickyValue(int64_t value) { return StickySum(double(value & ~0xFFFFll), double(value & 0xFFFF)); }

double QuotientPart(double a, double b, double c, double d)
{
    const double cc = c * c, dd = d * d, estimate = (a * c + b * d) / (cc + dd);
    if (estimate == 0 || !isfinite(estimate)) return estimate;
    // Floats and the ties between them have 25 bits. Only the side of the nearest such number matters.
    const int scale = 24 - ilogb(estimate);
    const double near = ldexp(nearbyint(ldexp(estimate, scale)), -scale);
    double residual[] = {a * c, b * d, -near * cc, fma(-near, cc, near * cc), -near * dd, fma(-near, dd, near * dd)};
    const int side = SignOfSum(residual);
    return side ? nextafter(near, side * INFINITY) : near;
}

}  // namespace standin
