#pragma once

#include "runtime/array/strided_copy.hpp"

namespace hotkern::runtime {

/// The share of a command's events that one of its `count` steps takes: the first waits, and the last signals.
inline backend::Sync sync_of_step(const backend::Sync &sync, std::size_t step, std::size_t count) {
    return {step == 0 ? sync.wait : sync.wait.first(0), step + 1 == count ? sync.signal : nullptr};
}

/// Whether a kernel is quicker than a driver call for each run.
bool wants_copy_kernel(const StridedCopy &copy);

/// Enqueues a copy within the queue's domain as a kernel, which is built through the cache at its first use in a
/// context. Returns false, with nothing enqueued, if it cannot be built, as where there is no compiler.
bool copy_by_kernel(const detail::QueueState &queue, backend::Memory &to, backend::Memory &from,
                    const StridedCopy &copy, const backend::Sync &sync);

} // namespace hotkern::runtime
