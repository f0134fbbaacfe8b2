#pragma once

#include "backend/cuda/api.hpp"
#include "backend/device.hpp"
#include "support/fork.hpp"

#include <functional>

namespace hotkern::backend::cuda {

/// A context from its making to its end. The host may destroy its own or reset a primary one at any time, and the
/// driver then uses the handle, and those of all that was in it, again. So a resource's domain is the address of one
/// of these, which are never freed, and the functions of this back end take such a domain as their `context`.
struct ContextLife {
    CUctx_st *handle;
    unsigned long long id; ///< The driver never repeats one
};

/// The domain of a context that is alive.
Native domain_of(CUctx_st *context);

inline CUctx_st *context_handle(Native context) {
    return handle_of<const ContextLife>(context)->handle;
}

/// If not, no handle of the context may be given to the driver.
inline bool is_alive(Native context) {
    const ContextLife &life = *handle_of<const ContextLife>(context);
    unsigned long long id = 0;
    return driver.context_id(life.handle, &id) == success && id == life.id;
}

/// Throws DeviceError unless it is alive.
Native require_alive(Native context);

/// Makes a context current for a scope. Throws DeviceError if the driver refuses it, or has shut down.
class CurrentContext {
public:
    explicit CurrentContext(Native context) {
        CUctx_st *current = nullptr;
        driver.current_context(&current);
        pushed_ = current != context_handle(context);
        if (pushed_)
            check(driver.push_context(context_handle(context)), "enter the CUDA context");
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
/// stream in the process is being captured. Throws DeviceError if the context has ended.
class BesideCapture : public CurrentContext {
public:
    explicit BesideCapture(Native context) : CurrentContext(require_alive(context)) {
        driver.exchange_capture_mode(&mode_);
    }
    ~BesideCapture() { driver.exchange_capture_mode(&mode_); }

private:
    int mode_ = capture_relaxed;
};

inline void set_handles(Resource &resource, Native native, Native context) {
    resource.native = native;
    resource.domain = context;
    resource.api = Api::cuda;
}

/// Runs `release` in the context, unless that or the driver is gone. For destructors.
template <class Release>
void release_now(Native context, const Release &release) noexcept {
    if (!support::drivers_usable() || !is_alive(context))
        return;
    try {
        const BesideCapture scope(context);
        release();
    } catch (const std::exception &) {
        // The driver has shut down, and all that was in the context has gone too.
    }
}

/// Likewise, for what a captured graph may refer to: if this thread is capturing one of hotkern's queues, `release`
/// runs only after that graph and its instances are destroyed.
void release_after_capture(Native context, std::function<void()> release) noexcept;

/// Runs the releases whose graphs are gone. The driver reports that on a thread which may not call it.
void run_due_releases() noexcept;

} // namespace hotkern::backend::cuda
