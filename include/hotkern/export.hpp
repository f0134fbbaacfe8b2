#pragma once

// Every C++ header includes this one first, so a host that cannot use them is told once, and before anything else.

#if __cplusplus < 201709L
// Unlike #error, a missing file stops the compiler, so no other errors follow.
#include "hotkern needs C++20: compile with -std=c++20, or use its C interface, <hotkern/hotkern.h>"
#endif

#include <version>

#if !defined(HOTKERN_SAME_ABI) && (!defined(__GLIBCXX__) || !_GLIBCXX_USE_CXX11_ABI || defined(_GLIBCXX_DEBUG))
#error "hotkern was built for libstdc++'s usual ABI, which libc++, _GLIBCXX_DEBUG and _GLIBCXX_USE_CXX11_ABI=0 \
do not have. Use its C interface, <hotkern/hotkern.h>, or build hotkern with your own flags"
#endif

/// Marks what the shared library exports. Everything else is hidden.
#define HOTKERN_API __attribute__((visibility("default")))
