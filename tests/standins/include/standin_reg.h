// The Reg interfaces, each accepting the types that the vendor's page for it lists.
#pragma once

namespace standin {

template <typename T> extern const Type TYPE;
#define STANDIN_TYPE(name, code) template <> inline constexpr Type TYPE<name> = Type::code;
STANDIN_TYPE(int4x2_t, I4) STANDIN_TYPE(int8_t, I8) STANDIN_TYPE(uint8_t, U8) STANDIN_TYPE(int16_t, I16)
STANDIN_TYPE(uint16_t, U16) STANDIN_TYPE(int32_t, I32) STANDIN_TYPE(uint32_t, U32) STANDIN_TYPE(int64_t, I64)
STANDIN_TYPE(half, F16) STANDIN_TYPE(float, F32) STANDIN_TYPE(bfloat16_t, BF16) STANDIN_TYPE(fp8_e5m2_t, E5M2)
STANDIN_TYPE(fp8_e4m3fn_t, E4M3) STANDIN_TYPE(fp8_e8m0_t, E8M0) STANDIN_TYPE(hifloat8_t, HIF8)
STANDIN_TYPE(fp4x2_e2m1_t, E2M1) STANDIN_TYPE(fp4x2_e1m2_t, E1M2) STANDIN_TYPE(complex32, C32)
STANDIN_TYPE(complex64, C64)

template <Type... types> constexpr uint32_t SET = ((1u << int(types)) | ...);
constexpr uint32_t FLOATS = SET<Type::F16, Type::F32>;
constexpr uint32_t ALL_FLOATS = FLOATS | SET<Type::BF16>;
constexpr uint32_t COMPLEX = SET<Type::C32, Type::C64>;
constexpr uint32_t WIDE_INTEGERS = SET<Type::I16, Type::U16, Type::I32, Type::U32>;
constexpr uint32_t SIGNED = FLOATS | SET<Type::I8, Type::I16, Type::I32>;
constexpr uint32_t REAL = ALL_FLOATS | WIDE_INTEGERS | SET<Type::I8, Type::U8>;

#define STANDIN_ACCEPTS(T, types) \
    static_assert((types) >> int(standin::TYPE<T>) & 1, "this data type is not supported by this instruction")

}  // namespace standin

