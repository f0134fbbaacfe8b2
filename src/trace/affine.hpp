#pragma once

#include <hotkern/trace/builder.hpp>

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

// Integers that the host can reason about. A *term* is the same for every work-item, and is known at the launch. An
// *affine* value is a term plus a multiple of each id, where the factors are terms too.

namespace hotkern::trace {

/// An index into a list of terms.
using TermId = std::uint32_t;
inline constexpr TermId zero_term = 0;

struct Term {
    enum class Kind : std::uint8_t {
        constant,
        slot,   ///< `value` is an index into Graph::slots
        offset, ///< For this and the next three, `value` is a dimension of the launch
        global_size,
        local_size,
        group_count,
        add, ///< From here on, operations on two earlier terms
        multiply,
        divide,
        remainder,
        min,
        max,
    };

    Kind kind = Kind::constant;
    std::int64_t value = 0;
    TermId left = zero_term;
    TermId right = zero_term;

    auto operator<=>(const Term &) const = default;
};

/// Nothing if the result overflows, or if a division has an operand that signed and unsigned types would disagree on.
std::optional<std::int64_t> compute(Term::Kind operation, std::int64_t left, std::int64_t right);

/// The global, local and group ids, each in three dimensions.
inline constexpr std::size_t id_kinds = 9;

constexpr std::size_t id_index(detail::WorkItem what, std::size_t dimension) {
    return 3 * static_cast<std::size_t>(what) + dimension;
}

struct Affine {
    TermId base = zero_term;
    std::array<TermId, id_kinds> factors{};

    bool is_uniform() const { return factors == std::array<TermId, id_kinds>{}; }
    auto operator<=>(const Affine &) const = default;
};

/// Makes terms and affine values. It folds constants, and equal terms get one id.
class TermPool {
public:
    TermPool() { constant(0); }

    TermId leaf(Term::Kind kind, std::int64_t value) { return intern({kind, value}); }
    TermId constant(std::int64_t value) { return leaf(Term::Kind::constant, value); }
    TermId apply(Term::Kind operation, TermId left, TermId right);

    Affine sum(const Affine &left, const Affine &right);
    Affine scaled(const Affine &value, TermId factor);
    Affine difference(const Affine &left, const Affine &right) { return sum(left, scaled(right, constant(-1))); }

    const std::vector<Term> &terms() const { return terms_; }

private:
    TermId intern(const Term &term);

    std::vector<Term> terms_;
    std::map<Term, TermId> ids_;
};

} // namespace hotkern::trace
