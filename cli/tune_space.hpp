#pragma once

#include <hotkern/build_options.hpp>
#include <hotkern/device.hpp>
#include <hotkern/search.hpp>
#include <hotkern/size.hpp>
#include <hotkern/source.hpp>

#include <optional>
#include <string>
#include <vector>

// The spaces, conditions and sizes of `hotkern tune`.

namespace hotkern::cli {

/// A flag's expressions over a point's values, with commas between. The template engine works them out.
class Expression {
public:
    /// `values` are those of --set. An empty text has no expressions.
    Expression(const char *flag, std::string text, Device device, std::vector<NamedValue> values);

    /// Both throw UsageError.
    std::vector<TemplateValue> evaluate(const SpacePoint &point) const;
    Range range(const SpacePoint &point) const;

private:
    const char *flag_;
    std::string text_;
    Device device_;
    std::vector<NamedValue> values_;
    Source source_;
};

/// From the texts of --space and --where. Empty if there is no --space. Throws UsageError.
std::optional<Space> parse_space(const std::vector<std::string> &parameters, const std::vector<std::string> &conditions,
                                 const Device &device, const std::vector<NamedValue> &values);

} // namespace hotkern::cli
