#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::backend::cuda {

/// An option with its value, wherever that stood.
struct Setting {
    std::string name; ///< Without its dashes
    std::string value;
    std::size_t first = 0; ///< The words that it takes up
    std::size_t last = 0;

    bool is(std::initializer_list<std::string_view> names) const {
        return std::find(names.begin(), names.end(), name) != names.end();
    }
};

/// Every word belongs to one of them.
std::vector<Setting> settings_in(const std::vector<std::string> &words);

} // namespace hotkern::backend::cuda
