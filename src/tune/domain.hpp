#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace hotkern::tuning {

/// One value of each parameter, as its index among that parameter's values.
using Indices = std::vector<std::uint32_t>;

/// A parameter's values. One that is no number, such as a type's name, is empty.
using Axis = std::vector<std::optional<double>>;

/// A space as the search sees it.
struct Domain {
    std::vector<Axis> axes; ///< None is empty
    /// The space's conditions; null if it has none.
    std::function<bool(const Indices &)> allows;
};

} // namespace hotkern::tuning
