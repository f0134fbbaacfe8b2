// A libcuda.so.1 with one GPU that runs nothing. It ends the process, as the real one may, when it is given a handle
// whose context has ended. A real driver does not say reliably that this has happened.

#include "backend/cuda/api.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace {

namespace cuda = hotkern::backend::cuda;
using Word = std::uintptr_t;

constexpr Word context_handle = 0xC0DE000; // every context has it, as a primary one does after each reset
constexpr Word first_handle = Word{0xFA} << 48U, handle_step = Word{1} << 32U;
constexpr int context_is_destroyed = 709;

struct FakeDriver {
    std::mutex mutex;
    Word context_id = 0; ///< 0 while there is no context
    Word contexts_made = 0;
    std::vector<Word> owners; ///< Each handle's context id; 0 once it is released
};

FakeDriver &fake = *new FakeDriver;
thread_local int contexts_pushed = 0;

template <class Value>
int answer(Word place, Value value) {
    if (place != 0)
        std::memcpy(reinterpret_cast<void *>(place), &value, sizeof value);
    return 0;
}

int begin_context(Word place) {
    if (fake.context_id == 0)
        fake.context_id = ++fake.contexts_made;
    return answer(place, context_handle);
}

int attribute(Word place, int which) {
    const std::map<int, int> usual{{cuda::device_major, 9},
                                   {cuda::device_minor, 0},
                                   {cuda::device_warp_size, 32},
                                   {cuda::device_max_threads, 1024}};
    return answer(place, usual.contains(which) ? usual.at(which) : 65535);
}

Word *owner_of(Word handle) {
    const Word index = (handle - first_handle) / handle_step;
    return handle >= first_handle && index < fake.owners.size() ? &fake.owners[index] : nullptr;
}

int call_in_context(std::string_view name, std::span<const Word> given) {
    const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    if (fake.context_id == 0)
        return context_is_destroyed;
    if (name == "cuCtxGetId")
        return answer(given[1], fake.context_id);
    if (name == "cuFuncGetAttribute")
        return answer(given[0], static_cast<int>(given[1]) == cuda::function_max_threads ? 1024 : 0);
    if (has("Destroy") || has("Free") || has("Unload")) {
        if (Word *const owner = owner_of(given[0]))
            *owner = 0;
    } else if (has("HostAlloc")) {
        static std::vector<std::vector<char>> &pinned = *new std::vector<std::vector<char>>;
        return answer(given[0], pinned.emplace_back(given[1]).data());
    } else if (has("Create") || has("Alloc") || has("Load") || has("Instantiate") || has("GetFunction") || has("Add")) {
        fake.owners.push_back(fake.context_id);
        return answer(given[0], first_handle + (fake.owners.size() - 1) * handle_step);
    }
    return 0;
}

int call(std::string_view name, std::span<const Word> given) {
    const std::lock_guard lock(fake.mutex);
    for (const Word word : given)
        if (const Word *const owner = owner_of(word); owner != nullptr && (*owner == 0 || *owner != fake.context_id)) {
            std::fprintf(stderr, "%.*s was given a handle that is gone\n", static_cast<int>(name.size()), name.data());
            std::abort();
        }
    if (name == "cuInit" || name == "cuThreadExchangeStreamCaptureMode" || name == "cuDeviceGetName")
        return 0;
    if (name == "cuGetErrorName" || name == "cuGetErrorString")
        return cuda::error_invalid_value;
    if (name == "cuDriverGetVersion")
        return answer(given[0], 13000);
    if (name == "cuDeviceGetCount")
        return answer(given[0], 1);
    if (name == "cuDeviceGet" || name == "cuCtxGetDevice")
        return answer(given[0], 0);
    if (name == "cuDeviceTotalMem_v2")
        return answer(given[0], Word{1} << 30U);
    if (name == "cuDeviceGetAttribute")
        return attribute(given[0], static_cast<int>(given[1]));
    if (name == "cuDevicePrimaryCtxRetain")
        return begin_context(given[0]);
    if (name == "cuCtxGetCurrent")
        return answer(given[0], contexts_pushed != 0 ? context_handle : 0);
    if (name == "cuCtxPushCurrent_v2" || name == "cuCtxPopCurrent_v2") {
        contexts_pushed += name == "cuCtxPushCurrent_v2" ? 1 : -1;
        return 0;
    }
    return call_in_context(name, given);
}

/// The first six parameters are passed in registers, and all of them are words.
template <class... Parameters>
constexpr std::size_t words = std::min<std::size_t>(sizeof...(Parameters), 6);

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
namespace hotkern::backend::cuda {
#pragma GCC visibility push(default)
extern "C" {

#define HOTKERN_FAKE(ours, name, ...)                                                                                  \
    int name(Word a, Word b, Word c, Word d, Word e, Word f) {                                                         \
        const Word given[] = {a, b, c, d, e, f};                                                                       \
        return call(#name, {given, words<__VA_ARGS__>});                                                               \
    }
HOTKERN_CUDA_FUNCTIONS(HOTKERN_FAKE)

int cuCtxCreate_v2(Word place, unsigned, int) {
    const std::lock_guard lock(fake.mutex);
    return begin_context(place);
}

int cuCtxDestroy_v2(Word) {
    const std::lock_guard lock(fake.mutex);
    fake.context_id = 0;
    return 0;
}

int cuDevicePrimaryCtxReset_v2(int) {
    return cuCtxDestroy_v2(context_handle);
}
}
#pragma GCC visibility pop
} // namespace hotkern::backend::cuda
// NOLINTEND(readability-identifier-naming)
