#pragma once

#include "dialect/helpers.hpp"
#include "trace/names.hpp"

#include <map>
#include <string>

namespace hotkern::trace {

/// Adds a trace's structs to the types that a dialect's helpers can spell.
class Spelling : public dialect::Helpers {
public:
    Spelling(const dialect::Dialect &dialect, Names &names) : Helpers(dialect), names_(names) {}

    /// A half is its 16 bits, and a complex number a vector of two. Throws ArgumentError for a packed struct.
    std::string type(const Type &type);
    std::string type(Scalar type) { return scalar(type); }
    /// The same in memory and parameters, where a bool is a byte.
    std::string stored_type(const Type &type);
    /// What initialises a variable to zero.
    std::string zero(const Type &type);

private:
    std::string struct_type(const Type &type);

    Names &names_;
    std::map<const Type *, std::string> structs_;
};

} // namespace hotkern::trace
