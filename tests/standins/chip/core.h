// Shared by the parts of the stand-in chip.
#pragma once
#include <string.h>

#include "standin_chip.h"

namespace standin {

// A kernel did what the hardware forbids. The stream's next synchronisation reports it.
struct Fault { const char* cause; };

const char* Setting(const char* name, const char* otherwise);
bool IsDeviceMemory(const void* address, size_t bytes);
int CurrentDevice();
int CurrentCore();
int CoreCount();
// The cause, where the kernel faulted.
const char* RunKernel(Kernel, uint32_t blocks, const Arguments&);
// Set by the `leak` misbehaviour, and never cleared.
bool& SaturationLeftOn();

inline bool IsSet(const Mask& mask, int bit) { return mask.bytes[bit / 8] >> (bit % 8) & 1; }

// A memcpy of a size known only at run time is a call, which would cost more than the instruction.
inline void CopyElement(void* to, const void* from, int bytes)
{
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
    }
}

inline bool IsFull(const Mask& mask)
{
    uint64_t words[4];
    memcpy(words, &mask, sizeof mask);
    return !~(words[0] & words[1] & words[2] & words[3]);
}

}  // namespace standin
