#pragma once

namespace hotkern::runtime {

/// Makes `flush_cache` call `store`. A part of the library that writes to the cache later has one at namespace scope.
class FlushHook {
public:
    explicit FlushHook(void (*store)()) noexcept;

    static void run_all();

private:
    void (*store_)();
    const FlushHook *next_;
};

} // namespace hotkern::runtime
