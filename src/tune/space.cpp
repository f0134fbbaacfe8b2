#include <hotkern/search.hpp>

#include "support/text.hpp"
#include "tune/search.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hotkern {

namespace {

/// The surrogate is fitted once for this many trials.
constexpr std::size_t batch_size = 8;

tune::Domain domain_of(const Space &space) {
    tune::Domain domain;
    for (const SpaceParameter &parameter : space.parameters()) {
        tune::Axis &axis = domain.axes.emplace_back();
        for (const TemplateValue &value : parameter.values) {
            const bool is_number =
                value.kind() == TemplateValue::Kind::integer || value.kind() == TemplateValue::Kind::real;
            axis.push_back(is_number && !std::isnan(value.as_real()) ? std::optional(value.as_real()) : std::nullopt);
        }
    }
    if (space.where())
        domain.allows = [&space](const tune::Indices &indices) { return space.where()(space.point(indices)); };
    return domain;
}

} // namespace

const TemplateValue &SpacePoint::operator[](std::string_view name) const {
    const auto found = std::ranges::find(*parameters_, name, &SpaceParameter::name);
    if (found != parameters_->end())
        return found->values[indices_[static_cast<std::size_t>(found - parameters_->begin())]];
    std::vector<std::string> names(parameters_->size());
    std::ranges::transform(*parameters_, names.begin(), &SpaceParameter::name);
    throw ArgumentError(fmt::format("the space has no parameter '{}'. It has {}", name, support::join(names, ", ")));
}

std::vector<NamedValue> SpacePoint::values() const {
    std::vector<NamedValue> named;
    named.reserve(indices_.size());
    for (const SpaceParameter &parameter : *parameters_)
        named.push_back({parameter.name, parameter.values[indices_[named.size()]]});
    return named;
}

Space::Space(std::vector<SpaceParameter> parameters, Condition where) : where_(std::move(where)) {
    for (const SpaceParameter &parameter : parameters) {
        if (parameter.values.empty())
            throw ArgumentError(fmt::format("the space's parameter '{}' has no values. Give it one", parameter.name));
        if (std::ranges::count(parameters, parameter.name, &SpaceParameter::name) > 1)
            throw ArgumentError(fmt::format("the space has two parameters '{}'. Rename one", parameter.name));
    }
    parameters_ = std::make_shared<const std::vector<SpaceParameter>>(std::move(parameters));
}

SpacePoint Space::point(std::vector<std::uint32_t> indices) const {
    if (!std::ranges::equal(indices, *parameters_, [](std::uint32_t index, const SpaceParameter &parameter) {
            return index < parameter.values.size();
        }))
        throw ArgumentError("point: give one index for each parameter, below the number of its values");
    SpacePoint point;
    point.parameters_ = parameters_;
    point.indices_ = std::move(indices);
    return point;
}

SpacePoint search(const Space &space, const std::function<double(const SpacePoint &)> &measure,
                  const SearchOptions &options) {
    if (options.trials == 0)
        throw ArgumentError("search: give at least one trial");
    tune::Search searcher(domain_of(space), options.seed);
    tune::Indices best;
    double least = INFINITY;
    std::size_t done = 0;
    for (bool has_more = true; has_more && done != options.trials;) {
        const std::size_t wanted = std::min(batch_size, options.trials - done);
        const std::vector<tune::Indices> batch = searcher.propose(wanted);
        for (const tune::Indices &indices : batch) {
            const double cost = measure(space.point(indices));
            searcher.observe(indices, cost);
            if (cost < least) {
                least = cost;
                best = indices;
            }
        }
        done += batch.size();
        has_more = batch.size() == wanted;
    }
    if (done == 0)
        throw Error("search: no point was found that meets the space's condition. Loosen it, or list fewer values");
    if (least == INFINITY)
        throw Error(fmt::format("search: each of the {} points that were tried failed", done));
    return space.point(std::move(best));
}

} // namespace hotkern
