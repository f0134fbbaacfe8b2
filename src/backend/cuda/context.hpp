#pragma once

#include "backend/cuda/api.hpp"
#include "backend/device.hpp"
#include "support/fork.hpp"

#include <functional>

namespace hotkern::backend::cuda {

// A context needs no object of hotkern's: a primary one is retained for ever, and the host keeps its own alive.

/// Makes a context current for a scope. Throws DeviceError if the driver refuses it, or has shut down.
class CurrentContext {
public:
    explicit CurrentContext(Native context) {
        CUctx_st *current = nullptr;
        driver.current_context(&current);
        pushed_ = native_of(current) != context;
        if (pushed_)
            check(driver.push_context(handle_of<CUctx_st>(context)), "enter the CUDA context");
    }
    CurrentContext(const CurrentContext &) = delete;
    CurrentContext &operator=(const CurrentContext &) = delete;
    ~CurrentContext() {
        CUctx_st *ours = nullptr;
        if (pushed_)
            driver.pop_context(&ours);
    }

private:
    bool pushed_;
};

/// For calls that allocate, free or wait: the driver would otherwise refuse them, and spoil the capture, while any
/// stream in the process is being captured.
class BesideCapture : public CurrentContext {
public:
    explicit BesideCapture(Native context) : CurrentContext(context) { driver.exchange_capture_mode(&mode_); }
    ~BesideCapture() { driver.exchange_capture_mode(&mode_); }

private:
    int mode_ = capture_relaxed;
};

inline void set_handles(Resource &resource, Native native, Native context) {
    resource.native = native;
    resource.domain = context;
    resource.api = Api::cuda;
}

/// Runs `release` in the context, unless the driver is gone. For destructors.
template <class Release>
void release_now(Native context, const Release &release) noexcept {
    if (!support::drivers_usable())
        return;
    try {
        const BesideCapture scope(context);
        release();
    } catch (const std::exception &) {
        // The driver has shut down or the context is destroyed, and all that was in it has gone too.
    }
}

/// Likewise, for what a captured graph may refer to: if this thread is capturing one of hotkern's queues, `release`
/// runs only after that graph and its instances are destroyed.
void release_after_capture(Native context, std::function<void()> release) noexcept;

/// Runs the releases whose graphs are gone. The driver reports that on a thread which may not call it.
void run_due_releases() noexcept;

} // namespace hotkern::backend::cuda
