// A vector core: its CTRL register, its unified buffer, and the order that its pipes must keep.
#include "core.h"

#include <stdio.h>

#include <map>

#include "faults.h"

namespace standin {
namespace {

constexpr uint64_t CTRL_AT_RESET = 0x1000000000000008, KEEP_INF_NAN = 1ull << 48;
constexpr int PIPES = 4, BLOCK_BYTES = 32;

struct CoreState {
    uint64_t ctrl = CTRL_AT_RESET;
    bool saturationLeftOn = false;
};

alignas(64) uint8_t buffer[248 * 1024];
std::map<std::pair<int, int>, CoreState> states;  // by device and core
CoreState* state;
int core;
uint32_t block, blocks, launches;
bool inVectorFunction;
bool mayBeRunning[PIPES][PIPES];  // [a][b]: pipe a has work that pipe b has not waited for
bool flagged[PIPES][PIPES];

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

// Block b goes to core b, unless the `rotate` or `busy` misbehaviour schedules it elsewhere.
const char* RunKernel(Kernel kernel, uint32_t count, const Arguments& given)
{
    const int cores = CoreCount(), turn = Misbehaves("rotate", "launch") ? ++launches : 0;
    blocks = count;
    for (block = 0; block < blocks; ++block) {
        core = (block + turn) % cores;
        if (Misbehaves("busy", "launch")) core = (core + 1) % cores;
        state = &states[{CurrentDevice(), core}];
        const uint64_t inherited = state->ctrl & KEEP_INF_NAN;
        inVectorFunction = false;
        Barrier();
        try {
            Issue("launch");
            kernel(given.out, given.in, given.words[0], given.words[1], given.words[2], given.words[3]);
            Require(state->ctrl == (CTRL_AT_RESET | inherited), "the kernel left CTRL changed");
        } catch (const Fault& fault) {
            fprintf(stderr, "stand-in chip: core %d: %s\n", core, fault.cause);
            return fault.cause;
        } catch (const Stopped&) {
        }
    }
    return nullptr;
}

int CurrentCore() { return core; }
int64_t Block() { return block; }
int64_t Blocks() { return blocks; }
// As on the chip, where matrix cores and disabled ones take numbers too.
int64_t PhysicalCore() { return 18 + core + core / 3; }
bool& SaturationLeftOn() { return state->saturationLeftOn; }
uint64_t& Ctrl() { return state->ctrl; }
void InitCore() { Ctrl() = CTRL_AT_RESET | (Ctrl() & KEEP_INF_NAN); }

void SetCtrl(int low, int high, uint64_t value)
{
    Require(!inVectorFunction, "CTRL is set inside a vector function");
    Ctrl() = (Ctrl() & ~(~0ull >> (63 - high + low) << low)) | value << low;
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
    RequireBuffer(ub, unit == group ? sizeof dst : sizeof dst / group * unit);
    if (unit == group) {
        memcpy(&dst, ub, sizeof dst);
        return;
    }
    dst = {};
    for (size_t i = 0; i < sizeof dst / group; ++i) CopyElement(dst.bytes + i * group, (const uint8_t*)ub + i * unit, unit);
}

void Store(void* ub, const Register& src, const Mask& mask, int unit, int group)
{
    RequireBuffer(ub, unit == group ? sizeof src : sizeof src / group * unit);
    uint8_t* to = (uint8_t*)ub;
    if (unit == group && IsFull(mask)) {
        memcpy(to, &src, sizeof src);
    } else if (unit == 2 && group == 4 && IsFull(mask)) {
        uint32_t words[64];
        memcpy(words, &src, sizeof words);
        for (int i = 0; i < 64; ++i) ((uint16_t*)to)[i] = words[i];
    } else {
        for (size_t i = 0; i < sizeof src / group; ++i) {
            if (IsSet(mask, i * group)) CopyElement(to + i * unit, src.bytes + i * group, unit);
        }
    }
    if (MISBEHAVIOURS.empty()) return;
    Issue("store");
    if (Misbehaves("flip")) *to ^= 1;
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
