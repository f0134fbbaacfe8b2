#include "support/deep_stack.hpp"

#include <exception>
#include <pthread.h>

namespace hotkern::support {

namespace {

struct DeepCall {
    const std::function<void()> &work;
    std::exception_ptr failure;
};

void *make_deep_call(void *argument) {
    auto &call = *static_cast<DeepCall *>(argument);
    try {
        call.work();
    } catch (...) {
        call.failure = std::current_exception();
    }
    return nullptr;
}

bool start_deep_call(pthread_t &thread, DeepCall &call, std::size_t stack_size) {
    pthread_attr_t attributes;
    ::pthread_attr_init(&attributes);
    ::pthread_attr_setstacksize(&attributes, stack_size);
    const bool started = ::pthread_create(&thread, &attributes, make_deep_call, &call) == 0;
    ::pthread_attr_destroy(&attributes);
    return started;
}

} // namespace

void run_on_deep_stack(const std::function<void()> &work) {
    // Only the pages that are touched cost memory, but a limit on address space may refuse the larger size.
    constexpr std::size_t mebibyte = 1 << 20;
    DeepCall call{work, nullptr};
    pthread_t thread{};
    if (!start_deep_call(thread, call, 512 * mebibyte) && !start_deep_call(thread, call, 16 * mebibyte))
        return work();
    ::pthread_join(thread, nullptr);
    if (call.failure)
        std::rethrow_exception(call.failure);
}

} // namespace hotkern::support
