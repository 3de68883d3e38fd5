// The instructions, as the vendor documents them: none of the known misses of its software routines,
// unless STANDIN_FAULT asks for one.
#include <math.h>
#include <string.h>

#include "core.h"
#include "faults.h"
#include "instant.h"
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
    CopyElement(&code, reg.bytes + lane * (Bits(type) / 8), Bits(type) / 8);
    return code;
}

// The register must start as zero.
void Put(Register& reg, Type type, int lane, uint64_t code)
{
    if (Bits(type) == 4) reg.bytes[lane / 2] |= code << (lane % 2 * 4);
    else CopyElement(reg.bytes + lane * (Bits(type) / 8), &code, Bits(type) / 8);
}

double Value(const Register& reg, Type type, int lane) { return ValueOf(type, Get(reg, type, lane)); }

uint64_t ArithmeticCode(Type type, double value, bool flushes = false, Round round = Round::RINT)
{
    if (IsInteger(type)) return IntegerCode(type, int64_t(value), CtrlBit(53));
    const uint64_t code = FloatCode(type, value, round, type == Type::F16 && CtrlBit(60) && !CtrlBit(48));
    return flushes && Flushed(type, ValueOf(type, code)) == 0 ? code & 1ull << (Bits(type) - 1) : code;
}

double Rounded(Type type, double value) { return ValueOf(type, ArithmeticCode(type, value)); }

// Where element i of a call sits in the register of `type`, when the other side is `other`.
int Slot(Type type, Type other, int layout, int i)
{
    const int ratio = Bits(other) / Bits(type);
    if (ratio <= 1) return i;
    if (layout < 0 || layout >= ratio) throw Fault{"this RegLayout does not fit the two widths"};
    return Bits(type) == 4 ? i / 2 * 8 + layout * 2 + i % 2 : i * ratio + layout;
}

// Acts out `flip`, `stuck0` and `stuck1`. `position` gives a bit's place in the result, from its lane and number.
template <typename Position, typename Input>
void SpoilBits(uint8_t* result, int lanes, Position position, Input input)
{
    for (const Misbehaviour& each : MISBEHAVIOURS) {
        const bool flips = each.kind == "flip", stuck = each.kind == "stuck0" || each.kind == "stuck1";
        if (!(flips || stuck) || !Applies(each)) continue;
        for (int lane = 0; lane < lanes; ++lane) {
            if (!each.Hits(lane, input(lane))) continue;
            const int bit = position(lane, each.bit), old = result[bit / 8] >> bit % 8 & 1;
            result[bit / 8] ^= (flips || old != (each.kind == "stuck1")) << bit % 8;
        }
    }
}

// Writes a result, spoilt if that is asked for. `merge` leaves old bytes where zeros should be written.
void Write(Register& dst, Register result, Type to, const Register& src, Type from, int layout = 0)
{
    SpoilBits(
        result.bytes, Lanes(Bits(to) > Bits(from) ? to : from),
        [&](int lane, int bit) { return Slot(to, from, layout, lane) * Bits(to) + bit % Bits(to); },
        [&](int lane) { return Get(src, from, Slot(from, to, layout, lane)); });
    if (Misbehaves("merge")) {
        for (size_t i = 0; i < sizeof dst; ++i) result.bytes[i] = result.bytes[i] ? result.bytes[i] : dst.bytes[i];
    }
    dst = result;
}

// Calls `function` with the common types as constants, so that the compiler makes a fast loop for each.
template <Type type>
struct Known {
    constexpr operator Type() const { return type; }
};

template <typename Function>
[[gnu::flatten]] void Specialised(Type type, Function function)
{
    if (type == Type::F32) function(Known<Type::F32>());
    else if (type == Type::F16) function(Known<Type::F16>());
    else if (type == Type::BF16) function(Known<Type::BF16>());
    else function(type);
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
    {"Relu", [](double a, double) { return a <= 0 ? 0 : a; }},
    {"Rint", [](double a, double) { return rint(a); }},
    {"Round", [](double a, double) { return round(a); }},
    {"Floor", [](double a, double) { return floor(a); }},
    {"Ceil", [](double a, double) { return ceil(a); }},
    {"Trunc", [](double a, double) { return trunc(a); }},
    {"Add", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"AbsSub", [](double a, double b) { return fabs(a - b); }},
    {"Max", [](double a, double b) { return isnan(a) || Exceeds(a, b) ? a : b; }},
    {"Min", [](double a, double b) { return isnan(a) || Exceeds(b, a) ? a : b; }},
};

bool Saturates(const Conversion& how) { return how.to != Type::F32 && (CtrlBit(60) ? !CtrlBit(48) : how.saturate == 1); }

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
    bool saturates = Saturates(how);
    if (isnan(value) && CtrlBit(50) && (how.to == Type::E5M2 || how.to == Type::E4M3)) saturates = false;
    if (how.round != Round::HYBRID) return FloatCode(how.to, value, how.round, saturates);
    if (how.from == Type::F32) return HybridCode(value, 14, code & 0x3FFF, saturates);
    return HybridCode(value, 2, code & 1 ? 3 : 1, saturates);
}

