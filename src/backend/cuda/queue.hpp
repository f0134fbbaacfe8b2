#pragma once

#include "backend/cuda/event.hpp"

#include <atomic>
#include <mutex>
#include <thread>

namespace hotkern::backend::cuda {

class CudaQueue final : public Queue, public std::enable_shared_from_this<CudaQueue> {
public:
    /// Makes a stream that does not synchronise with the default one.
    CudaQueue(Native context, bool timing);

    /// Borrows the host's stream.
    CudaQueue(Native context, Native stream, bool timing);

    CudaQueue(const CudaQueue &) = delete;
    CudaQueue &operator=(const CudaQueue &) = delete;
    ~CudaQueue() override;

    void finish() override;
    void flush() override {}
    void mark(const Sync &sync) override;
    std::shared_ptr<Event> try_mark() override;
    void transfer(const Transfer &transfer, bool blocking, const Sync &sync) override;
    void fill(Memory &memory, std::size_t offset, std::size_t bytes, std::string_view pattern,
              const Sync &sync) override;
    bool is_being_captured() const override;
    bool reaches(const Resource &resource) const override { return resource.api == Api::cuda; }
    std::unique_ptr<Graph> make_graph() override;

    CUstream_st *stream() const { return handle_of<CUstream_st>(native); }

    /// Empty unless the stream is being captured. The context must be current.
    Capture capture() const;

    /// Whether a plain launch can skip `submit`, but for `note_user`.
    bool launches_in_any_context() const { return launches_in_any_context_; }

    /// Runs `command`, which puts work into `stream()`, in the context and between the events of `sync`.
    template <class Command>
    void submit(const Sync &sync, const Command &command) {
        const CurrentContext scope(domain);
        note_user();
        if (sync.wait.empty() && sync.signal == nullptr)
            return command();
        std::shared_ptr<CudaEvent> event = begin_command(sync);
        command();
        if (event != nullptr) {
            event->record(stream());
            *sync.signal = std::move(event);
        }
    }

    /// Call before each command.
    [[gnu::always_inline]] void note_user() {
        const std::thread::id self = std::this_thread::get_id();
        if (last_user_.load(std::memory_order_relaxed) != self)
            last_user_.store(self, std::memory_order_relaxed);
        if (int status = 0; may_be_closed() && driver.capture_status(stream(), &status) == success && status != 0)
            [[unlikely]]
            witness();
    }

    /// The graph that this queue's commands are being captured into, if the calling thread gave the last of them.
    /// Unlike `capture`, it is safe after the host has closed the stream.
    CUgraph_st *graph_of_this_thread() const;

private:
    bool may_be_closed() const { return !owns_stream_ && native > per_thread_stream; }
    void witness();
    void set_stream(Native stream);
    std::shared_ptr<CudaEvent> begin_command(const Sync &sync);

    bool timing_;
    bool owns_stream_ = false;
    bool launches_in_any_context_ = false;
    std::atomic<std::thread::id> last_user_{};

    /// A stream of hotkern's that has joined the last capture of the host's stream, and so can be asked in its place.
    std::atomic<CUstream_st *> witness_{nullptr};
    std::atomic<unsigned long> witnessed_{0}; ///< That capture's id
    std::mutex witness_mutex_;
};

/// The graph into which a queue that this thread used last is being captured; null if there is none.
CUgraph_st *graph_being_captured();

} // namespace hotkern::backend::cuda
