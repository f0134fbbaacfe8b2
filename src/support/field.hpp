#pragma once

#include <string>
#include <vector>

namespace hotkern::support {

/// One labelled part of a cache key. Labels are written for people, such as "define BLOCK", "header util.h" or
/// "driver": a miss is explained by the fields that differ. Long content stands as its digest's hex digits.
struct Field {
    std::string label;
    std::string value;

    bool operator==(const Field &) const = default;
};

using Fields = std::vector<Field>;

} // namespace hotkern::support
