#pragma once

#include "cache/key.hpp"

#include <string>
#include <vector>

namespace hotkern::cache {

/// Says what differs between `key` and the nearest of `earlier`. Of equally near ones the first
/// is taken. Empty if none differs.
std::string difference_from_nearest(const Key &key, const std::vector<Key> &earlier);

} // namespace hotkern::cache
