#pragma once

#include <cstddef>
#include <functional>

namespace hotkern::test {

/// How often the library, or the code of its headers in this program, calls `operator new` on this thread during
/// `work`. A driver's calls do not count. Linking this replaces the program's `operator new`.
std::size_t count_allocations(const std::function<void()> &work);

} // namespace hotkern::test
