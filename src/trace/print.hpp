#pragma once

#include "dialect/dialect.hpp"
#include "trace/graph.hpp"

#include <hotkern/device_info.hpp>

#include <string>
#include <vector>

namespace hotkern::trace {

struct PrintOptions {
    Api api{};
    bool is_exact = false;           ///< No multiplication is fused with an addition
    bool has_id_offset = false;      ///< Global ids start at Fill::id_offset
    std::vector<bool> with_offset{}; ///< For each argument: its memory comes with Fill::offset
    bool may_alias = false;          ///< Numbers of different types may share memory
    bool is_folded = false;          ///< Groups in y and z come from Fill::group_count and the real ones
    dialect::DriverFaults faults{};
};

/// A checked kernel's fault buffer is 64-bit words: the failed check counted from 1, the index and the extent. From
/// this word on, it stands in for the elements that are out of bounds.
inline constexpr std::size_t first_spare_word = 16;

struct Printed {
    std::string text;
    std::string kernel;
    std::vector<Slot> parameters;
    std::vector<std::string> compiler_options;
    std::vector<Id> line_nodes;  ///< The node behind each line of the text, or none
    std::vector<Id> check_nodes; ///< By the number that a failed check reports, less one
    bool uses_double = false;
    Id first_double = none;
};

/// The text depends on what the graph computes and on its names, never on locations or the order of recording.
/// Throws TraceError.
Printed print(const Graph &graph, const PrintOptions &options);

} // namespace hotkern::trace
