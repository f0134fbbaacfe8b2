#pragma once

#include "backend/opencl/owned.hpp"

#include <atomic>

namespace hotkern::backend::opencl {

class ClEvent final : public Event {
public:
    /// `unflushed` is the command's queue, unless that was flushed since. `kernel` lasts for ever, or is null.
    ClEvent(Owned<cl_event> event, Native context, SharedQueue unflushed, const char *kernel);

    static std::shared_ptr<Event> adopt(cl_event event, cl_context context);

    void wait() override;
    bool done() override;
    double milliseconds() override;
    double milliseconds_since(Event &earlier) override;

    /// Makes sure that the command will run without a further call on its queue.
    void submit();

    cl_event handle() const { return event_.get(); }
    const char *kernel() const { return kernel_; }

private:
    cl_ulong time_of(cl_profiling_info moment) const;

    Owned<cl_event> event_;
    SharedQueue queue_;
    std::atomic<bool> is_submitted_;
    const char *kernel_;
};

/// CL_COMPLETE, a positive stage before it, or a negative error.
cl_int status_of(cl_event event) noexcept;

/// Throws the DeviceError for work that failed on the device. `kernel` is the likely cause, or null.
[[noreturn]] void fail_on_device(std::string_view action, cl_int status, const char *kernel);

} // namespace hotkern::backend::opencl
