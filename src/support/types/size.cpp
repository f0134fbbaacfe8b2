#include <hotkern/error.hpp>
#include <hotkern/size.hpp>

#include <fmt/core.h>

namespace hotkern {

void detail::throw_negative_size(long long size) {
    throw ArgumentError(fmt::format("a size or an index cannot be negative, but {} was given", size));
}

} // namespace hotkern
