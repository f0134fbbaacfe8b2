#pragma once

// Opt-in: finds the best point of a space of parameters in few trials. It knows nothing of GPUs.

#include <hotkern/export.hpp>
#include <hotkern/template_value.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern {

/// A parameter of a space, with the values that it can take. The search makes use of the order of numbers.
struct SpaceParameter {
    std::string name;                  ///< Unique in its space
    std::vector<TemplateValue> values; ///< At least one
};

/// One value for each parameter of a space.
class HOTKERN_API SpacePoint {
public:
    SpacePoint(); ///< With no parameters

    /// The value of a parameter. Throws ArgumentError, which lists the parameters, if there is none of this name.
    const TemplateValue &operator[](std::string_view name) const;

    /// For each parameter, in order, the index of its value.
    const std::vector<std::uint32_t> &indices() const { return indices_; }

    /// All of them, as BuildOptions::values takes them.
    std::vector<NamedValue> values() const;

private:
    friend class Space;

    std::shared_ptr<const std::vector<SpaceParameter>> parameters_;
    std::vector<std::uint32_t> indices_;
};

/// Such as "TILE=16, ITEMS=2".
HOTKERN_API std::string to_string(const SpacePoint &point);

/// Every combination of some parameters' values that meets a condition. It is never listed, so it may have billions of
/// points. Immutable.
class HOTKERN_API Space {
public:
    /// Says whether a point belongs to the space.
    using Condition = std::function<bool(const SpacePoint &)>;

    /// Throws ArgumentError for a parameter that has no values, or whose name is used twice.
    explicit Space(std::vector<SpaceParameter> parameters, Condition where = {});

    const std::vector<SpaceParameter> &parameters() const { return *parameters_; } ///< As they were given
    const Condition &where() const { return where_; }                              ///< Empty if there is none

    /// The combination with these indices, whether or not it meets the condition. Throws ArgumentError if there is
    /// none.
    SpacePoint point(std::vector<std::uint32_t> indices) const;

    /// The first point that meets the condition, with the last parameter changing fastest. If none of the first
    /// thousands does, it is some other, the same each time. Throws Error if none is found.
    SpacePoint first() const;

private:
    std::shared_ptr<const std::vector<SpaceParameter>> parameters_;
    Condition where_;
};

/// The options of `search`.
struct SearchOptions {
    std::size_t trials = 100; ///< The most points to measure
    std::uint64_t seed = 0;   ///< The same seed and costs give the same trials
    /// Tried first, such as the best of a like problem. They may be of another space: values are matched by name, and a
    /// point that this space lacks is passed over.
    std::vector<std::vector<NamedValue>> start{};
};

/// The point of least cost among those that it tries. `measure` gives a point's time or other cost, or infinity if the
/// point failed. No point is measured twice, and what `measure` throws is passed on. Throws Error if no point is found
/// that meets the condition and does not fail.
HOTKERN_API SpacePoint search(const Space &space, const std::function<double(const SpacePoint &)> &measure,
                              const SearchOptions &options = {});

} // namespace hotkern
