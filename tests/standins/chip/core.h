// Shared by the parts of the stand-in chip.
#pragma once
#include "standin_chip.h"

namespace standin {

// A kernel did what the hardware forbids. The stream's next synchronisation reports it.
struct Fault { const char* cause; };

// Announces an instruction, and acts out a crash, hang, stop or fault that STANDIN_FAULT asks of it.
void Issue(const char* instruction);
// Whether STANDIN_FAULT asks this kind of misbehaviour of the current instruction.
bool Misbehaves(const char* kind);

bool IsDeviceMemory(const void* address, size_t bytes);
// False where the kernel faulted.
bool RunKernel(Kernel, uint32_t cores, uint8_t*, uint8_t*, uint32_t, uint32_t);
int CurrentDevice();

inline bool IsSet(const Mask& mask, int bit) { return mask.bytes[bit / 8] >> (bit % 8) & 1; }

}  // namespace standin