// The vendor's Exp writes its destination, and for a subnormal result reads its source again.
double ExpInPlace(Type type, double x)
{
    const double direct = ValueOf(type, ArithmeticCode(type, exp(x), true));
    return direct == 0 ? 1 : direct;
}

}  // namespace

Mask FullMask(int laneBytes)
{
    Mask mask;
    memset(&mask, 0xFF / ((1 << laneBytes) - 1), sizeof mask);
    return mask;
}

Mask FirstLanes(uint32_t lanes, int laneBytes)
{
    Mask mask = {};
    for (uint32_t bit = 0; bit < 256 && bit < lanes * laneBytes; bit += laneBytes) mask.bytes[bit / 8] |= 1 << (bit % 8);
    return mask;
}

Mask HalfOf(const Mask& whole, int half, int laneBytes)
{
    Mask mask = {};
    for (int bit = 0; bit < 256; bit += laneBytes) mask.bytes[bit / 8] |= IsSet(whole, (half * 256 + bit) / 2) << (bit % 8);
    return mask;
}

Register Leftovers()
{
    Register reg;
    memset(&reg, 0x5A, sizeof reg);
    return reg;
}

void Merge(Register& dst, const Register& old, const Mask& mask, int laneBytes)
{
    if (Misbehaves("zero")) return;
    for (int offset = 0; offset < 256; offset += laneBytes) {
        if (!IsSet(mask, offset)) CopyElement(dst.bytes + offset, old.bytes + offset, laneBytes);
    }
}

Register Spread(const void* scalar, int bytes)
{
    uint64_t word = 0;
    CopyElement(&word, scalar, bytes);
    for (int filled = bytes; filled < 8; filled *= 2) word |= word << 8 * filled;
    Register reg;
    for (int offset = 0; offset < 256; offset += 8) memcpy(reg.bytes + offset, &word, 8);
    return reg;
}

void Duplicate(Register& dst, const void* scalar, int bytes, const Mask& mask)
{
    Issue("Duplicate");
    const Register spread = Spread(scalar, bytes);
    Register result = {};
    for (int offset = 0; offset < 256; offset += bytes) {
        if (IsSet(mask, offset)) CopyElement(result.bytes + offset, scalar, bytes);
    }
    const Type type = bytes == 1 ? Type::U8 : bytes == 2 ? Type::U16 : bytes == 4 ? Type::U32 : Type::I64;
    Write(dst, result, type, spread, type);
}

void Elementwise(const char* name, Type type, bool flushes, Register& dst, const Register& a, const Register& b,
                 const Mask& mask)
{
    if (instant::Elementwise(name, type, dst, a, b, mask)) return;
    Issue(name);
    const Operation* operation = OPERATIONS;
    while (strcmp(operation->name, name)) ++operation;
    const bool isComplex = type == Type::C32 || type == Type::C64, dividesComplex = isComplex && !strcmp(name, "Div");
    const bool rereads = &dst == &a && !flushes && Misbehaves("in-place") && !strcmp(name, "Exp");
    const uint64_t ctrl = Ctrl();
    if (SaturationLeftOn() && type == Type::F16 && !strcmp(name, "Add")) Ctrl() &= ~(1ull << 48);
    Register result = {};
    Specialised(type == Type::C32 ? Type::F16 : type == Type::C64 ? Type::F32 : type, [&](auto part) {
        double x[256], y[256], exact[256];
        for (int i = 0; i < Lanes(part); ++i) x[i] = Value(a, part, i), y[i] = Value(b, part, i);
        for (int i = 0; flushes && i < Lanes(part); ++i) x[i] = Flushed(part, x[i]), y[i] = Flushed(part, y[i]);
        for (int i = 0; i < Lanes(part); ++i) {
            exact[i] = dividesComplex ? QuotientPart(x[i], i % 2 ? -x[i - 1] : x[i + 1], y[i & ~1], y[i | 1])
                : rereads ? ExpInPlace(part, x[i]) : operation->apply(x[i], y[i]);
        }
        for (int i = 0; i < Lanes(part); ++i) {
            if (IsActive(mask, part, isComplex ? i & ~1 : i)) Put(result, part, i, ArithmeticCode(part, exact[i], flushes));
        }
    });
    Ctrl() = ctrl;
    Write(dst, result, type, a, type);
}

void MultiplyAdd(Type type, Register& dst, const Register& a, const Register& b, const Register& c, const Mask& mask)
{
    if (instant::MultiplyAdd(type, dst, a, b, c, mask)) return;
    Issue("MultiplyAdd");
    Register result = {};
    Specialised(type, [&](auto type) {
        for (int i = 0; i < Lanes(type); ++i) {
            const double sum = StickySum(Value(a, type, i) * Value(b, type, i), Value(c, type, i));
            if (IsActive(mask, type, i)) Put(result, type, i, ArithmeticCode(type, sum));
        }
    });
    Write(dst, result, type, a, type);
}

