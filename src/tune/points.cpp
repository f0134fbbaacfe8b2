#include "tune/points.hpp"

#include "support/text.hpp"

#include <hotkern/module.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace hotkern::tuning {

namespace {

constexpr int most_passed_over = 4096;
constexpr std::size_t condition_samples = 128;

/// False after the last point.
bool increment(const Domain &domain, Indices &point) {
    for (std::size_t axis = point.size(); axis-- != 0; point[axis] = 0)
        if (++point[axis] != domain.axes[axis].size())
            return true;
    return false;
}

} // namespace

Domain domain_of(const Space &space) {
    Domain domain;
    for (const SpaceParameter &parameter : space.parameters()) {
        Axis &axis = domain.axes.emplace_back();
        for (const TemplateValue &value : parameter.values) {
            const bool is_number =
                value.kind() == TemplateValue::Kind::integer || value.kind() == TemplateValue::Kind::real;
            axis.push_back(is_number && !std::isnan(value.as_real()) ? std::optional(value.as_real()) : std::nullopt);
        }
    }
    if (space.where())
        domain.allows = [&space](const Indices &indices) { return space.where()(space.point(indices)); };
    return domain;
}

bool advance(const Domain &domain, Indices &point) {
    for (int step = 0; step != most_passed_over && increment(domain, point); ++step)
        if (!domain.allows || domain.allows(point))
            return true;
    return false;
}

std::string sample_condition(const Domain &domain) {
    std::size_t points = 1;
    for (const Axis &axis : domain.axes)
        points = std::min(points * axis.size(), condition_samples + 1);
    std::string answers;
    std::minstd_rand random; // NOLINT(cert-msc51-cpp): the sample must be the same each time
    Indices point(domain.axes.size());
    for (std::size_t sample = 0; sample != std::min(points, condition_samples); ++sample) {
        answers += !domain.allows || domain.allows(point) ? '1' : '0';
        increment(domain, point);
        for (std::size_t axis = 0; points > condition_samples && axis != point.size(); ++axis)
            point[axis] = static_cast<std::uint32_t>(random() % domain.axes[axis].size());
    }
    return answers;
}

std::string value_text(const TemplateValue &value) {
    using Kind = TemplateValue::Kind;
    std::vector<std::string> items;
    switch (value.kind()) {
    case Kind::none:
        return "None";
    case Kind::boolean:
        return value.as_bool() ? "True" : "False";
    case Kind::integer:
        return value.as_real() < 0 ? std::to_string(value.as_integer()) : std::to_string(value.as_unsigned());
    case Kind::real:
        return fmt::format("{}", value.as_real());
    case Kind::complex:
        return fmt::format("{}{:+}j", value.as_complex().first, value.as_complex().second);
    case Kind::text:
        return value.as_text();
    case Kind::type:
        return to_string(value.as_type());
    case Kind::list:
        std::ranges::transform(value.as_list(), std::back_inserter(items), value_text);
        return '(' + support::join(items, ", ") + ')';
    case Kind::record:
        std::ranges::transform(value.as_record(), std::back_inserter(items),
                               [](const NamedValue &field) { return field.name + '=' + value_text(field.value); });
        return '(' + support::join(items, ", ") + ')';
    default:
        return value.as_object()->description();
    }
}

Spelling spelling_of(const Space &space) {
    Spelling spelling;
    for (const SpaceParameter &parameter : space.parameters())
        std::ranges::transform(parameter.values,
                               std::back_inserter(spelling.emplace_back(SpeltParameter{parameter.name, {}}).values),
                               value_text);
    return spelling;
}

std::optional<Indices> find_point(const Spelling &space, const SpeltPoint &point) {
    Indices indices(space.size());
    bool names_any = false;
    for (std::size_t axis = 0; axis != space.size(); ++axis)
        if (const auto given = point.find(space[axis].name); given != point.end()) {
            const auto found = std::ranges::find(space[axis].values, given->second);
            if (found == space[axis].values.end())
                return std::nullopt;
            indices[axis] = static_cast<std::uint32_t>(found - space[axis].values.begin());
            names_any = true;
        }
    return names_any ? std::optional(std::move(indices)) : std::nullopt;
}

} // namespace hotkern::tuning
