// The instructions, as the vendor documents them: none of the known misses of its software routines.
#include <math.h>
#include <string.h>

#include "core.h"
#include "numbers.h"

namespace standin {
namespace {

constexpr int REGISTER_BITS = 2048;

bool CtrlBit(int bit) { return Ctrl() >> bit & 1; }
int Lanes(Type type) { return REGISTER_BITS / Bits(type); }
bool IsActive(const Mask& mask, Type type, int lane) { return IsSet(mask, lane * Bits(type) / 8); }

uint64_t Get(const Register& reg, Type type, int lane)
{
    if (Bits(type) == 4) return reg.bytes[lane / 2] >> (lane % 2 * 4) & 0xF;
    uint64_t code = 0;
    memcpy(&code, reg.bytes + lane * Bits(type) / 8, Bits(type) / 8);
    return code;
}

// The register must start as zero.
void Put(Register& reg, Type type, int lane, uint64_t code)
{
    if (Bits(type) == 4) reg.bytes[lane / 2] |= code << (lane % 2 * 4);
    else memcpy(reg.bytes + lane * Bits(type) / 8, &code, Bits(type) / 8);
}

double Value(const Register& reg, Type type, int lane) { return ValueOf(type, Get(reg, type, lane)); }

uint64_t ArithmeticCode(Type type, double value, bool flushes = false, Round round = Round::RINT)
{
    if (IsInteger(type)) return IntegerCode(type, int64_t(value), CtrlBit(53));
    const uint64_t code = FloatCode(type, value, round, type == Type::F16 && CtrlBit(60) && !CtrlBit(48));
    return flushes ? FloatCode(type, Flushed(type, ValueOf(type, code)), round, false) : code;
}

double Rounded(Type type, double value) { return ValueOf(type, ArithmeticCode(type, value)); }

// The misbehaviours that spoil a result. `merge` leaves old bytes where zeros should be written.
void Write(Register& dst, Register result)
{
    if (Misbehaves("flip")) result.bytes[0] ^= 4;
    if (Misbehaves("merge")) {
        for (size_t i = 0; i < sizeof dst; ++i) result.bytes[i] = result.bytes[i] ? result.bytes[i] : dst.bytes[i];
    }
    dst = result;
}

bool Exceeds(double a, double b) { return a > b || (a == b && !signbit(a) && signbit(b)); }

struct Operation {
    const char* name;
    double (*apply)(double, double);
};

// A double has over twice the digits of a float, so rounding its sum, quotient or root again is harmless.
constexpr Operation OPERATIONS[] = {
    {"Exp", [](double a, double) { return exp(a); }},
    {"Ln", [](double a, double) { return log(a); }},
    {"Log", [](double a, double) { return log(a); }},
    {"Log2", [](double a, double) { return log2(a); }},
    {"Log10", [](double a, double) { return log10(a); }},
    {"Sqrt", [](double a, double) { return sqrt(a); }},
    {"Neg", [](double a, double) { return -a; }},
    {"Abs", [](double a, double) { return fabs(a); }},
    {"Add", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"AbsSub", [](double a, double b) { return fabs(a - b); }},
    {"Max", [](double a, double b) { return isnan(a) || Exceeds(a, b) ? a : b; }},
    {"Min", [](double a, double b) { return isnan(a) || Exceeds(b, a) ? a : b; }},
};

uint64_t Convert(const Conversion& how, uint64_t code)
{
    const bool global = CtrlBit(60);
    if (IsInteger(how.to)) {
        const bool clamps = global ? !CtrlBit(59) : how.saturate != 0;
        const bool widens = Bits(how.to) > Bits(how.from);
        if (IsInteger(how.from)) return IntegerCode(how.to, IntegerOf(how.from, code), clamps || widens);
        return RoundToInteger(how.to, ValueOf(how.from, code), how.round, clamps);
    }
    if (how.to == Type::E8M0) return code >> 7 & 0xFF;
    const double value = ValueOf(how.from, code);
    bool saturates = how.to != Type::F32 && (global ? !CtrlBit(48) : how.saturate == 1);
    if (isnan(value) && CtrlBit(50) && (how.to == Type::E5M2 || how.to == Type::E4M3)) saturates = false;
    if (how.round != Round::HYBRID) return FloatCode(how.to, value, how.round, saturates);
    if (how.from == Type::F32) return HybridCode(value, 14, code & 0x3FFF, saturates);
    return HybridCode(value, 2, code & 1 ? 3 : 1, saturates);
}

// Where element i of a call sits in the register of `type`, when the other side is `other`.
int Slot(Type type, Type other, int layout, int i)
{
    const int ratio = Bits(other) / Bits(type);
    if (ratio <= 1) return i;
    if (layout < 0 || layout >= ratio) throw Fault{"this RegLayout does not fit the two widths"};
    return Bits(type) == 4 ? i / 2 * 8 + layout * 2 + i % 2 : i * ratio + layout;
}

}  // namespace

Mask FullMask(int laneBytes)
{
    Mask mask = {};
    for (int bit = 0; bit < 256; bit += laneBytes) mask.bytes[bit / 8] |= 1 << (bit % 8);
    return mask;
}

Register Spread(const void* scalar, int bytes)
{
    Register reg;
    for (int offset = 0; offset < 256; offset += bytes) memcpy(reg.bytes + offset, scalar, bytes);
    return reg;
}

void Duplicate(Register& dst, const void* scalar, int bytes, const Mask& mask)
{
    Issue("Duplicate");
    Register result = Spread(scalar, bytes);
    for (int offset = 0; offset < 256; offset += bytes) {
        if (!IsSet(mask, offset)) memset(result.bytes + offset, 0, bytes);
    }
    Write(dst, result);
}

void Elementwise(const char* name, Type type, bool flushes, Register& dst, const Register& a, const Register& b,
                 const Mask& mask)
{
    Issue(name);
    const Operation* operation = OPERATIONS;
    while (strcmp(operation->name, name)) ++operation;
    const Type part = type == Type::C32 ? Type::F16 : type == Type::C64 ? Type::F32 : type;
    const bool dividesComplex = part != type && !strcmp(name, "Div");
    auto read = [&](const Register& reg, int i) { return flushes ? Flushed(part, Value(reg, part, i)) : Value(reg, part, i); };
    Register result = {};
    for (int i = 0; i < Lanes(part); ++i) {
        if (!IsActive(mask, type, part == type ? i : i / 2)) continue;
        const double exact = !dividesComplex
            ? operation->apply(read(a, i), read(b, i))
            : QuotientPart(read(a, i), i % 2 ? -read(a, i - 1) : read(a, i + 1), read(b, i & ~1), read(b, i | 1));
        Put(result, part, i, ArithmeticCode(part, exact, flushes));
    }
    Write(dst, result);
}

void MultiplyAdd(Type type, Register& dst, const Register& a, const Register& b, const Register& c, const Mask& mask)
{
    Issue("MultiplyAdd");
    Register result = {};
    for (int i = 0; i < Lanes(type); ++i) {
        const double sum = StickySum(Value(a, type, i) * Value(b, type, i), Value(c, type, i));
        if (IsActive(mask, type, i)) Put(result, type, i, ArithmeticCode(type, sum));
    }
    Write(dst, result);
}

void ExpSub(Type from, int layout, Register& dst, const Register& a, const Register& b, const Mask& mask)
{
    Issue("ExpSub");
    Register result = {};
    for (int i = 0; i < Lanes(Type::F32); ++i) {
        const int lane = Slot(from, Type::F32, layout, i);
        const double difference = Rounded(Type::F32, Value(a, from, lane) - Value(b, from, lane));
        if (IsActive(mask, from, lane)) Put(result, Type::F32, i, ArithmeticCode(Type::F32, exp(difference), true));
    }
    Write(dst, result);
}

void MulsCast(int layout, Register& dst, const Register& src, float scalar, const Mask& mask)
{
    Issue("MulsCast");
    Register result = {};
    for (int i = 0; i < Lanes(Type::F32); ++i) {
        const double product = Rounded(Type::F32, Value(src, Type::F32, i) * scalar);
        const uint64_t code = ArithmeticCode(Type::F16, product, false, Round::AWAY);
        if (IsActive(mask, Type::F32, i)) Put(result, Type::F16, Slot(Type::F16, Type::F32, layout, i), code);
    }
    Write(dst, result);
}

void Reduce(Reduction kind, Type type, int spanBytes, Register& dst, const Register& src, const Mask& mask)
{
    Issue("Reduce");
    const int span = spanBytes * 8 / Bits(type);
    const double inactive = kind == Reduction::SUM ? 0 : kind == Reduction::MAX ? -INFINITY : INFINITY;
    Register result = {};
    for (int first = 0; first < Lanes(type); first += span) {
        double values[128];
        for (int i = 0; i < span; ++i) values[i] = IsActive(mask, type, first + i) ? Value(src, type, first + i) : inactive;
        int best = 0;
        if (kind == Reduction::SUM) {
            for (int count = span / 2; count; count /= 2) {
                for (int i = 0; i < count; ++i) values[i] = Rounded(type, values[2 * i] + values[2 * i + 1]);
            }
        } else {
            for (int i = 1; i < span && !isnan(values[best]); ++i) {
                const bool better = kind == Reduction::MAX ? Exceeds(values[i], values[best]) : Exceeds(values[best], values[i]);
                if (better || isnan(values[i])) best = i;
            }
            if (span == Lanes(type)) Put(result, type, 1, best);
        }
        Put(result, type, first / span, ArithmeticCode(type, values[best]));
    }
    Write(dst, result);
}

void Compare(Relation relation, Type type, Mask& dst, const Register& left, const Register& right, const Mask& mask)
{
    Issue("Compare");
    Mask result = {};
    for (int i = 0; i < Lanes(type); ++i) {
        const double a = Value(left, type, i), b = Value(right, type, i);
        const bool holds[] = {a < b, a > b, a == b, a <= b, a >= b, a != b};
        const int bit = i * Bits(type) / 8;
        result.bytes[bit / 8] |= (holds[int(relation)] && IsSet(mask, bit)) << (bit % 8);
    }
    dst = result;
}

void Cast(Conversion how, Register& dst, Register& src, const Mask& mask)
{
    Issue("Cast");
    const int count = Lanes(Bits(how.to) > Bits(how.from) ? how.to : how.from);
    const bool spoiled = how.layout == 1 && Misbehaves("layout-one");
    Register result = {};
    for (int i = 0; i < count; ++i) {
        const int lane = Slot(how.from, how.to, how.layout, i);
        // The mask is read at the source's width; the even lane speaks for a pair that becomes one byte.
        if (!IsActive(mask, how.from, Bits(how.to) == 4 ? lane & ~1 : lane)) continue;
        const uint64_t code = Convert(how, Get(src, how.from, lane)) ^ spoiled;
        Put(result, how.to, Slot(how.to, how.from, how.layout, i), code);
    }
    if (how.to == Type::E8M0 || how.from == Type::E8M0) src = {};
    Write(dst, result);
}

}  // namespace standin