[[gnu::flatten]] void ExpSub(Type from, int layout, Register& dst, const Register& a, const Register& b, const Mask& mask)
{
    Issue("ExpSub");
    Register result = {};
    for (int i = 0; i < Lanes(Type::F32); ++i) {
        const int lane = Slot(from, Type::F32, layout, i);
        const double difference = Rounded(Type::F32, Value(a, from, lane) - Value(b, from, lane));
        if (IsActive(mask, from, lane)) Put(result, Type::F32, i, ArithmeticCode(Type::F32, exp(difference), true));
    }
    Write(dst, result, Type::F32, a, from, layout);
}

[[gnu::flatten]] void MulsCast(int layout, Register& dst, const Register& src, float scalar, const Mask& mask)
{
    Issue("MulsCast");
    Register result = {};
    for (int i = 0; i < Lanes(Type::F32); ++i) {
        const double product = Rounded(Type::F32, Value(src, Type::F32, i) * scalar);
        const uint64_t code = ArithmeticCode(Type::F16, product, false, Round::AWAY);
        if (IsActive(mask, Type::F32, i)) Put(result, Type::F16, Slot(Type::F16, Type::F32, layout, i), code);
    }
    Write(dst, result, Type::F16, src, Type::F32, layout);
}

[[gnu::flatten]] void Reduce(Reduction kind, Type type, int spanBytes, Register& dst, const Register& src, const Mask& mask)
{
    if (instant::PairSum(type, spanBytes, dst, src, mask)) return;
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
    Write(dst, result, type, src, type);
}

void Compare(Relation relation, Type type, Mask& dst, const Register& left, const Register& right, const Mask& mask)
{
    Issue("Compare");
    Mask result = {};
    Specialised(type, [&](auto type) {
        for (int i = 0; i < Lanes(type); ++i) {
            const double a = Value(left, type, i), b = Value(right, type, i);
            const bool holds[] = {a < b, a > b, a == b, a <= b, a >= b, a != b};
            const int bit = i * Bits(type) / 8;
            result.bytes[bit / 8] |= (holds[int(relation)] & IsSet(mask, bit)) << (bit % 8);
        }
    });
    SpoilBits(
        result.bytes, Lanes(type), [&](int lane, int) { return lane * Bits(type) / 8; },
        [&](int lane) { return Get(left, type, lane); });
    dst = result;
}

void Cast(Conversion how, Register& dst, Register& src, const Mask& mask)
{
    if (instant::Cast(how, Saturates(how), dst, src, mask)) return;
    Issue("Cast");
    const int count = Lanes(Bits(how.to) > Bits(how.from) ? how.to : how.from);
    const bool spoiled = how.layout == 1 && Misbehaves("layout-one");
    const int firstIn = Slot(how.from, how.to, how.layout, 0), stepIn = Lanes(how.from) / count;
    const int firstOut = Slot(how.to, how.from, how.layout, 0), stepOut = Lanes(how.to) / count;
    Register result = {};
    Specialised(how.from, [&](auto from) {
        Specialised(how.to, [&](auto to) {
            for (int i = 0; i < count; ++i) {
                // 4-bit elements stay in pairs.
                const int lane = firstIn + (Bits(from) == 4 ? (i & ~1) * stepIn + i % 2 : i * stepIn);
                const int slot = firstOut + (Bits(to) == 4 ? (i & ~1) * stepOut + i % 2 : i * stepOut);
                // The mask is read at the source's width; the even lane speaks for a pair that becomes one byte.
                if (!IsActive(mask, from, Bits(to) == 4 ? lane & ~1 : lane)) continue;
                Put(result, to, slot, Convert({to, from, how.layout, how.saturate, how.round}, Get(src, from, lane)) ^ spoiled);
            }
        });
    });
    if (!IsInteger(how.to) && Saturates(how) && Misbehaves("leak")) SaturationLeftOn() = true;
    Write(dst, result, how.to, src, how.from, how.layout);
    if (how.to == Type::E8M0 || how.from == Type::E8M0) src = {};
}

void CastPair(Conversion how, Register* dst, Register* src, const Mask& mask)
{
    const bool widens = Bits(how.to) == 64;
    how.layout = 0;
    for (int half = 0; half < 2; ++half) {
        Register spread = {};
        uint8_t* dense = (widens ? src : dst)->bytes + 128 * half;
        for (int i = 0; widens && i < 32; ++i) memcpy(spread.bytes + 8 * i, dense + 4 * i, 4);
        Cast(how, widens ? dst[half] : spread, widens ? spread : src[half], HalfOf(mask, half, 8));
        for (int i = 0; !widens && i < 32; ++i) memcpy(dense + 4 * i, spread.bytes + 8 * i, 4);
    }
}

}  // namespace standin
