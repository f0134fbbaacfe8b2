#pragma once

#include <hotkern/export.hpp>
#include <hotkern/size.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hotkern {

/// An array's extents, outermost first: `hk::Shape{rows, columns}`. With none, it is the shape of one element.
class Shape {
public:
    Shape() = default;
    template <detail::Integer... Extents>
    explicit Shape(Extents... extents) : extents_{Size(extents)...} {}
    explicit Shape(std::vector<std::size_t> extents) : extents_(std::move(extents)) {}

    std::size_t rank() const { return extents_.size(); }
    std::size_t operator[](std::size_t dimension) const { return extents_[dimension]; }
    const std::vector<std::size_t> &extents() const { return extents_; }
    bool operator==(const Shape &) const = default;

private:
    std::vector<std::size_t> extents_;
};

/// Such as "(3, 4)".
HOTKERN_API std::string to_string(const Shape &shape);

/// As Python's slice: negative ends count from the back, ends are clamped, and a negative step goes backwards.
struct Slice {
    std::optional<std::ptrdiff_t> begin{};
    std::optional<std::ptrdiff_t> end{};
    std::ptrdiff_t step = 1;
};

/// What a view takes of one dimension: a slice, or one position, which drops the dimension.
struct Index {
    Slice slice{};
    bool is_position = false;

    Index(const Slice &part) : slice(part) {}
    template <detail::Integer T>
    Index(T position) : slice{static_cast<std::ptrdiff_t>(position)}, is_position(true) {}
};

} // namespace hotkern
