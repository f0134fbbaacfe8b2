#pragma once

#include <hotkern/trace/math.hpp>
#include <hotkern/trace/memory.hpp>

#include <cstddef>
#include <string_view>

// Small vectors and matrices. Both are traced values like any other: a Var holds one, and `select` chooses among them.

namespace hotkern {

namespace detail {
HOTKERN_API Expr linear(std::string_view function, Operands operands);
} // namespace detail

/// A matrix on the host, in row-major order with no gaps. It can be an argument, a literal or an array's element.
/// In a kernel `m[i][j]` is an element, `*` with a matrix or a vector is the matrix product, and the other operators
/// and the mathematical functions work element by element.
template <class T, unsigned Rows, unsigned Columns = Rows>
struct Mat {
    static_assert(detail::scalar_of<T>() != Scalar::none && Rows * Columns != 0, "hotkern: a matrix holds numbers");

    T m[Rows][Columns]; ///< The elements

    constexpr auto &operator[](std::size_t row) { return m[row]; }             ///< Unchecked
    constexpr const auto &operator[](std::size_t row) const { return m[row]; } ///< Unchecked
    bool operator==(const Mat &) const = default;                              ///< Compares all elements

    /// Ones on the diagonal, and zeros elsewhere.
    static constexpr Mat identity() {
        Mat ones{};
        for (unsigned k = 0; k != (Rows < Columns ? Rows : Columns); ++k)
            ones.m[k][k] = T(1);
        return ones;
    }

    /// @private
    friend const Type &hotkern_describe(const Mat *, ::HotkernGlobalScope *) {
        static const Type *const type = &detail::matrix_type(detail::scalar_of<T>(), Rows, Columns);
        return *type;
    }
};

/// A vector of these numbers and of the lanes of these vectors, in their common type: `hk::vec({position, 1.0})`.
/// Floating-point literals alone give floats.
inline Expr vec(Operands parts) {
    return detail::linear("vec", parts);
}

/// A matrix with these vectors as its rows. `hk::make<hk::Mat<T, Rows, Columns>>` makes one of its elements.
inline Expr mat(Operands rows) {
    return detail::linear("mat", rows);
}

/// A vector or a matrix from an array's last axes, at `indices` of the others. A call is refused unless those axes
/// have just its shape.
HOTKERN_API Expr load_row(const Type &type, const ArrayRef &array, Operands indices = {},
                          SourceLocation at = SourceLocation::here());

/// The same with the type as a template argument: `hk::load_row<hk::Vec<float, 3>>(points, {i})`.
template <class T>
Expr load_row(const ArrayRef &array, Operands indices = {}, SourceLocation at = SourceLocation::here()) {
    return load_row(type_of<T>(), array, indices, at);
}

/// Writes a vector or a matrix to where `load_row` would read it.
HOTKERN_API void store_row(const ArrayRef &array, Operands indices, const Operand &value);

/// The cross product of two vectors of three lanes. For two lanes it is a number.
inline Expr cross(const Operand &a, const Operand &b) {
    return detail::linear("cross", {a, b});
}

/// A vector's Euclidean length.
inline Expr length(const Operand &vector) {
    return detail::linear("length", {vector});
}

/// The vector scaled to a length of 1. A vector of zeros stays as it is.
inline Expr normalize(const Operand &vector) {
    return detail::linear("normalize", {vector});
}

/// The length of `a - b`.
inline Expr distance(const Operand &a, const Operand &b) {
    return length(detail::operators::operator-(a, b));
}

/// `a + (b - a) * t`, for numbers, vectors and matrices.
inline Expr mix(const Operand &a, const Operand &b, const Operand &t) {
    return a + detail::operators::operator-(b, a) * t;
}

/// The direction mirrored at a surface whose `normal` has a length of 1.
inline Expr reflect(const Operand &direction, const Operand &normal) {
    return direction - 2 * dot(direction, normal) * normal;
}

/// The matrix whose element `[i][j]` is `a[i] * b[j]`.
inline Expr outer(const Operand &a, const Operand &b) {
    return detail::linear("outer", {a, b});
}

/// The matrix with its rows as columns.
inline Expr transpose(const Operand &matrix) {
    return detail::linear("transpose", {matrix});
}

/// The determinant of a square matrix of up to 4 by 4.
inline Expr determinant(const Operand &matrix) {
    return detail::linear("determinant", {matrix});
}

/// The inverse of a square matrix of up to 4 by 4. That of a singular one has infinities or NaNs.
inline Expr inverse(const Operand &matrix) {
    return detail::linear("inverse", {matrix});
}

/// A matrix's row as a vector. The host must know `index`.
inline Expr row(const Operand &matrix, const Operand &index) {
    return detail::linear("row", {matrix, index});
}

/// A matrix's column as a vector. The host must know `index`.
inline Expr column(const Operand &matrix, const Operand &index) {
    return detail::linear("column", {matrix, index});
}

} // namespace hotkern
