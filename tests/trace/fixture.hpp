#pragma once

#include "common/devices.hpp"
#include "common/messages.hpp"

#include <hotkern/trace.hpp>

#include <string>
#include <vector>

namespace hotkern::test {

class TraceTest : public DeviceTest {
protected:
    /// Runs the kernel. Without a CUDA device it has NVRTC compile the CUDA text too, where that is installed.
    template <class Traced, class... Arguments>
    void run(const Traced &traced, const Launch &launch, Arguments &&...arguments) const {
        traced(queue, launch, arguments...);
        static const bool needs_nvrtc_check =
            !status_of(Api::cuda).driver_problem.empty() && status_of(Api::cuda).compiler_problem.empty();
        if (needs_nvrtc_check)
            compile(Source::cuda(traced.source_for(Api::cuda, arguments...)), {.options = {"-w"}, .target = "sm_90"});
    }

    template <class T>
    Array<T> on_device(const std::vector<T> &host) const {
        return {queue, host};
    }

    template <class T = int>
    Array<T> zeros(std::size_t count) const {
        return on_device(std::vector<T>(count));
    }

    template <class T = int>
    Array<T> counting(std::size_t count) const {
        std::vector<T> host(count);
        for (std::size_t i = 0; i != count; ++i)
            host[i] = static_cast<T>(i);
        return on_device(host);
    }
};

/// The OpenCL text of a function of one array of floats.
template <class Body>
std::string text_of(const Body &body) {
    return kernel(body).source(ArrayOf<float>{});
}

template <class Body>
std::string trace_error_of(const Body &body) {
    return refusal<TraceError>([&] { text_of(body); });
}

/// As a message gives a line of the calling file.
inline std::string place(int line, const char *file = __builtin_FILE()) {
    return file + (':' + std::to_string(line));
}

} // namespace hotkern::test

namespace hk = hotkern;
