#pragma once

#include <hotkern/trace/expr.hpp>

#include <cstdint>

// Counter-based random numbers. Each is a function of three integers of 64 bits alone, and has the same bits on every
// device. A draw may be a vector of up to 16 bytes, which costs little more than its first lane.

namespace hotkern {

#define HOTKERN_DETAIL_RANDOM(distribution, Default)                                                                   \
    template <class T = Default>                                                                                       \
    Expr random_##distribution(const Operand &seed, const Operand &index, const Operand &stream = 0) {                 \
        return Expr(detail::builder(seed.where)                                                                        \
                        .random(detail::Distribution::distribution, type_of<T>(), seed.ref, index.ref, stream.ref));   \
    }

/// Unsigned integers of 32 or 64 bits: Philox4x32-10, with `seed` as its key, and `index` and `stream` as its counter.
HOTKERN_DETAIL_RANDOM(bits, std::uint32_t)
/// Floats or doubles that are uniform from 0 up to, and not including, 1.
HOTKERN_DETAIL_RANDOM(uniform, float)
/// Floats or doubles that are normal, with mean 0 and variance 1.
HOTKERN_DETAIL_RANDOM(normal, float)

#undef HOTKERN_DETAIL_RANDOM

} // namespace hotkern
