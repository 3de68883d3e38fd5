// The misbehaviours that STANDIN_FAULT asks for. docs/kernels.md gives the syntax.
#pragma once
#include <stdint.h>

#include <optional>
#include <string>
#include <vector>

namespace standin {

struct Misbehaviour {
    std::string kind, instruction;
    int device = -1, core = -1, lane = -1;  // -1: any
    int bit = 2;
    std::optional<uint64_t> input;
    double rate = 1;

    // Whether it acts on this lane now. With no lane, input or rate to go by, it acts on lane 0.
    bool Hits(int lane, uint64_t input) const;
};

extern const std::vector<Misbehaviour> MISBEHAVIOURS;

// Announces an instruction, and acts out a crash, hang, stop or fault that is asked of it.
void Issue(const char* instruction);
// Whether this is asked of the current instruction, device and core.
bool Applies(const Misbehaviour&);
bool Misbehaves(const char* kind);
bool Misbehaves(const char* kind, const char* instruction);

// The kernel ends here without a word.
struct Stopped {};

}  // namespace standin
