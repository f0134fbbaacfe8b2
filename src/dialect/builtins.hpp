#pragma once

#include "dialect/dialect.hpp"

#include <string>
#include <string_view>

// The constants and functions that mean the same in a portable source on every device. Each language lists those that
// it lacks or has otherwise. A program gets only those that it names, so the rest cost nothing and clash with nothing.
// Unlike the prelude they count in the compiler part of a key, so they can change and released bundles still serve.

namespace hotkern::dialect {

/// What a program's texts say about names, read without expanding any macro.
struct NamesInUse {
    NameSet mentioned;
    /// Those that the program defines for itself, such as "clamp" or "operator+".
    NameSet defined;
    /// It includes a header of the compiler's.
    bool has_includes = false;
    /// Some of its text could not be read, so it may use any name.
    bool is_incomplete = false;
};

/// The definitions that such a program needs. They follow the prelude.
std::string builtins_for(const Dialect &dialect, const NamesInUse &names, const DriverFaults &faults);

/// Changes whenever `builtins_for` may give another text.
std::string builtins_digest(const Dialect &dialect);

} // namespace hotkern::dialect
