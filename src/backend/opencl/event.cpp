#include "backend/opencl/event.hpp"

#include "backend/opencl/variants.hpp"

#include <fmt/core.h>

namespace hotkern::backend::opencl {

cl_int status_of(cl_event event) noexcept {
    cl_int stage = CL_COMPLETE;
    const cl_int status = cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof stage, &stage, nullptr);
    return status != CL_SUCCESS ? status : stage;
}

void fail_on_device(std::string_view action, cl_int status, const char *kernel) {
    throw DeviceError(fmt::format("cannot {}: a command failed with {}{}", action, status_name(status),
                                  kernel != nullptr ? fmt::format("; the last kernel launched was {}", kernel) : ""),
                      status);
}

ClEvent::ClEvent(Owned<cl_event> event, Native context, SharedQueue unflushed, const char *kernel)
    : event_(std::move(event)), queue_(std::move(unflushed)), is_submitted_(!queue_), kernel_(kernel) {
    native = to_native(event_.get());
    domain = context;
}

std::shared_ptr<Event> ClEvent::adopt(cl_event event, cl_context context) {
    if (event == nullptr)
        throw ArgumentError("cannot adopt a cl_event: it is null");
    if (query<cl_context>(cl.GetEventInfo, event, CL_EVENT_CONTEXT) != context)
        throw ArgumentError("cannot adopt a cl_event: it belongs to another context. Adopt that cl_context first");
    // The queue is sure to exist only while the command waits in it, so it is flushed now. A user event has none.
    if (status_of(event) == CL_QUEUED)
        if (auto queue = query<cl_command_queue>(cl.GetEventInfo, event, CL_EVENT_COMMAND_QUEUE))
            check(cl.Flush(queue), "flush the queue of an adopted event");
    return std::make_shared<ClEvent>(retain(cl.RetainEvent, event), to_native(context), nullptr, nullptr);
}

void ClEvent::submit() {
    if (is_submitted_)
        return;
    if (const cl_int status = cl.Flush(queue_.get()); status != CL_SUCCESS)
        fail_on_device("flush the queue of an event", status, kernel_);
    is_submitted_ = true;
}

void ClEvent::wait() {
    submit();
    cl_event event = handle();
    const cl_int status = cl.WaitForEvents(1, &event);
    if (const cl_int outcome = status_of(event); outcome < 0 || status != CL_SUCCESS)
        fail_on_device("wait for an event", outcome < 0 ? outcome : status, kernel_);
    report_finished_variants();
}

bool ClEvent::done() {
    submit();
    const cl_int stage = status_of(handle());
    if (stage < 0)
        fail_on_device("query an event", stage, kernel_);
    if (stage == CL_COMPLETE)
        report_finished_variants();
    return stage == CL_COMPLETE;
}

cl_ulong ClEvent::time_of(cl_profiling_info moment) const {
    cl_ulong nanoseconds = 0;
    const cl_int status = cl.GetEventProfilingInfo(handle(), moment, sizeof nanoseconds, &nanoseconds, nullptr);
    if (status == CL_PROFILING_INFO_NOT_AVAILABLE)
        throw Error("cannot time an event: its queue takes no times. Make the queue with the `timing` option");
    check(status, "time an event");
    return nanoseconds;
}

double ClEvent::milliseconds() {
    return static_cast<double>(time_of(CL_PROFILING_COMMAND_END) - time_of(CL_PROFILING_COMMAND_START)) * 1e-6;
}

double ClEvent::milliseconds_since(Event &earlier) {
    const cl_ulong then = static_cast<ClEvent &>(earlier).time_of(CL_PROFILING_COMMAND_END);
    return static_cast<double>(static_cast<cl_long>(time_of(CL_PROFILING_COMMAND_END) - then)) * 1e-6;
}

} // namespace hotkern::backend::opencl
