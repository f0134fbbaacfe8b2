#include "bindings.hpp"
#include "casters.hpp"

#include <hotkern/search.hpp>

#include <nanobind/stl/function.h>

namespace hotkern::python {

namespace {

using PointIndices = std::vector<std::uint32_t>;

/// _search.py keeps the values, which may be any objects. Here one that is no number is None.
PointIndices search_indices(const std::vector<std::vector<std::optional<double>>> &axes,
                            const std::optional<std::function<bool(const PointIndices &)>> &where,
                            const std::function<double(const PointIndices &)> &measure, std::size_t trials,
                            std::uint64_t seed, const std::vector<PointIndices> &start) {
    std::vector<SpaceParameter> parameters(axes.size());
    for (std::size_t axis = 0; axis != axes.size(); ++axis) {
        parameters[axis].name = std::to_string(axis);
        for (const std::optional<double> &value : axes[axis])
            parameters[axis].values.push_back(value ? TemplateValue(*value)
                                                    : TemplateValue(std::to_string(parameters[axis].values.size())));
    }
    Space::Condition condition;
    if (where)
        condition = [&](const SpacePoint &point) { return (*where)(point.indices()); };
    const auto cost = [&](const SpacePoint &point) { return measure(point.indices()); };
    const Space space(std::move(parameters), condition);
    SearchOptions options{trials, seed};
    for (const PointIndices &indices : start)
        options.start.push_back(space.point(indices).values());
    return search(space, cost, options).indices();
}

} // namespace

void bind_search(nb::module_ &module) {
    module.def("search_indices", search_indices, "axes"_a, "where"_a.none(), "measure"_a, "trials"_a, "seed"_a,
               "start"_a);
}

} // namespace hotkern::python
