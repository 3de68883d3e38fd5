// The ACL calls. A launch only queues its kernel, so results are there after a synchronisation and no sooner.
#include <stdlib.h>
#include <string.h>

#include <map>
#include <vector>

#include "core.h"

namespace {

constexpr int INVALID_PARAMETER = 100000, REPEATED_INIT = 100002, NO_DEVICE = 107001, CORE_EXCEPTION = 507035;
constexpr int HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2;

struct Queued {
    standin::Kernel kernel;
    uint32_t cores;
    uint8_t *out, *in;
    uint32_t first, second;
};

std::vector<Queued> queue;
std::map<uintptr_t, size_t> allocations;
bool initialised, broken;
int device = -1;

const char* Setting(const char* name, const char* otherwise) { return getenv(name) ? getenv(name) : otherwise; }

}  // namespace

namespace standin {

int CurrentDevice() { return device; }

bool IsDeviceMemory(const void* address, size_t bytes)
{
    auto after = allocations.upper_bound(uintptr_t(address));
    if (after == allocations.begin()) return false;
    --after;
    return uintptr_t(address) + bytes <= after->first + after->second;
}

// Like the real launch, this reports nothing: a kernel given a wrong stream just never runs.
void Launch(Kernel kernel, uint32_t cores, uint32_t, void* stream, uint8_t* out, uint8_t* in, uint32_t first, uint32_t second)
{
    if (stream == &queue) queue.push_back({kernel, cores, out, in, first, second});
}

}  // namespace standin

extern "C" {

int aclInit(const char*)
{
    if (initialised) return REPEATED_INIT;
    initialised = true;
    return 0;
}

int aclrtGetDeviceCount(uint32_t* count)
{
    *count = atoi(Setting("STANDIN_DEVICES", "1"));
    return 0;
}

int aclrtSetDevice(int32_t number)
{
    uint32_t count;
    aclrtGetDeviceCount(&count);
    if (!initialised || uint32_t(number) >= count) return NO_DEVICE;
    device = number;
    return 0;
}

const char* aclrtGetSocName() { return device < 0 ? nullptr : Setting("STANDIN_SOC", "Ascend950PR_standin"); }

int aclrtCreateStream(void** stream)
{
    *stream = &queue;
    return device < 0 ? NO_DEVICE : 0;
}

int aclrtMalloc(void** address, size_t bytes, int policy)
{
    if (device < 0 || !bytes || policy) return INVALID_PARAMETER;
    *address = calloc(bytes, 1);
    allocations[uintptr_t(*address)] = bytes;
    return 0;
}

int aclrtFree(void* address)
{
    if (!allocations.erase(uintptr_t(address))) return INVALID_PARAMETER;
    free(address);
    return 0;
}

int aclrtMemcpy(void* destination, size_t capacity, const void* source, size_t bytes, int kind)
{
    if (bytes > capacity || standin::IsDeviceMemory(destination, bytes) != (kind == HOST_TO_DEVICE) ||
        standin::IsDeviceMemory(source, bytes) != (kind == DEVICE_TO_HOST)) {
        return INVALID_PARAMETER;
    }
    memcpy(destination, source, bytes);
    return 0;
}

// After one fault the device stays unusable for the rest of the process.
int aclrtSynchronizeStream(void* stream)
{
    if (stream != &queue) return INVALID_PARAMETER;
    for (const Queued& next : queue) {
        broken = broken || !standin::RunKernel(next.kernel, next.cores, next.out, next.in, next.first, next.second);
    }
    queue.clear();
    return broken ? CORE_EXCEPTION : 0;
}

}  // extern "C"
