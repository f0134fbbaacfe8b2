#pragma once

#include "tune/domain.hpp"

#include <hotkern/search.hpp>

#include <map>
#include <string>

// Between the public spaces and the search's indices.

namespace hotkern::tuning {

/// The space must outlive it.
Domain domain_of(const Space &space);

/// Moves to the next allowed point, with the last parameter changing fastest. False if none of the next thousands is.
bool advance(const Domain &domain, Indices &point);

/// What the condition says of a fixed sample of points, which is all of a small space. It stands for the condition in
/// keys, since a function cannot be hashed.
std::string sample_condition(const Domain &domain);

/// The same in every process: "16", "0.5", "float" or "(8, 8)".
std::string value_text(const TemplateValue &value);

/// A parameter as it is stored, so that its values can be found in another process or another space.
struct SpeltParameter {
    std::string name;
    std::vector<std::string> values;

    bool operator==(const SpeltParameter &) const = default;
};

using Spelling = std::vector<SpeltParameter>;
using SpeltPoint = std::map<std::string, std::string>;

Spelling spelling_of(const Space &space);

/// A parameter that the point does not name takes its first value. Empty if it names none, or has a value that is not
/// among a parameter's.
std::optional<Indices> find_point(const Spelling &space, const SpeltPoint &point);

} // namespace hotkern::tuning
