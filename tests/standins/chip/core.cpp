// A vector core: its CTRL register, its unified buffer, and the order that its pipes must keep.
#include "core.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace standin {
namespace {

constexpr uint64_t CTRL_AT_RESET = 0x1000000000000008, KEEP_INF_NAN = 1ull << 48;
constexpr int PIPES = 4, BLOCK_BYTES = 32;

struct Stopped {};

alignas(BLOCK_BYTES) uint8_t buffer[248 * 1024];
uint64_t ctrl = CTRL_AT_RESET;
uint32_t core, cores;
bool inVectorFunction;
bool mayBeRunning[PIPES][PIPES];  // [a][b]: pipe a has work that pipe b has not waited for
bool flagged[PIPES][PIPES];
const char* instruction = "";

void Require(bool holds, const char* cause)
{
    if (!holds) throw Fault{cause};
}

void RequireBuffer(const void* address, size_t bytes, size_t alignment = BLOCK_BYTES)
{
    const uintptr_t offset = uintptr_t(address) - uintptr_t(buffer);
    Require(offset < sizeof buffer && offset + bytes <= sizeof buffer, "access outside the unified buffer");
    Require(offset % alignment == 0 && bytes % alignment == 0, "unaligned access to the unified buffer");
}

void Start(Pipe pipe)
{
    Require(!inVectorFunction, "only Reg calls may stand in a vector function");
    for (int other = 0; other < PIPES; ++other) mayBeRunning[int(pipe)][other] = true;
}

void RequireDone(Pipe first, Pipe then)
{
    Require(!mayBeRunning[int(first)][int(then)], "one pipe uses the unified buffer without waiting for another");
}

}  // namespace

bool RunKernel(Kernel kernel, uint32_t count, uint8_t* out, uint8_t* in, uint32_t first, uint32_t second)
{
    cores = count;
    const uint64_t inherited = ctrl & KEEP_INF_NAN;
    try {
        for (core = 0; core < cores; ++core) {
            inVectorFunction = false;
            Barrier();
            Issue("launch");
            kernel(out, in, first, second);
            Require(ctrl == (CTRL_AT_RESET | inherited), "the kernel left CTRL changed");
        }
    } catch (const Fault& fault) {
        fprintf(stderr, "stand-in chip: core %u: %s\n", core, fault.cause);
        return false;
    } catch (const Stopped&) {
    }
    return true;
}

bool Misbehaves(const char* kind)
{
    const char* wanted = getenv("STANDIN_FAULT");
    if (!wanted) return false;
    char everywhere[64], here[96];
    snprintf(everywhere, sizeof everywhere, "%s:%s", kind, instruction);
    snprintf(here, sizeof here, "%s:%d:%u", everywhere, CurrentDevice(), core);
    return !strcmp(wanted, everywhere) || !strcmp(wanted, here);
}

void Issue(const char* name)
{
    instruction = name;
    if (Misbehaves("crash") || Misbehaves("hang")) fprintf(stderr, "stand-in chip: process %d is stuck in %s\n", getpid(), name);
    if (Misbehaves("crash")) raise(SIGKILL);
    while (Misbehaves("hang")) pause();
    if (Misbehaves("stop")) throw Stopped{};
    Require(!Misbehaves("fault"), "vector core exception");
}

int64_t Core() { return core; }
int64_t Cores() { return cores; }
uint64_t& Ctrl() { return ctrl; }
void InitCore() { ctrl = CTRL_AT_RESET | (ctrl & KEEP_INF_NAN); }

void SetCtrl(int low, int high, uint64_t value)
{
    Require(!inVectorFunction, "CTRL is set inside a vector function");
    ctrl = (ctrl & ~(~0ull >> (63 - high + low) << low)) | value << low;
}

uint8_t* Allocate(uint32_t& used, uint32_t bytes)
{
    RequireBuffer(buffer + used, bytes);
    return buffer + (used += bytes) - bytes;
}

void CopyIn(void* ub, const void* gm, size_t bytes)
{
    RequireBuffer(ub, bytes);
    Require(IsDeviceMemory(gm, bytes), "read outside device memory");
    RequireDone(Pipe::VECTOR, Pipe::COPY_IN);
    RequireDone(Pipe::COPY_OUT, Pipe::COPY_IN);
    Start(Pipe::COPY_IN);
    memcpy(ub, gm, bytes);
}

void CopyOut(void* gm, const void* ub, size_t bytes)
{
    RequireBuffer(ub, bytes);
    Require(IsDeviceMemory(gm, bytes), "write outside device memory");
    RequireDone(Pipe::VECTOR, Pipe::COPY_OUT);
    RequireDone(Pipe::SCALAR, Pipe::COPY_OUT);
    Start(Pipe::COPY_OUT);
    memcpy(gm, ub, bytes);
}

void ScalarRead(void* value, const void* gm, size_t bytes)
{
    Require(IsDeviceMemory(gm, bytes), "read outside device memory");
    memcpy(value, gm, bytes);
}

void ScalarWrite(void* ub, const void* value, size_t bytes)
{
    RequireBuffer(ub, bytes, bytes);
    RequireDone(Pipe::COPY_OUT, Pipe::SCALAR);
    Start(Pipe::SCALAR);
    memcpy(ub, value, bytes);
}

void SetFlag(Pipe from, Pipe to) { flagged[int(from)][int(to)] = true; }

void WaitFlag(Pipe from, Pipe to)
{
    Require(flagged[int(from)][int(to)], "waits for a flag that was never set");
    flagged[int(from)][int(to)] = mayBeRunning[int(from)][int(to)] = false;
}

void Barrier() { memset(mayBeRunning, 0, sizeof mayBeRunning); }

void EnterVectorFunction()
{
    RequireDone(Pipe::COPY_IN, Pipe::VECTOR);
    RequireDone(Pipe::COPY_OUT, Pipe::VECTOR);
    Start(Pipe::VECTOR);
    inVectorFunction = true;
}

void LeaveVectorFunction() { inVectorFunction = false; }

void Load(Register& dst, const void* ub, int unit, int group)
{
    Require(inVectorFunction, "a Reg call outside a vector function");
    RequireBuffer(ub, sizeof dst / group * unit);
    dst = {};
    for (size_t i = 0; i < sizeof dst / group; ++i) memcpy(dst.bytes + i * group, (const uint8_t*)ub + i * unit, unit);
}

void Store(void* ub, const Register& src, const Mask& mask, int unit, int group)
{
    RequireBuffer(ub, sizeof src / group * unit);
    for (size_t i = 0; i < sizeof src / group; ++i) {
        if (IsSet(mask, i * group)) memcpy((uint8_t*)ub + i * unit, src.bytes + i * group, unit);
    }
    Issue("store");
    if (Misbehaves("flip")) *(uint8_t*)ub ^= 1;
}

void LoadMask(Mask& dst, const void* ub)
{
    RequireBuffer(ub, sizeof dst);
    memcpy(&dst, ub, sizeof dst);
}

void StoreMask(void* ub, const Mask& src)
{
    RequireBuffer(ub, sizeof src);
    memcpy(ub, &src, sizeof src);
}

}  // namespace standin
