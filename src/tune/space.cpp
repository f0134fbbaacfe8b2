#include <hotkern/search.hpp>

#include "support/forever.hpp"
#include "support/text.hpp"
#include "tune/points.hpp"
#include "tune/search.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hotkern {

namespace {

/// The surrogate is fitted once for this many trials.
constexpr std::size_t batch_size = 8;

constexpr const char *no_allowed_point =
    "no point was found that meets the space's condition. Loosen it, or list fewer values";

struct NoParameters {
    std::vector<SpaceParameter> list;
};

} // namespace

SpacePoint::SpacePoint() : parameters_(std::shared_ptr<void>(), &support::forever<NoParameters>().list) {}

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

std::string to_string(const SpacePoint &point) {
    std::string text;
    for (const auto &[name, value] : point.values())
        text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, tuning::value_text(value));
    return text;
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

SpacePoint Space::first() const {
    const tuning::Domain domain = tuning::domain_of(*this);
    tuning::Indices indices(domain.axes.size());
    if (!domain.allows || domain.allows(indices) || tuning::advance(domain, indices))
        return point(std::move(indices));
    std::vector<tuning::Indices> drawn = tuning::Search(domain, 0).propose(1);
    if (drawn.empty())
        throw Error(no_allowed_point);
    return point(std::move(drawn[0]));
}

SpacePoint search(const Space &space, const std::function<double(const SpacePoint &)> &measure,
                  const SearchOptions &options) {
    if (options.trials == 0)
        throw ArgumentError("search: give at least one trial");
    tuning::Search searcher(tuning::domain_of(space), options.seed);
    tuning::Indices best;
    double least = INFINITY;
    std::size_t done = 0;
    const auto try_point = [&](const tuning::Indices &indices) {
        const double cost = measure(space.point(indices));
        searcher.observe(indices, cost);
        ++done;
        if (cost < least) {
            least = cost;
            best = indices;
        }
    };
    const tuning::Spelling spelling = tuning::spelling_of(space);
    for (const std::vector<NamedValue> &values : options.start) {
        tuning::SpeltPoint spelt;
        for (const auto &[name, value] : values)
            spelt[name] = tuning::value_text(value);
        if (const auto indices = tuning::find_point(spelling, spelt);
            indices && done != options.trials && searcher.take(*indices))
            try_point(*indices);
    }
    for (bool has_more = true; has_more && done != options.trials;) {
        const std::size_t wanted = std::min(batch_size, options.trials - done);
        const std::vector<tuning::Indices> batch = searcher.propose(wanted);
        std::ranges::for_each(batch, try_point);
        has_more = batch.size() == wanted;
    }
    if (done == 0)
        throw Error(fmt::format("search: {}", no_allowed_point));
    if (least == INFINITY)
        throw Error(fmt::format("search: each of the {} points that were tried failed", done));
    return space.point(std::move(best));
}

} // namespace hotkern
