// The report of a kernel in checked mode.

#include "runtime/traced/state.hpp"

#include <fmt/core.h>

namespace hotkern::runtime {

Array<std::int64_t> make_fault_report(const Queue &queue, const trace::Graph &graph) {
    std::size_t largest = 0;
    for (const trace::Array &array : graph.arrays)
        largest = std::max<std::size_t>(largest, array.type->size);
    return {queue, std::vector<std::int64_t>(trace::first_spare_word + largest / 8 + 1)};
}

void throw_reported_fault(const Variant &variant, const Queue &queue, const Array<std::int64_t> &report) {
    const std::vector<std::int64_t> words = report.to_host(queue);
    const auto site = static_cast<std::size_t>(words[0]);
    if (site == 0)
        return;
    report.write(queue, std::vector<std::int64_t>(words.size()));

    const trace::Graph &graph = variant.trace->graph;
    const trace::Id check = variant.check_nodes.at(site - 1);
    const std::string &array = graph.checks[graph[check].payload];
    const std::string problem =
        graph[check].variant != 0 ? array
        : !array.empty() ? fmt::format("index {} is out of bounds for {}, whose size is {}", words[1], array, words[2])
        : static_cast<trace::DivisionFault>(words[1]) == trace::DivisionFault::by_zero
            ? "an integer is divided by zero"
            : "the least integer of its type is divided by -1, which overflows";
    throw BoundsError(graph.location(check), fmt::format("in kernel '{}', {}", graph.functions[0].name, problem));
}

} // namespace hotkern::runtime
