#pragma once

#include "backend/cuda/context.hpp"

namespace hotkern::backend::cuda {

/// A stream capture that is under way.
struct Capture {
    CUgraph_st *graph = nullptr;
    unsigned long id = 0;

    explicit operator bool() const { return graph != nullptr; }
};

class CudaEvent final : public Event {
public:
    /// Borrows the host's event.
    CudaEvent(Native context, Native event);

    /// For a command that is about to enter `stream`, whose context is current. Call `record` after the command.
    CudaEvent(Native context, CUstream_st *stream, bool timing, const Capture &capture);

    CudaEvent(const CudaEvent &) = delete;
    CudaEvent &operator=(const CudaEvent &) = delete;
    ~CudaEvent() override;

    void record(CUstream_st *stream);

    /// Makes later commands of `stream`, whose context is current, follow the event.
    void hold_back(CUstream_st *stream, const Capture &of_stream);

    bool is_captured() const { return origin_ == Origin::capture; }

    void wait() override;
    bool done() override;
    double milliseconds() override;
    double milliseconds_since(Event &earlier) override;

private:
    enum class Origin { host, queue, capture };

    CUevent_st *end() const { return handle_of<CUevent_st>(native); }
    double milliseconds_from(CUevent_st *start) const;

    Origin origin_;
    unsigned long capture_id_ = 0;
    CUevent_st *start_ = nullptr;
};

} // namespace hotkern::backend::cuda
