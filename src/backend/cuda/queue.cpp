#include "backend/cuda/queue.hpp"

#include "backend/cuda/graph.hpp"
#include "backend/cuda/memory.hpp"
#include "support/forever.hpp"

#include <mutex>
#include <vector>

namespace hotkern::backend::cuda {

namespace {

struct LiveQueues {
    std::mutex mutex;
    std::vector<const CudaQueue *> list;
    /// By context. They are used again, since destroying a stream during its capture would spoil that.
    std::vector<std::pair<Native, CUstream_st *>> spare_witnesses;
};

Capture capture_of(CUstream_st *stream) {
    int status = 0;
    Capture found;
    if (native_of(stream) <= legacy_stream ||
        driver.capture_info(stream, &status, &found.id, &found.graph, nullptr, nullptr) != success)
        return {};
    return status == capture_active ? found : Capture{};
}

/// A stream that is in no capture. The context must be current.
CUstream_st *take_witness(Native context) {
    auto &live = support::forever<LiveQueues>();
    const std::lock_guard lock(live.mutex);
    for (auto spare = live.spare_witnesses.begin(); spare != live.spare_witnesses.end(); ++spare)
        if (CUstream_st *const stream = spare->second; spare->first == context && !capture_of(stream)) {
            live.spare_witnesses.erase(spare);
            return stream;
        }
    CUstream_st *made = nullptr;
    check(driver.create_stream(&made, stream_non_blocking), "follow a stream capture");
    return made;
}

} // namespace

CudaQueue::CudaQueue(Native context, Native stream, bool timing) : timing_(timing) {
    set_handles(*this, 0, context);
    set_stream(stream);
    auto &live = support::forever<LiveQueues>();
    const std::lock_guard lock(live.mutex);
    live.list.push_back(this);
}

CudaQueue::CudaQueue(Native context, bool timing) : CudaQueue(context, 0, timing) {
    const BesideCapture scope(context);
    CUstream_st *made = nullptr;
    check(driver.create_stream(&made, stream_non_blocking), "make a queue");
    set_stream(native_of(made));
    owns_stream_ = true;
}

CudaQueue::~CudaQueue() {
    if (!support::drivers_usable())
        return;
    {
        auto &live = support::forever<LiveQueues>();
        const std::lock_guard lock(live.mutex);
        std::erase(live.list, this);
    }
    if (owns_stream_) {
        release_after_capture(domain, [owned = stream()] { driver.destroy_stream(owned); });
    } else if (witness_ != nullptr) {
        auto &live = support::forever<LiveQueues>();
        const std::lock_guard lock(live.mutex);
        live.spare_witnesses.emplace_back(domain, witness_);
    }
}

void CudaQueue::set_stream(Native stream) {
    native = stream;
    can_be_captured = stream > legacy_stream;
    is_per_thread = stream == per_thread_stream;
    // From CUDA 13 on the driver is known to take a launch's context from its stream.
    launches_in_any_context_ = stream > per_thread_stream && driver.version >= 13000;
}

Capture CudaQueue::capture() const {
    return capture_of(stream());
}

void CudaQueue::witness() {
    const Capture capture = capture_of(stream());
    if (!capture || capture.id == witnessed_.load(std::memory_order_relaxed))
        return;
    const std::lock_guard lock(witness_mutex_);
    const BesideCapture scope(domain);
    if (witness_ == nullptr)
        witness_ = take_witness(domain);
    // There and back again, since a capture cannot end while a stream has not rejoined it.
    CudaEvent event(domain, stream(), false, capture);
    event.record(stream());
    event.hold_back(witness_, {});
    event.record(witness_);
    event.hold_back(stream(), capture);
    witnessed_ = capture.id;
}

CUgraph_st *CudaQueue::graph_of_this_thread() const {
    CUstream_st *const asked = may_be_closed() ? witness_.load() : stream();
    if (last_user_ != std::this_thread::get_id() || native_of(asked) <= legacy_stream || !is_alive(domain))
        return nullptr;
    const CurrentContext scope(domain);
    return capture_of(asked).graph;
}

bool CudaQueue::is_being_captured() const {
    const CurrentContext scope(domain);
    return static_cast<bool>(capture());
}

std::shared_ptr<CudaEvent> CudaQueue::begin_command(const Sync &sync) {
    // Waiting for a captured event draws the stream into the capture, so those go first.
    for (const bool captured : {true, false})
        for (Event *each : sync.wait)
            if (auto *const event = static_cast<CudaEvent *>(each); event->is_captured() == captured)
                event->hold_back(stream(), capture());
    return sync.signal != nullptr ? std::make_shared<CudaEvent>(domain, stream(), timing_, capture()) : nullptr;
}

void CudaQueue::finish() {
    const BesideCapture scope(domain);
    if (capture()) // the driver would refuse too, and spoil the host's capture
        fail(error_capture_unsupported, "finish a queue");
    check(driver.finish_stream(stream()), "finish a queue");
}

void CudaQueue::mark(const Sync &sync) {
    submit(sync, [] {});
}

std::shared_ptr<Event> CudaQueue::try_mark() {
    if (!owns_stream_ && native > legacy_stream)
        return nullptr;
    const BesideCapture scope(domain);
    // For the legacy stream this fails while a stream that synchronises with it is being captured.
    int status = 0;
    if (driver.capture_info(stream(), &status, nullptr, nullptr, nullptr, nullptr) != success || status != 0)
        return nullptr;
    auto event = std::make_shared<CudaEvent>(domain, stream(), false, Capture{});
    event->record(stream());
    return event;
}

void CudaQueue::transfer(const Transfer &transfer, bool blocking, const Sync &sync) {
    const BesideCapture scope(domain);
    if (blocking && capture())
        fail(error_capture_unsupported, "make a blocking copy");
    submit(sync, [&] { enqueue(copy_of(transfer), stream()); });
    if (blocking)
        check(driver.finish_stream(stream()), "finish a copy");
}

void CudaQueue::fill(Memory &memory, std::size_t offset, std::size_t bytes, std::string_view pattern,
                     const Sync &sync) {
    submit(sync, [&] { enqueue_fill(memory.native + offset, bytes, pattern, stream(), static_cast<bool>(capture())); });
}

std::unique_ptr<Graph> CudaQueue::make_graph() {
    return make_cuda_graph(shared_from_this());
}

CUgraph_st *graph_being_captured() {
    auto &live = support::forever<LiveQueues>();
    const std::lock_guard lock(live.mutex);
    for (const CudaQueue *queue : live.list)
        if (CUgraph_st *const graph = queue->graph_of_this_thread())
            return graph;
    return nullptr;
}

} // namespace hotkern::backend::cuda
