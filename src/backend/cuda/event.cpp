#include "backend/cuda/event.hpp"

namespace hotkern::backend::cuda {

namespace {

[[noreturn]] void throw_untimed() {
    throw Error("cannot tell an event's time, since none was taken. Make its queue with `.timing = true`");
}

} // namespace

CudaEvent::CudaEvent(Native context, Native event) : origin_(Origin::host) {
    set_handles(*this, event, context);
    may_be_captured = true;
}

// Delegating makes the destructor run if the body throws.
CudaEvent::CudaEvent(Native context, CUstream_st *stream, bool timing, const Capture &capture) : CudaEvent(context, 0) {
    origin_ = capture ? Origin::capture : Origin::queue;
    may_be_captured = is_captured();
    capture_id_ = capture.id;
    const bool timed = timing && !capture;
    CUevent_st *event = nullptr;
    check(driver.create_event(&event, timed ? 0 : event_without_timing), "make an event");
    native = native_of(event);
    if (timed) {
        check(driver.create_event(&start_, 0), "make an event");
        check(driver.record_event(start_, stream), "record an event");
    }
}

CudaEvent::~CudaEvent() {
    if (origin_ == Origin::host)
        return;
    release_now(domain, [this] {
        for (CUevent_st *event : {start_, end()})
            if (event != nullptr)
                driver.destroy_event(event);
    });
}

void CudaEvent::record(CUstream_st *stream) {
    check(driver.record_event(end(), stream), "record an event");
}

void CudaEvent::hold_back(CUstream_st *stream, const Capture &of_stream) {
    // A graph cannot depend on work outside it. Once that work is done, every launch of the graph follows it.
    if (of_stream && origin_ == Origin::queue)
        return wait();
    // An event means nothing outside its own capture. The driver refuses it, and would spoil another capture.
    if (of_stream && is_captured() && of_stream.id != capture_id_)
        return;
    if (const Result result = driver.wait_in_stream(stream, end(), 0); !is_captured() || result != error_invalid_value)
        check(result, "make a queue wait for an event");
}

void CudaEvent::wait() {
    if (is_captured())
        throw DeviceError("cannot wait for an event that was signalled in a stream capture: it only "
                          "orders the captured commands. Wait for the stream that the graph is launched in",
                          error_captured_event);
    const BesideCapture scope(domain);
    check(driver.wait_for_event(end()), "wait for an event");
}

bool CudaEvent::done() {
    if (is_captured()) // it never happens, and asking would spoil the capture
        return false;
    const BesideCapture scope(domain);
    const Result result = driver.query_event(end());
    if (result == error_not_ready)
        return false;
    check(result, "ask whether an event is done");
    return true;
}

double CudaEvent::milliseconds_from(CUevent_st *start) const {
    const BesideCapture scope(domain);
    float elapsed = 0;
    const Result result = driver.elapsed_time(&elapsed, start, end());
    if (result == error_invalid_handle)
        throw_untimed();
    check(result, "read an event's time");
    return elapsed;
}

double CudaEvent::milliseconds() {
    if (start_ == nullptr)
        throw_untimed();
    return milliseconds_from(start_);
}

double CudaEvent::milliseconds_since(Event &earlier) {
    if (earlier.api != api || earlier.domain != domain)
        throw ArgumentError("cannot tell the time between events of two devices: their clocks are unrelated");
    return milliseconds_from(handle_of<CUevent_st>(earlier.native));
}

} // namespace hotkern::backend::cuda
