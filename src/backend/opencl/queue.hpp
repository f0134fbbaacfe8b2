#pragma once

#include "backend/opencl/context.hpp"

#include <atomic>

namespace hotkern::backend::opencl {

/// An in-order queue.
class ClQueue final : public Queue {
public:
    ClQueue(std::shared_ptr<ClContext> context, Owned<cl_command_queue> queue);
    ~ClQueue() override;

    void finish() override;
    void flush() override;
    void mark(const Sync &sync) override;
    void transfer(const Transfer &transfer, bool blocking, const Sync &sync) override;
    void fill(Memory &memory, std::size_t offset, std::size_t bytes, std::string_view pattern,
              const Sync &sync) override;
    bool reaches(const Resource &resource) const override;
    std::unique_ptr<Graph> make_graph() override { return nullptr; }

    cl_command_queue handle() const { return queue_.get(); }

    /// For the message of a later fault. `name` lasts for ever.
    void note_kernel(const char *name) { last_kernel_.store(name, std::memory_order_relaxed); }

    /// Hands a command's event to the caller, if one was asked for.
    void signal(const Sync &sync, Owned<cl_event> event);

    /// The events that the next command must wait for, as the driver takes them. Their queues get flushed.
    class WaitList {
    public:
        WaitList(ClQueue &queue, const Sync &sync);
        WaitList(const WaitList &) = delete;
        WaitList &operator=(const WaitList &) = delete;

        cl_uint size() const { return size_; }
        const cl_event *data() const { return size_ != 0 ? events_ : nullptr; }

    private:
        cl_event few_[32];
        std::vector<cl_event> many_;
        cl_event *events_ = few_;
        cl_uint size_ = 0;
    };

private:
    void watch_prerequisite(cl_event event);
    void drop_finished_prerequisites();
    void conclude(std::string_view action, cl_int status);

    std::shared_ptr<ClContext> context_;
    SharedQueue queue_;
    std::atomic<const char *> last_kernel_{nullptr};
    bool host_must_wait_ = false; ///< For events, since the device cannot

    // A command whose prerequisite fails is dropped, and clFinish does not tell. So the queue watches them itself.
    std::mutex mutex_;
    std::vector<Owned<cl_event>> prerequisites_;
    cl_int prerequisite_failure_ = CL_SUCCESS;
};

} // namespace hotkern::backend::opencl
