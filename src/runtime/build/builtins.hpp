#pragma once

#include "backend/compiler.hpp"
#include "runtime/build/render.hpp"
#include "support/field.hpp"

// What makes a portable source mean the same on every device. All of it is done only when there is a compile.

namespace hotkern::runtime {

/// The compiler part of the key of a source with the prelude. Empty if the compiler is not installed.
support::Fields identity_with_builtins(Api api, const backend::CompilerTraits &traits);

/// Adds the built-ins that the request's texts name, right after the prelude with which its preamble starts.
void add_builtins(backend::CompileRequest &request, const Target &target);

} // namespace hotkern::runtime
