#pragma once

#include "trace/draft.hpp"

// Matrices as values. Such a value is a struct of a type from detail::matrix_type.

namespace hotkern::trace {

bool is_matrix(const Type &type);

/// An operator with a matrix on either side. `*` is the matrix product, unless the other side is a number.
Id matrix_binary(Draft &draft, Operator op, Id left, Id right);

/// Applies `function` to the same element of each matrix among the operands. A number stands for every element.
Id for_each_element(Draft &draft, Ids operands, Callback<Id(Ids)> function);

} // namespace hotkern::trace