namespace AscendC {

enum class CMPMODE { LT, GT, EQ, LE, GE, NE };
enum class RoundMode { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD, CAST_HYBRID, UNKNOWN };
enum class SqrtAlgo { INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE };
enum class DivAlgo {
    INTRINSIC, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
#define STANDIN_ALGO(name) enum class name##Algo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
STANDIN_ALGO(Exp) STANDIN_ALGO(Ln) STANDIN_ALGO(Log) STANDIN_ALGO(Log2) STANDIN_ALGO(Log10)

namespace Reg {

using standin::TYPE;
using MaskReg = standin::Mask;

enum RegTrait { RegTraitNumOne, RegTraitNumTwo };
template <typename T, RegTrait = RegTraitNumOne>
struct RegTensor : standin::Register {
    RegTensor() : Register(standin::Leftovers()) {}
};
template <typename T>
struct RegTensor<T, RegTraitNumTwo> {
    static_assert(sizeof(T) == 8 || TYPE<T> == standin::Type::C32);
    RegTensor<T> halves[2];
};
template <typename T> using Pair = RegTensor<T, RegTraitNumTwo>;

enum class MaskMergeMode { MERGING, ZEROING };
#define STANDIN_ZEROING(mode) static_assert(mode == MaskMergeMode::ZEROING, "this instruction offers only ZEROING")
enum class MaskPattern { ALL };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class HighLowPart { LOWEST };
enum class ReduceType { SUM, MAX, MIN };
enum class PairReduce { SUM };
// The digits are the bytes taken from or put in memory, and the bytes of the register that they stand for.
enum class LoadDist { DIST_NORM = 0, DIST_UNPACK_B8 = 12, DIST_UNPACK_B16 = 24, DIST_UNPACK4_B8 = 14 };
enum class StoreDist { DIST_NORM = 0, DIST_PACK_B16 = 12, DIST_PACK_B32 = 24, DIST_PACK4_B32 = 14 };

struct CastTrait { RegLayout layoutMode; SatMode satMode; MaskMergeMode mrgMode; RoundMode roundMode; };

template <typename T, MaskPattern>
MaskReg CreateMask() { return standin::FullMask(sizeof(T)); }

template <typename T, RegTrait trait>
MaskReg UpdateMask(uint32_t& lanes) { return standin::FirstLanes(lanes, sizeof(T) >> trait); }

template <typename T, typename Function>
void EachHalf(const MaskReg& mask, Function function)
{
    for (int half = 0; half < 2; ++half) {
        MaskReg part = standin::HalfOf(mask, half, sizeof(T));
        function(half, part);
    }
}

template <typename T, LoadDist dist>
void LoadAlign(RegTensor<T>& dst, T* ub)
{
    standin::Load(dst, ub, int(dist) ? int(dist) / 10 : sizeof(T), int(dist) ? int(dist) % 10 : sizeof(T));
}

template <typename T, StoreDist dist>
void StoreAlign(T* ub, RegTensor<T>& src, MaskReg& mask)
{
    standin::Store(ub, src, mask, int(dist) ? int(dist) / 10 : sizeof(T), int(dist) ? int(dist) % 10 : sizeof(T));
}

template <typename T, LoadDist dist>
void LoadAlign(Pair<T>& dst, T* ub)
{
    for (int half = 0; half < 2; ++half) LoadAlign<T, dist>(dst.halves[half], ub + half * 256 / sizeof(T));
}

template <typename T, StoreDist dist>
void StoreAlign(T* ub, Pair<T>& src, MaskReg& mask)
{
    EachHalf<T>(mask, [&](int half, MaskReg& part) { StoreAlign<T, dist>(ub + half * 256 / sizeof(T), src.halves[half], part); });
}

inline void LoadAlign(MaskReg& dst, uint32_t* ub) { standin::LoadMask(dst, ub); }
inline void StoreAlign(uint32_t* ub, MaskReg& src) { standin::StoreMask(ub, src); }

constexpr bool Flushes(MaskMergeMode) { return true; }
constexpr bool NamesDefault(MaskMergeMode) { return false; }

#define STANDIN_FUNCTION(name, acceptsDefaultForHalf)                                                       \
    struct name##SpecificMode { MaskMergeMode mrgMode; name##Algo algo; };                                   \
    constexpr bool Flushes(const name##SpecificMode* mode) { return mode->algo != name##Algo::PRECISION_1ULP_FTZ_FALSE; } \
    constexpr bool NamesDefault(const name##SpecificMode* mode) { return Flushes(mode); }                    \
    template <typename T, auto mode = MaskMergeMode::ZEROING>                                                \
    void name(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask)                                           \
    {                                                                                                        \
        STANDIN_ACCEPTS(T, standin::FLOATS);                                                                 \
        static_assert(acceptsDefaultForHalf || sizeof(T) == 4 || !NamesDefault(mode));                       \
        standin::Elementwise(#name, TYPE<T>, Flushes(mode), dst, src, src, mask);                            \
    }
STANDIN_FUNCTION(Exp, true) STANDIN_FUNCTION(Ln, true) STANDIN_FUNCTION(Log, true)
STANDIN_FUNCTION(Log2, false) STANDIN_FUNCTION(Log10, false)

struct SqrtSpecificMode { MaskMergeMode mrgMode; bool precisionMode; SqrtAlgo algo; };
struct DivSpecificMode { MaskMergeMode mrgMode; bool precisionMode; DivAlgo algo; };

constexpr bool Flushes(const SqrtSpecificMode* mode)
{
    return !mode->precisionMode && mode->algo != SqrtAlgo::PRECISION_0ULP_FTZ_FALSE &&
           mode->algo != SqrtAlgo::PRECISION_1ULP_FTZ_FALSE;
}

constexpr bool Flushes(const DivSpecificMode* mode)
{
    return mode->algo != DivAlgo::PRECISION_0ULP_FTZ_FALSE &&
           (mode->precisionMode || mode->algo != DivAlgo::PRECISION_1ULP_FTZ_FALSE);
}

template <typename T, auto mode = MaskMergeMode::ZEROING>
void Sqrt(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::FLOATS);
    standin::Elementwise("Sqrt", TYPE<T>, Flushes(mode), dst, src, src, mask);
}

template <typename T, auto mode = MaskMergeMode::ZEROING>
void Div(RegTensor<T>& dst, RegTensor<T>& src0, RegTensor<T>& src1, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::FLOATS | standin::COMPLEX);
    standin::Elementwise("Div", TYPE<T>, Flushes(mode), dst, src0, src1, mask);
}

#define STANDIN_UNARY(name, types)                                            \
    template <typename T, MaskMergeMode mode = MaskMergeMode::ZEROING>        \
    void name(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask)            \
    {                                                                         \
        STANDIN_ZEROING(mode);                                                \
        STANDIN_ACCEPTS(T, types);                                            \
        standin::Elementwise(#name, TYPE<T>, false, dst, src, src, mask);     \
    }
STANDIN_UNARY(Neg, standin::SIGNED) STANDIN_UNARY(Abs, standin::SIGNED) STANDIN_UNARY(Relu, standin::FLOATS)

template <typename T, RoundMode round = RoundMode::CAST_NONE, MaskMergeMode mode = MaskMergeMode::ZEROING>
void Truncate(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask)
{
    STANDIN_ZEROING(mode);
    STANDIN_ACCEPTS(T, standin::ALL_FLOATS);
    constexpr const char* NAMES[] = {"Rint", "Rint", "Floor", "Ceil", "Round", "Trunc"};
    standin::Elementwise(NAMES[int(round)], TYPE<T>, false, dst, src, src, mask);
}

#define STANDIN_BINARY(name, types, merges)                                                \
    template <typename T, MaskMergeMode mode = MaskMergeMode::ZEROING>                     \
    void name(RegTensor<T>& dst, RegTensor<T>& src0, RegTensor<T>& src1, MaskReg& mask)    \
    {                                                                                      \
        STANDIN_ACCEPTS(T, types);                                                         \
        if constexpr (merges && mode == MaskMergeMode::MERGING) {                          \
            const standin::Register old = dst;                                             \
            name<T, MaskMergeMode::ZEROING>(dst, src0, src1, mask);                        \
            standin::Merge(dst, old, mask, sizeof(T));                                     \
        } else {                                                                           \
            STANDIN_ZEROING(mode);                                                         \
            standin::Elementwise(#name, TYPE<T>, false, dst, src0, src1, mask);            \
        }                                                                                  \
    }
STANDIN_BINARY(Add, standin::REAL | standin::COMPLEX, true) STANDIN_BINARY(Sub, standin::REAL | standin::COMPLEX, false)
STANDIN_BINARY(Mul, standin::ALL_FLOATS | standin::WIDE_INTEGERS, false) STANDIN_BINARY(AbsSub, standin::FLOATS, false)
STANDIN_BINARY(Max, standin::REAL, true) STANDIN_BINARY(Min, standin::REAL, true)

#define STANDIN_ON_PAIRS(name)                                                                 \
    template <typename T, auto mode = MaskMergeMode::ZEROING>                                  \
    void name(Pair<T>& dst, Pair<T>& src0, Pair<T>& src1, MaskReg& mask)                       \
    {                                                                                          \
        EachHalf<T>(mask, [&](int half, MaskReg& part) {                                       \
            name<T, mode>(dst.halves[half], src0.halves[half], src1.halves[half], part);       \
        });                                                                                    \
    }
STANDIN_ON_PAIRS(Add) STANDIN_ON_PAIRS(Sub) STANDIN_ON_PAIRS(Div)

#define STANDIN_WITH_SCALAR(name, types)                                                                   \
    template <typename T, typename U, MaskMergeMode = MaskMergeMode::ZEROING>                              \
    void name##s(RegTensor<T>& dst, RegTensor<T>& src, U scalar, MaskReg& mask)                            \
    {                                                                                                      \
        STANDIN_ACCEPTS(T, types);                                                                         \
        standin::Elementwise(#name, TYPE<T>, false, dst, src, standin::Spread(&scalar, sizeof(U)), mask);  \
    }
STANDIN_WITH_SCALAR(Add, standin::REAL | standin::COMPLEX)
STANDIN_WITH_SCALAR(Mul, standin::FLOATS | standin::WIDE_INTEGERS)
STANDIN_WITH_SCALAR(Max, standin::REAL) STANDIN_WITH_SCALAR(Min, standin::REAL)

template <typename T, typename U, MaskMergeMode mode>
void Adds(Pair<T>& dst, Pair<T>& src, U scalar, MaskReg& mask)
{
    EachHalf<T>(mask, [&](int half, MaskReg& part) { Adds<T, U, mode>(dst.halves[half], src.halves[half], scalar, part); });
}

template <typename T, typename U, MaskMergeMode = MaskMergeMode::ZEROING>
void Axpy(RegTensor<T>& dst, RegTensor<T>& src, U scalar, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::FLOATS);
    standin::MultiplyAdd(TYPE<T>, dst, src, standin::Spread(&scalar, sizeof(U)), dst, mask);
}

template <typename T, MaskMergeMode = MaskMergeMode::ZEROING>
void MulAddDst(RegTensor<T>& dst, RegTensor<T>& src0, RegTensor<T>& src1, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::ALL_FLOATS);
    standin::MultiplyAdd(TYPE<T>, dst, src0, src1, dst, mask);
}

template <typename T, MaskMergeMode = MaskMergeMode::ZEROING>
void MulDstAdd(RegTensor<T>& dst, RegTensor<T>& src0, RegTensor<T>& src1, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::ALL_FLOATS);
    standin::MultiplyAdd(TYPE<T>, dst, dst, src0, src1, mask);
}

template <typename T, typename U, RegLayout layout, MaskMergeMode>
void ExpSub(RegTensor<float>& dst, RegTensor<U>& src0, RegTensor<U>& src1, MaskReg& mask)
{
    STANDIN_ACCEPTS(U, standin::FLOATS);
    standin::ExpSub(TYPE<U>, int(layout), dst, src0, src1, mask);
}

template <typename, typename, typename, RegLayout layout>
void MulsCast(RegTensor<half>& dst, RegTensor<float>& src, float scalar, MaskReg& mask)
{
    standin::MulsCast(int(layout), dst, src, scalar, mask);
}

template <typename T, int spanBytes>
void ReduceSpans(int kind, RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::FLOATS);
    standin::Reduce(standin::Reduction(kind), TYPE<T>, spanBytes, dst, src, mask);
}

template <ReduceType kind, typename T, typename U, MaskMergeMode>
void Reduce(RegTensor<T>& dst, RegTensor<U>& src, MaskReg& mask) { ReduceSpans<T, 256>(int(kind), dst, src, mask); }

template <ReduceType kind, typename T, MaskMergeMode>
void ReduceDataBlock(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) { ReduceSpans<T, 32>(int(kind), dst, src, mask); }

template <PairReduce kind, typename T, MaskMergeMode>
void PairReduceElem(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) { ReduceSpans<T, 2 * sizeof(T)>(int(kind), dst, src, mask); }

template <typename T, CMPMODE mode>
void Compare(MaskReg& dst, RegTensor<T>& src0, RegTensor<T>& src1, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::REAL);
    standin::Compare(standin::Relation(mode), TYPE<T>, dst, src0, src1, mask);
}

template <typename T, CMPMODE mode>
void Compares(MaskReg& dst, RegTensor<T>& src, T scalar, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, standin::REAL);
    standin::Compare(standin::Relation(mode), TYPE<T>, dst, src, standin::Spread(&scalar, sizeof(T)), mask);
}

template <typename T, MaskMergeMode mode = MaskMergeMode::ZEROING>
void Duplicate(RegTensor<T>& dst, T scalar, MaskReg& mask)
{
    STANDIN_ACCEPTS(T, ~standin::SET<standin::Type::I4>);
    const standin::Register old = dst;
    standin::Duplicate(dst, &scalar, sizeof(T), mask);
    if (mode == MaskMergeMode::MERGING) standin::Merge(dst, old, mask, sizeof(T));
}

template <typename T>
void Duplicate(RegTensor<T>& dst, T scalar) { standin::Duplicate(dst, &scalar, sizeof(T), standin::FullMask(1)); }

template <typename T, HighLowPart, MaskMergeMode mode>
void Duplicate(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) { Duplicate<T, mode>(dst, *(T*)src.bytes, mask); }

// Like the vendor's header, this vets neither the pair nor the rounding mode.
template <typename T, typename U, const CastTrait& trait>
constexpr standin::Conversion CONVERSION = {
    TYPE<T>, TYPE<U>, int(trait.layoutMode), int(trait.satMode),
    standin::Round(trait.roundMode == RoundMode::UNKNOWN ? 0 : int(trait.roundMode))};

template <typename T, typename U, const CastTrait& trait>
void Cast(RegTensor<T>& dst, RegTensor<U>& src, MaskReg& mask) { standin::Cast(CONVERSION<T, U, trait>, dst, src, mask); }

template <typename T, typename U, const CastTrait& trait>
void Cast(Pair<T>& dst, RegTensor<U>& src, MaskReg& mask) { standin::CastPair(CONVERSION<T, U, trait>, dst.halves, &src, mask); }

template <typename T, typename U, const CastTrait& trait>
void Cast(RegTensor<T>& dst, Pair<U>& src, MaskReg& mask) { standin::CastPair(CONVERSION<T, U, trait>, &dst, src.halves, mask); }

}  // namespace Reg
}  // namespace AscendC
