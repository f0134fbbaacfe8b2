#pragma once

#include "template/values.hpp"

#include <cstddef>
#include <cstdint>

namespace hotkern::templates {

struct Limits {
    std::size_t text_bytes = std::size_t{64} << 20;
    std::uint64_t steps = std::uint64_t{1} << 25;
};

/// Bounds a render's time and memory together: all work and all that is allocated costs steps.
class Budget {
public:
    explicit Budget(const Limits &limits) : limits_(limits), left_(limits.steps) {}

    void spend(std::uint64_t steps) {
        if (steps > left_)
            refuse();
        left_ -= steps;
    }

    /// Before a list is made.
    void spend_elements(Integer count) {
        if (count > left_)
            refuse();
        spend(static_cast<std::uint64_t>(count) * 8);
    }

    /// Before `bytes` are written, which make a text `total` bytes long.
    void spend_text(Integer bytes, Integer total) {
        if (total > limits_.text_bytes)
            fail("the rendered text is larger than {} MiB, which is the limit", limits_.text_bytes >> 20);
        spend(4 + static_cast<std::uint64_t>(bytes) / 8);
    }

    void spend_text(Integer bytes) { spend_text(bytes, bytes); }

private:
    [[noreturn]] void refuse() const {
        fail("rendering takes more than {} steps, which is the limit; check the sizes of the loops and lists here",
             limits_.steps);
    }

    Limits limits_;
    std::uint64_t left_;
};

} // namespace hotkern::templates
