#pragma once

#include "trace/graph.hpp"

#include <cstdint>
#include <span>
#include <vector>

// What can be said of a kernel's integers and conditions before it runs.

namespace hotkern::trace {

/// An index into the evaluator's conditions. They form a tree, in which a child adds to its parent.
using ConditionId = std::uint32_t;
inline constexpr ConditionId unreachable_code = 0;
inline constexpr ConditionId unknown_condition = 1;
inline constexpr ConditionId no_condition = 2;

struct SymbolicValue {
    std::optional<Index> integer{};
    /// A bit for each dimension whose global or group id may make the value grow.
    std::uint8_t dimensions = 0;
    ConditionId if_true = unknown_condition; ///< What a bool implies
    ConditionId if_false = unknown_condition;

    /// The value itself, if it is neither divided nor wrapped.
    const Affine *affine() const {
        return integer && integer->divisor == zero_term && integer->wrap == zero_term ? &integer->affine : nullptr;
    }
    bool operator==(const SymbolicValue &) const = default;
};

class SymbolicEvaluator {
public:
    explicit SymbolicEvaluator(const Graph &graph) : graph_(graph) {}

    /// The value of a node that is neither a variable nor a call.
    SymbolicValue evaluate(Id id, std::span<const SymbolicValue> operands);
    SymbolicValue less(const SymbolicValue &left, const SymbolicValue &right, bool is_unsigned);
    /// The last value of a counter that goes up, where that is known.
    std::optional<SymbolicValue> last_of_range(const SymbolicValue &begin, const SymbolicValue &end,
                                               const SymbolicValue &step);

    /// A new child of `outer`.
    ConditionId both(ConditionId outer, ConditionId inner);
    /// What holds wherever one of the two does.
    ConditionId either(ConditionId a, ConditionId b);
    const Condition &operator[](ConditionId id) const { return conditions_[id].condition; }

    TermPool pool;

private:
    struct ConditionNode {
        Condition condition;
        ConditionId parent = unreachable_code;
    };

    SymbolicValue of_affine(const Affine &affine) const;
    SymbolicValue of_constant(const Node &node);
    SymbolicValue of_work_item(const Node &node);
    SymbolicValue of_arithmetic(const Node &node, const SymbolicValue &left, const SymbolicValue &right);
    SymbolicValue of_test(Id id, const SymbolicValue &left, const SymbolicValue &right);
    SymbolicValue of_select(Id id, std::span<const SymbolicValue> operands);
    ConditionId all_negative(std::vector<Affine> values);

    const Graph &graph_;
    std::vector<ConditionNode> conditions_{{}, {{{}, false}}, {}};
};

} // namespace hotkern::trace
