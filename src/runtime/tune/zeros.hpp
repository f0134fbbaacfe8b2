#pragma once

#include <hotkern/buffer.hpp>
#include <hotkern/type.hpp>

#include <cstdint>
#include <string_view>

// On arrays of zeros a wrong candidate looks right. This finds them, and gives their copies other numbers.

namespace hotkern::runtime {

/// Whether it is a floating-point number or a vector of them.
bool is_of_floats(const Type &type);

/// The bytes are elements of `type`. A float's sign is ignored.
bool holds_only_zeros(std::string_view bytes, const Type &type);

/// The same for device memory, which is read only as far as need be.
bool holds_only_zeros(const Queue &queue, const Buffer &memory, const Type &type);

/// Random numbers for an array of floats. They are from 1/16 to below 1, which suits roots, logarithms and divisions.
class RandomFill {
public:
    /// Equal seeds give equal numbers.
    RandomFill(const Queue &queue, Buffer memory, Scalar scalar, std::uint64_t seed);

    /// Enqueues the writing of the same numbers each time.
    void apply(const Queue &queue) const;

private:
    Buffer memory_;
    Buffer period_; ///< The first numbers, which the rest repeat. Empty if the device has no room for them.
};

} // namespace hotkern::runtime
