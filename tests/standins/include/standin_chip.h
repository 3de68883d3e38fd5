// What the stand-in header asks of the stand-in chip, which is built into libascendcl.so.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace standin {

enum class Type {
    I4, I8, U8, I16, U16, I32, U32, I64, F16, F32, BF16, E5M2, E4M3, E8M0, HIF8, E2M1, E1M2, C32, C64
};
enum class Pipe { SCALAR, VECTOR, COPY_IN, COPY_OUT };
enum class Round { NONE, RINT, FLOOR, CEIL, AWAY, TRUNC, ODD, HYBRID };
enum class Reduction { SUM, MAX, MIN };
enum class Relation { LT, GT, EQ, LE, GE, NE };

struct Register { uint8_t bytes[256]; };
struct Mask { uint8_t bytes[32]; };  // one bit for each byte of a register, lowest first

struct Conversion {
    Type to, from;
    int layout;    // -1: not given
    int saturate;  // the trait's SatMode; -1: not given
    Round round;
};

// Cores, memory and pipes (core.cpp)
using Kernel = void (*)(uint8_t*, uint8_t*, uint32_t, uint32_t, uint32_t, uint32_t);
struct Arguments {
    uint8_t *out, *in;
    uint32_t words[4];
};
void Enqueue(Kernel, uint32_t blocks, void* stream, const Arguments&);
template <typename... Words>
void Launch(Kernel kernel, uint32_t blocks, uint32_t, void* stream, uint8_t* out, uint8_t* in, Words... words)
{
    Enqueue(kernel, blocks, stream, {out, in, {words...}});
}
int64_t Block();
int64_t Blocks();
int64_t PhysicalCore();
uint64_t& Ctrl();
void InitCore();
void SetCtrl(int low, int high, uint64_t value);
uint8_t* Allocate(uint32_t& used, uint32_t bytes);
void CopyIn(void* ub, const void* gm, size_t bytes);
void CopyOut(void* gm, const void* ub, size_t bytes);
void ScalarRead(void* value, const void* gm, size_t bytes);
void ScalarWrite(void* ub, const void* value, size_t bytes);
void SetFlag(Pipe from, Pipe to);
void WaitFlag(Pipe from, Pipe to);
void Barrier();
void EnterVectorFunction();
void LeaveVectorFunction();

// Each group of `group` bytes in the register holds `unit` bytes of memory.
void Load(Register&, const void* ub, int unit, int group);
void Store(void* ub, const Register&, const Mask&, int unit, int group);
void LoadMask(Mask&, const void* ub);
void StoreMask(void* ub, const Mask&);

// Instructions (vector_unit.cpp)
Mask FullMask(int laneBytes);
Mask FirstLanes(uint32_t lanes, int laneBytes);
// The mask of one register of a pair, which has twice the lanes under one mask.
Mask HalfOf(const Mask&, int half, int laneBytes);
Register Leftovers();
// Puts the old value back into the inactive lanes.
void Merge(Register& dst, const Register& old, const Mask&, int laneBytes);
Register Spread(const void* scalar, int bytes);
void Duplicate(Register& dst, const void* scalar, int bytes, const Mask&);
void Elementwise(const char* name, Type, bool flushes, Register& dst, const Register&, const Register&, const Mask&);
void MultiplyAdd(Type, Register& dst, const Register& a, const Register& b, const Register& c, const Mask&);
void ExpSub(Type from, int layout, Register& dst, const Register&, const Register&, const Mask&);
void MulsCast(int layout, Register& dst, const Register&, float scalar, const Mask&);
void Reduce(Reduction, Type, int spanBytes, Register& dst, const Register&, const Mask&);
void Compare(Relation, Type, Mask& dst, const Register&, const Register&, const Mask&);
void Cast(Conversion, Register& dst, Register& src, const Mask&);
// Between a pair of registers of 64-bit elements and one register of 32-bit elements.
void CastPair(Conversion, Register* dst, Register* src, const Mask&);

}  // namespace standin
