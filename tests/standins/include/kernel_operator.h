// A stand-in for the part of Ascend C that a Reg kernel needs. Templates only check types and forward to
// the chip, and no standard C++ header is included, so that hundreds of kernels compile in seconds.
#pragma once
#include "standin_chip.h"

#define __global__ static
#define __vector__
#define __aicore__
#define __simd_vf__
#define __simd_callee__
#define __gm__
#define __ubuf__

struct half { uint16_t bits; };
struct bfloat16_t { uint16_t bits; };
struct hifloat8_t { uint8_t bits; };
struct fp8_e5m2_t { uint8_t bits; };
struct fp8_e4m3fn_t { uint8_t bits; };
struct fp8_e8m0_t { uint8_t bits; };
struct fp4x2_e2m1_t { uint8_t bits; };
struct fp4x2_e1m2_t { uint8_t bits; };
struct int4x2_t { uint8_t bits; };

template <typename T>
struct StandinComplex {
    StandinComplex(T re, T im) : real(re), imag(im) {}
    T real, imag;
};
using complex32 = StandinComplex<half>;
using complex64 = StandinComplex<float>;

inline int64_t get_coreid() { return standin::PhysicalCore(); }

enum pipe_t { PIPE_ALL };
enum event_t { EVENT_ID0 };

template <auto function, typename... Arguments>
void asc_vf_call(Arguments... arguments)
{
    standin::EnterVectorFunction();
    function(arguments...);
    standin::LeaveVectorFunction();
}

namespace AscendC {

inline int64_t GetBlockIdx() { return standin::Block(); }
inline int64_t GetBlockNum() { return standin::Blocks(); }
inline void InitSocState() { standin::InitCore(); }

template <int low, int high>
void SetCtrlSpr(int64_t value)
{
    static_assert(low == high && (low == 48 || low == 50 || low == 53 || low == 59 || low == 60));
    standin::SetCtrl(low, high, value);
}

template <int low, int high>
int64_t GetCtrlSpr()
{
    return standin::Ctrl() << (63 - high) >> (63 - high + low);
}

enum class HardEvent { MTE2_V, V_MTE3, S_MTE3 };
constexpr standin::Pipe EVENT_SOURCE[] = {standin::Pipe::COPY_IN, standin::Pipe::VECTOR, standin::Pipe::SCALAR};
constexpr standin::Pipe EVENT_WAITER[] = {standin::Pipe::VECTOR, standin::Pipe::COPY_OUT, standin::Pipe::COPY_OUT};

template <HardEvent event>
void SetFlag(event_t) { standin::SetFlag(EVENT_SOURCE[int(event)], EVENT_WAITER[int(event)]); }

template <HardEvent event>
void WaitFlag(event_t) { standin::WaitFlag(EVENT_SOURCE[int(event)], EVENT_WAITER[int(event)]); }

template <pipe_t>
void PipeBarrier() { standin::Barrier(); }

template <typename T>
struct GlobalTensor {
    T* address = nullptr;
    void SetGlobalBuffer(T* buffer) { address = buffer; }
    GlobalTensor operator[](uint64_t offset) const { return {address + offset}; }
    T GetValue(uint64_t index) const
    {
        T value;
        standin::ScalarRead(&value, address + index, sizeof value);
        return value;
    }
};

template <typename T>
struct LocalTensor {
    T* address = nullptr;
    uint64_t GetPhyAddr() const { return reinterpret_cast<uint64_t>(address); }
    LocalTensor operator[](uint32_t offset) const { return {address + offset}; }
    void SetValue(uint32_t index, T value) const { standin::ScalarWrite(address + index, &value, sizeof value); }
};

enum class Hardware { UB };

template <Hardware>
struct LocalMemAllocator {
    uint32_t used = 0;
    template <typename T, uint32_t count>
    LocalTensor<T> Alloc() { return {reinterpret_cast<T*>(standin::Allocate(used, count * sizeof(T)))}; }
};

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count)
{
    standin::CopyIn(dst.address, src.address, count * sizeof(T));
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count)
{
    standin::CopyOut(dst.address, src.address, count * sizeof(T));
}

}  // namespace AscendC

#include "standin_reg.h"
