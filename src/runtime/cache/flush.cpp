#include "runtime/cache/flush.hpp"

#include <hotkern/program.hpp>

#include <utility>

namespace hotkern {

namespace {
const runtime::FlushHook *first_flush_hook = nullptr; // changes only while the library is being loaded
} // namespace

runtime::FlushHook::FlushHook(void (*store)()) noexcept : store_(store), next_(std::exchange(first_flush_hook, this)) {}

void runtime::FlushHook::run_all() {
    for (const FlushHook *hook = first_flush_hook; hook != nullptr; hook = hook->next_)
        hook->store_();
}

void flush_cache() {
    runtime::FlushHook::run_all();
}

} // namespace hotkern
