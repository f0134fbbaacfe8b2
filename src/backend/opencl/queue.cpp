#include "backend/opencl/queue.hpp"

#include "backend/opencl/copy.hpp"
#include "backend/opencl/event.hpp"
#include "backend/opencl/hardware.hpp"
#include "backend/opencl/variants.hpp"

#include <utility>

namespace hotkern::backend::opencl {

namespace {

/// PoCL's single-threaded device runs each command inside the call that enqueues it. Up to PoCL 4, it deadlocks if a
/// command has to wait for another device's.
bool is_pocl_basic(cl_device_id device) {
    const std::string name = query_text(cl.GetDeviceInfo, device, CL_DEVICE_NAME);
    return (name.starts_with("basic-") || name.starts_with("cpu-minimal-")) &&
           is_pocl_platform(query<cl_platform_id>(cl.GetDeviceInfo, device, CL_DEVICE_PLATFORM));
}

} // namespace

ClQueue::WaitList::WaitList(ClQueue &queue, const Sync &sync) {
    if (sync.wait.size() > std::size(few_)) {
        many_.resize(sync.wait.size());
        events_ = many_.data();
    }
    for (Event *const each : sync.wait) {
        auto &event = static_cast<ClEvent &>(*each);
        if (queue.host_must_wait_ &&
            query<cl_command_type>(cl.GetEventInfo, event.handle(), CL_EVENT_COMMAND_TYPE) != CL_COMMAND_USER)
            event.wait();
        const cl_int stage = status_of(event.handle());
        // Some drivers hang when a command waits for an event that has already failed.
        if (stage < 0)
            fail_on_device("wait for an event", stage, event.kernel());
        if (stage == CL_COMPLETE)
            continue;
        event.submit();
        queue.watch_prerequisite(event.handle());
        events_[size_++] = event.handle();
    }
}

ClQueue::ClQueue(std::shared_ptr<ClContext> context, Owned<cl_command_queue> queue)
    : context_(std::move(context)), queue_(std::move(queue)) {
    native = to_native(queue_.get());
    domain = to_native(context_->handle());
    host_must_wait_ = is_pocl_basic(query<cl_device_id>(cl.GetCommandQueueInfo, handle(), CL_QUEUE_DEVICE));
    prerequisites_.reserve(64);
}

ClQueue::~ClQueue() {
    if (!may_release())
        return;
    cl.Flush(handle()); // events may put off the release, which would do that
    report_finished_variants();
}

void ClQueue::watch_prerequisite(cl_event event) {
    const std::lock_guard lock(mutex_);
    if (!prerequisites_.empty() && prerequisites_.back().get() == event)
        return;
    if (prerequisites_.size() == prerequisites_.capacity()) {
        drop_finished_prerequisites();
        prerequisites_.reserve(2 * prerequisites_.size()); // so that the sweeps stay rare
    }
    prerequisites_.push_back(retain(cl.RetainEvent, event));
}

void ClQueue::drop_finished_prerequisites() {
    std::erase_if(prerequisites_, [&](const Owned<cl_event> &event) {
        const cl_int stage = status_of(event.get());
        if (stage < 0)
            prerequisite_failure_ = stage;
        return stage <= CL_COMPLETE;
    });
}

/// Follows each call that has waited for all earlier commands.
void ClQueue::conclude(std::string_view action, cl_int status) {
    cl_int dropped = CL_SUCCESS;
    {
        const std::lock_guard lock(mutex_);
        drop_finished_prerequisites();
        dropped = std::exchange(prerequisite_failure_, CL_SUCCESS);
    }
    if (dropped != CL_SUCCESS)
        throw DeviceError("cannot " + std::string(action) + ": an event that the queue waited for failed with " +
                              status_name(dropped),
                          dropped);
    if (status != CL_SUCCESS)
        fail_on_device(action, status, last_kernel_);
    report_finished_variants();
}

void ClQueue::signal(const Sync &sync, Owned<cl_event> event) {
    if (sync.signal != nullptr)
        *sync.signal = std::make_shared<ClEvent>(std::move(event), domain, queue_, last_kernel_);
}

void ClQueue::finish() {
    conclude("finish a queue", cl.Finish(handle()));
}

void ClQueue::flush() {
    if (const cl_int status = cl.Flush(handle()); status != CL_SUCCESS)
        fail_on_device("flush a queue", status, last_kernel_);
}

void ClQueue::mark(const Sync &sync) {
    const WaitList waits(*this, sync);
    if (waits.size() == 0 && sync.signal == nullptr)
        return;
    cl_event event = nullptr;
    check(cl.EnqueueMarkerWithWaitList(handle(), waits.size(), waits.data(), &event), "enqueue a marker");
    signal(sync, Owned<cl_event>(event));
}

void ClQueue::transfer(const Transfer &transfer, bool blocking, const Sync &sync) {
    const WaitList waits(*this, sync);
    const bool on_device = transfer.to != nullptr && transfer.from != nullptr;
    const bool holds_pinned = !on_device && !blocking && context_->is_pinned(transfer.host);
    cl_event event = nullptr;
    cl_event *const wanted = sync.signal != nullptr || holds_pinned ? &event : nullptr;
    const char *action = on_device                ? "copy between buffers"
                         : transfer.to != nullptr ? "copy to the device"
                                                  : "copy to the host";
    const cl_int status = enqueue_copy(handle(), transfer, blocking, {waits.size(), waits.data(), wanted});
    Owned<cl_event> owned(event);
    if (blocking)
        conclude(action, status);
    check(status, action);
    if (holds_pinned) {
        flush();
        context_->note_pinned_copy(transfer.host, handle(), event);
    }
    signal(sync, std::move(owned));
}

void ClQueue::fill(Memory &memory, std::size_t offset, std::size_t bytes, std::string_view pattern, const Sync &sync) {
    const WaitList waits(*this, sync);
    cl_event event = nullptr;
    cl_event *const wanted = sync.signal != nullptr ? &event : nullptr;
    check(enqueue_fill(handle(), memory, offset, bytes, pattern, {waits.size(), waits.data(), wanted}),
          "fill a buffer");
    signal(sync, Owned<cl_event>(event));
}

bool ClQueue::reaches(const Resource &resource) const {
    return resource.api == Api::opencl && resource.domain == domain;
}

} // namespace hotkern::backend::opencl
