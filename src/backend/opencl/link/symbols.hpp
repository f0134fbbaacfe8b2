#pragma once

#include "backend/compiler.hpp"

// What drivers do not tell of a link's symbols. It is read from the sources' text, which macros may hide things in, and
// held against the objects, which have the names of the symbols that they use or define.

namespace hotkern::backend::opencl {

/// Which of the objects a kernel came from, or another whose source declares it with the same types.
std::size_t origin_of(const KernelEntry &kernel, const std::vector<LinkInput> &objects);

/// A log for a link that failed without one: the symbols that no source defines, or that two do.
std::string explain_link_failure(const std::vector<LinkInput> &objects);

} // namespace hotkern::backend::opencl
