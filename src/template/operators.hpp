#pragma once

#include "template/budget.hpp"
#include "template/syntax.hpp"
#include "template/values.hpp"

// Python's operators. Each fails where Python raises, and where an integer passes 127 bits.

namespace hotkern::templates {

Value apply_unary(Operator op, const Value &operand);

/// From Operator::bit_or to Operator::power.
Value apply_binary(Operator op, const Value &left, const Value &right, Budget &budget);

/// `left = left op right`. Adding to a string or a list that nothing else holds takes time only for what is added.
void apply_in_place(Operator op, Value &left, const Value &right, Budget &budget);

/// From Operator::equal to Operator::is_not.
bool compare(Operator op, const Value &left, const Value &right, Budget &budget);

/// A list of what a loop over `value` visits.
Value iterated(const Value &value, Budget &budget);

/// The elements of a host's named tuple as a tuple. Any other value is returned as it is.
Value without_names(const Value &value, Budget &budget);

Value item_of(const Value &owner, const Value &key, Budget &budget);

/// Bounds that are left out are None.
Value slice_of(const Value &owner, const Value &begin, const Value &end, const Value &step, Budget &budget);

} // namespace hotkern::templates
