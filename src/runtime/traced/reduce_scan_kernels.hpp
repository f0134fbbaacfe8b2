#pragma once

#include <hotkern/trace/algorithms.hpp>

#include <cstdint>

// The device's side of reductions and scans. Each group takes one stretch of the elements.

namespace hotkern::runtime {

enum class PassKind : std::uint8_t {
    reduce,    ///< out[group] gets the group's total, combined in any order
    total,     ///< The same, combined in the order of the elements
    inclusive, ///< These two start from carries[group]
    exclusive,
};

/// All that one pass's kernel depends on besides its arguments.
struct PassShape {
    PassKind step = PassKind::reduce;
    std::uint8_t lanes = 1; ///< Elements in one load
    bool has_carries = false;
    std::uint8_t items = 1; ///< Loads of a work-item in one round
    std::uint32_t local = 1;

    std::size_t tile() const { return std::size_t{local} * items * lanes; }
};

/// Whether converting values to the identity's type would cut off bits of theirs, where C++ would widen the identity.
bool is_narrower(const Type &identity, const Type &values);

struct PassKernel {
    const Argument &identity;
    SourceLocation where;
    PassShape shape;
    detail::Callback<detail::Ref(detail::Refs)> transform;
    detail::Callback<detail::Ref(detail::Ref, detail::Ref)> combine;

    /// `arguments` are the user's, then the output, the carries and the number of elements.
    void record(detail::Refs arguments) const;
};

} // namespace hotkern::runtime
