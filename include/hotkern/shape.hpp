#pragma once

#include <hotkern/export.hpp>
#include <hotkern/size.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hotkern {

/// An array's extents, outermost first: `hk::Shape{rows, columns}`. With none, it is the shape of one element.
class Shape {
public:
    Shape() = default; ///< No dimensions

    /// From integers. A negative one is refused.
    template <AnyInteger... Extents>
    explicit Shape(Extents... extents) : extents_{Size(extents)...} {}

    /// With a rank that is known only at run time.
    explicit Shape(std::vector<std::size_t> extents) : extents_(std::move(extents)) {}

    std::size_t rank() const { return extents_.size(); }                                ///< The number of dimensions
    std::size_t operator[](std::size_t dimension) const { return extents_[dimension]; } ///< Unchecked
    const std::vector<std::size_t> &extents() const { return extents_; }                ///< Outermost first
    bool operator==(const Shape &) const = default;                                     ///< Compares the extents

private:
    std::vector<std::size_t> extents_;
};

/// Such as "(3, 4)".
HOTKERN_API std::string to_string(const Shape &shape);

/// As Python's slice: negative ends count from the back, ends are clamped, and a negative step goes backwards.
struct Slice {
    std::optional<std::ptrdiff_t> begin{}; ///< The first position; left out, the end at which the step starts
    std::optional<std::ptrdiff_t> end{};   ///< One step past the last position; left out, the other end
    std::ptrdiff_t step = 1;               ///< Not 0
};

/// The type of `new_axis`.
struct NewAxis {};

/// Among a view's indices, it adds a dimension of extent 1.
inline constexpr NewAxis new_axis;

/// What a view takes of one dimension: a slice, or one position, which drops the dimension. It may also be a new axis.
struct Index {
    Slice slice{};            ///< For a position, only its `begin` counts
    bool is_position = false; ///< Whether it drops the dimension
    bool is_new_axis = false; ///< Whether it adds a dimension, and takes none

    /// Adds a dimension of extent 1.
    Index(NewAxis) : is_new_axis(true) {}

    /// Keeps the dimension.
    Index(const Slice &part) : slice(part) {}

    /// Drops the dimension. A negative position counts from the back.
    template <AnyInteger T>
    Index(T position) : slice{static_cast<std::ptrdiff_t>(position)}, is_position(true) {
        if (std::is_unsigned_v<T> && *slice.begin < 0) // a huge one must not count from the back
            slice.begin = PTRDIFF_MAX;
    }
};

} // namespace hotkern
