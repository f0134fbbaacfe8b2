#pragma once

#include "backend/cuda/context.hpp"

namespace hotkern::backend::cuda {

class CudaEvent final : public Event {
public:
    /// Borrows the host's event.
    CudaEvent(Native context, Native event);

    /// For a command that is about to enter `stream`, whose context is current. Call `record` after the command.
    CudaEvent(Native context, CUstream_st *stream, bool timing, bool captured);

    CudaEvent(const CudaEvent &) = delete;
    CudaEvent &operator=(const CudaEvent &) = delete;
    ~CudaEvent() override;

    void record(CUstream_st *stream);

    /// Makes later commands of `stream`, whose context is current, follow the event.
    void hold_back(CUstream_st *stream, bool stream_is_captured);

    void wait() override;
    bool done() override;
    double milliseconds() override;
    double milliseconds_since(Event &earlier) override;

private:
    enum class Origin { host, queue, capture };

    CUevent_st *end() const { return handle_of<CUevent_st>(native); }
    void require_outside_capture() const;
    double milliseconds_from(CUevent_st *start) const;

    Origin origin_;
    CUevent_st *start_ = nullptr;
};

} // namespace hotkern::backend::cuda
