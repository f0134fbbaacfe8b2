#pragma once

#include "common/devices.hpp"
#include "common/messages.hpp"
#include "kernels.hpp"

#include <functional>

namespace hotkern::test {

using testing::Each;
using testing::ElementsAre;
using Ints = std::vector<int>;
using Floats = std::vector<float>;

/// One work-item. PoCL compiles anew for each local size, so most launches here give a local size of 1.
inline const Launch one{.global = 1, .local = 1};

inline Launch items(std::size_t count, EventList wait_for = {}, Event *signal = nullptr) {
    return {.global = count, .local = 1, .wait_for = std::move(wait_for), .signal = signal};
}

/// A queue in a second context of a device, which the tests share.
const Queue &distant_queue(const std::string &device_id);

class ConformanceTest : public DeviceTest {
protected:
    Kernel basic(std::string_view name) const { return shared_program(basic_kernels).kernel(name); }

    Array<int> zeros(std::size_t count) const { return {queue, Ints(count)}; }

    /// Keeps `set_slowly` busy for some 20 ms: a command that fails to wait for it then reads the old values.
    int slow_rounds() const { return info.type == DeviceType::cpu ? 10'000'000 : 1'000'000; }

    /// Calls `check` with the program as it was compiled, and again as it was read from a cache folder.
    void cold_and_warm(const std::string &text, const std::function<void(const Program &)> &check,
                       const BuildOptions &options = {}) const;

    /// The first device of the same make, which may be this one.
    Device first_twin() const;
};

} // namespace hotkern::test
