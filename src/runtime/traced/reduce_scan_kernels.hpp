#pragma once

#include <hotkern/trace/algorithms.hpp>

#include <cstdint>
#include <span>
#include <vector>

// The device's side of reductions and scans.

namespace hotkern::runtime {

/// The kernels. Each takes the user's arguments or an array of totals, then the output, then what is named here.
enum class PassKind : std::uint8_t {
    // In these each group takes one stretch of the elements. They take the carries and the number of elements. Their
    // text must not change, since shipped bundles are matched by it.
    reduce, ///< out[group] gets the group's total, combined in any order
    total,  ///< The same, combined in the order of the elements
    scan,   ///< Starts from carries[group]
    /// A whole scan, in which each group takes one tile. It takes zeroed status words and the number of elements.
    look_back,
    /// Reduces each segment of an axis, in order. It takes the members of a Segments.
    segments,
};

/// What a pass writes.
enum class PassOutput : std::uint8_t {
    total,
    position, ///< The member `position` of the total
    inclusive,
    exclusive,
    // The scans of a compaction, whose last argument is an array for the count.
    kept_elements,
    kept_indices,
};

/// All that one pass's kernel depends on besides its arguments.
struct PassShape {
    PassKind step = PassKind::reduce;
    PassOutput output = PassOutput::total;
    std::uint8_t lanes = 1;     ///< Elements in one load
    std::uint8_t items = 1;     ///< Loads of a work-item in one round
    bool has_carries = false;   ///< For `scan`
    bool is_last_axis = false;  ///< For `segments`
    bool adds_position = false; ///< For `segments`: each value is paired with its position on the axis
    bool is_on_totals = false;  ///< The values are an earlier pass's, and need no transform
    std::uint64_t local = 1;

    std::size_t tile() const { return local * items * lanes; }
};

/// How the work-items share an array of the shape (outer, length, inner), whose middle axis is reduced.
struct Segments {
    std::uint64_t length = 0;
    std::uint64_t inner = 1;
    std::uint64_t run = 1;        ///< Values for each work-item
    std::uint64_t width = 1;      ///< Work-items for each segment: a power of two, and 1 unless `inner` is
    std::uint64_t parts = 1;      ///< Work-items along the axis: a multiple of `width`
    std::uint64_t work_items = 0; ///< In all
};

/// A look-back reads this many totals at each level of its tree.
inline constexpr int look_back_window = 32;

/// The levels that a group of this size can read at once.
constexpr int look_back_levels(std::size_t local) {
    return local / look_back_window < 5 ? static_cast<int>(local / look_back_window) : 5;
}

/// The status words in which a look-back passes one value on.
std::size_t status_words(const Type &type);

/// Whether converting values to the identity's type would cut off bits of theirs, where C++ would widen the identity.
bool is_narrower(const Type &identity, const Type &values);

struct PassKernel {
    const Argument &identity;
    SourceLocation where;
    PassShape shape;
    const detail::ReduceScanCall &call;
};

/// Records one pass.
class PassRecorder {
public:
    /// `own` are the arguments from the output on.
    PassRecorder(const PassKernel &kernel, detail::Refs inputs, detail::Refs own);

    void record() const;

private:
    class LookBack;

    void reduce() const;
    void scan() const;
    void look_back() const;
    void segments() const;

    Expr combine(const Expr &a, const Expr &b) const;
    Expr combine_all(std::span<const Expr> values) const;
    /// The value to combine, from the arguments with each array replaced by its element.
    Expr transformed(detail::Refs items, const Expr *position = nullptr) const;
    /// Appends the values at `index`, which counts in units of `lanes`.
    void load(const Expr &index, int lanes, std::vector<Expr> &values, const Expr *position = nullptr) const;
    Expr value_at(const Expr &index, const Expr *position = nullptr) const;

    void write(const Expr &index, const Expr &value) const;
    /// For a compaction. `before` and `after` count what is kept without and with the element at `index`.
    void keep(const Expr &index, const Expr &before, const Expr &after) const;
    bool compacts() const { return shape_.output >= PassOutput::kept_elements; }
    Expr number(std::size_t argument) const;

    void scan_group(const ArrayRef &sums, const Expr &own) const;
    void write_tile(const ArrayRef &stage, const std::vector<Expr> &run, const Expr &carry, const Expr &before,
                    const Expr &base, const Expr &end) const;

    const PassKernel &kernel_;
    const PassShape &shape_;
    const Type &type_;
    int local_;
    detail::Refs inputs_;
    detail::Refs own_;
    ArrayRef out_;
    Expr count_; ///< Of the elements, or of the work-items of `segments`
    Expr identity_;
    Expr id_ = local_id();
};

} // namespace hotkern::runtime
