#include "faults.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <random>

#include "core.h"

namespace standin {
namespace {

constexpr char KINDS[] = " crash hang fault stop flip stuck0 stuck1 merge zero layout-one in-place leak busy rotate refuse ";

const char* instruction = "";
std::mt19937_64 generator;

bool Chance(double rate) { return rate >= 1 || (generator() >> 11) * 0x1p-53 < rate; }

std::vector<std::string> Split(const std::string& text, char separator)
{
    std::vector<std::string> parts(1);
    for (char next : text) {
        if (next == separator) parts.emplace_back();
        else parts.back() += next;
    }
    return parts;
}

Misbehaviour Parse(const std::string& text)
{
    const auto settings = Split(text, ','), words = Split(settings[0], ':');
    Misbehaviour found;
    found.kind = words.at(0);
    found.instruction = words.at(1);
    if (!strstr(KINDS, (" " + found.kind + " ").c_str()) || words.size() > 5) throw text;
    int* places[] = {&found.device, &found.core, &found.lane};
    for (size_t i = 2; i < words.size(); ++i) *places[i - 2] = words[i] == "*" ? -1 : stoi(words[i]);
    for (size_t i = 1; i < settings.size(); ++i) {
        const auto pair = Split(settings[i], '=');
        if (pair[0] == "bit") found.bit = stoi(pair.at(1));
        else if (pair[0] == "input") found.input = stoull(pair.at(1), nullptr, 16);
        else if (pair[0] == "rate") found.rate = stod(pair.at(1));
        else if (pair[0] == "seed") generator.seed(stoull(pair.at(1)));
        else throw text;
    }
    return found;
}

// A mistyped fault must not give a sound chip.
std::vector<Misbehaviour> FromEnvironment()
{
    std::vector<Misbehaviour> all;
    for (const std::string& text : Split(Setting("STANDIN_FAULT", ""), ' ')) {
        try {
            if (!text.empty()) all.push_back(Parse(text));
        } catch (...) {
            fprintf(stderr, "stand-in chip: STANDIN_FAULT cannot be %s\n", text.c_str());
            _exit(2);
        }
    }
    return all;
}

}  // namespace

const std::vector<Misbehaviour> MISBEHAVIOURS = FromEnvironment();

bool Misbehaviour::Hits(int at, uint64_t code) const
{
    const bool inLane = lane >= 0 ? at == lane : at == 0 || input || rate < 1;
    return inLane && input.value_or(code) == code && Chance(rate);
}

bool Applies(const Misbehaviour& each)
{
    return (each.core < 0 || each.core == CurrentCore()) && (each.device < 0 || each.device == CurrentDevice()) &&
           each.instruction == instruction;
}

bool Misbehaves(const char* kind)
{
    for (const Misbehaviour& each : MISBEHAVIOURS) {
        if (Applies(each) && each.kind == kind && Chance(each.rate)) return true;
    }
    return false;
}

bool Misbehaves(const char* kind, const char* name)
{
    instruction = name;
    return Misbehaves(kind);
}

void Issue(const char* name)
{
    instruction = name;
    if (MISBEHAVIOURS.empty()) return;
    const bool crashes = Misbehaves("crash"), hangs = Misbehaves("hang");
    if (crashes || hangs) fprintf(stderr, "stand-in chip: process %d is stuck in %s\n", getpid(), name);
    if (crashes) raise(SIGKILL);
    while (hangs) pause();
    if (Misbehaves("stop")) throw Stopped{};
    if (Misbehaves("fault")) throw Fault{"vector core exception"};
}

}  // namespace standin
