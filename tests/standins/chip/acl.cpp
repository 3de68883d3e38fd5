// The ACL calls. A launch only queues its kernel, so results are there after a synchronisation and no sooner.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <map>
#include <vector>

#include "core.h"
#include "faults.h"

namespace {

constexpr int INVALID_PARAMETER = 100000, REPEATED_INIT = 100002, NO_DEVICE = 107001, CORE_EXCEPTION = 507035;
constexpr int HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, VECTOR_CORE_NUM = 201;

struct Queued {
    standin::Kernel kernel;
    uint32_t blocks;
    standin::Arguments arguments;
};

struct Allocation {
    size_t bytes;
    int device;
};

std::map<int, std::vector<Queued>> streams;
std::map<uintptr_t, Allocation> allocations;
bool initialised;
int device = -1, lastError;
const char *message, *brokenBy;

int Fail(int status, const char* cause)
{
    message = cause;
    return lastError = status;
}

}  // namespace

namespace standin {

const char* Setting(const char* name, const char* otherwise) { return getenv(name) ? getenv(name) : otherwise; }
int CurrentDevice() { return device; }
int CoreCount() { return atoi(Setting("STANDIN_CORES", "4")); }

bool IsDeviceMemory(const void* address, size_t bytes)
{
    auto after = allocations.upper_bound(uintptr_t(address));
    if (after == allocations.begin()) return false;
    --after;
    return uintptr_t(address) + bytes <= after->first + after->second.bytes && after->second.device == device;
}

// Like the real launch, this returns nothing: its failure shows only as the last error.
void Enqueue(Kernel kernel, uint32_t blocks, void* stream, const Arguments& arguments)
{
    if (stream != &streams[device]) Fail(INVALID_PARAMETER, "the stream is not one of the current device");
    else if (Misbehaves("refuse", "launch")) Fail(INVALID_PARAMETER, "the kernel's binary does not fit this chip");
    else streams[device].push_back({kernel, blocks, arguments});
}

}  // namespace standin

extern "C" {

int aclInit(const char*)
{
    if (initialised) return REPEATED_INIT;
    initialised = true;
    return 0;
}

int aclrtGetLastError(int level)
{
    const int status = level ? INVALID_PARAMETER : lastError;
    lastError = 0;
    return status;
}

const char* aclGetRecentErrMsg() { return message; }

int aclrtGetDeviceCount(uint32_t* count)
{
    *count = atoi(standin::Setting("STANDIN_DEVICES", "1"));
    return 0;
}

int aclrtGetDeviceInfo(uint32_t, int attribute, int64_t* value)
{
    *value = standin::CoreCount();
    return attribute == VECTOR_CORE_NUM ? 0 : INVALID_PARAMETER;
}

int aclrtGetPhyDevIdByUserDevId(int32_t number, int32_t* physical)
{
    *physical = 2 * number + 1;
    return 0;
}

// Each process has chips of its own, unless STANDIN_HOST says that they are the same ones.
int aclrtDeviceGetUuid(int32_t number, char* uuid)
{
    snprintf(uuid, 16, "%d %s", number, standin::Setting("STANDIN_HOST", std::to_string(getpid()).c_str()));
    return 0;
}

int aclrtSetDevice(int32_t number)
{
    uint32_t count;
    aclrtGetDeviceCount(&count);
    if (!initialised || uint32_t(number) >= count) return Fail(NO_DEVICE, "no such device");
    device = number;
    return 0;
}

const char* aclrtGetSocName() { return device < 0 ? nullptr : standin::Setting("STANDIN_SOC", "Ascend950PR_standin"); }

int aclrtCreateStream(void** stream)
{
    *stream = &streams[device];
    return device < 0 ? NO_DEVICE : 0;
}

int aclrtMalloc(void** address, size_t bytes, int policy)
{
    if (device < 0 || !bytes || policy || posix_memalign(address, 512, bytes)) return INVALID_PARAMETER;
    allocations[uintptr_t(*address)] = {bytes, device};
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
        return Fail(INVALID_PARAMETER, "the copy's direction or size does not fit its addresses");
    }
    if (kind == HOST_TO_DEVICE || !standin::Misbehaves("stop", "download")) memcpy(destination, source, bytes);
    return 0;
}

int aclrtMemset(void* address, size_t capacity, int32_t value, size_t bytes)
{
    if (bytes > capacity || !standin::IsDeviceMemory(address, bytes)) return INVALID_PARAMETER;
    memset(address, value, bytes);
    return 0;
}

// After one fault the devices stay unusable for the rest of the process.
int aclrtSynchronizeStream(void* stream)
{
    if (stream != &streams[device]) return INVALID_PARAMETER;
    for (const Queued& next : streams[device]) {
        if (!brokenBy) brokenBy = standin::RunKernel(next.kernel, next.blocks, next.arguments);
    }
    streams[device].clear();
    return brokenBy ? Fail(CORE_EXCEPTION, brokenBy) : 0;
}

}  // extern "C"
