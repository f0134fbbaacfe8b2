#include "trace/schedule.hpp"

#include <fmt/core.h>

#include <utility>

namespace hotkern::trace {

namespace {

/// A longer expression is cut, which keeps lines readable and the printer's recursion shallow.
constexpr std::uint32_t max_weight = 24;

bool is_conditional(const Node &node) {
    return node.op == Op::select || node.is(Operator::logical_and) || node.is(Operator::logical_or);
}

} // namespace

Schedule::Schedule(const Graph &graph) : graph_(graph), entries_(graph.nodes.size()) {
    for (const Function &function : graph.functions)
        find_statements(function.body);
    find_faults();
    for (const Id statement : statements_)
        use_operands(statement);
    // A value's users come after it.
    for (auto id = static_cast<Id>(entries_.size() - 1); id != none; --id)
        if (is_used(id) && !graph[id].is_statement() && !graph[id].is_path())
            use_operands(id);
    for (Id id = 1; id != entries_.size(); ++id)
        choose_name(id);
    for (const Id statement : statements_)
        list_names(statement);
}

void Schedule::find_statements(Id block) {
    const std::vector<Id> &items = graph_.blocks[block].items;
    std::size_t first = 0;
    for (std::size_t next = 0; next != items.size(); ++next) {
        const Node &node = graph_[items[next]];
        if (!node.is_statement())
            continue;
        const auto scope = static_cast<std::uint32_t>(scopes_.size());
        scopes_.push_back({.top = scope});
        for (; first != next; ++first)
            entries_[items[first]].home = scope;
        entries_[items[first++]].inner[0] = scope;
        statements_.push_back(items[next]);
        for (const Id body : node.bodies)
            find_statements(body);
    }
}

void Schedule::find_faults() {
    for (Id id = 1; id != entries_.size(); ++id) {
        const Node &node = graph_[id];
        Entry &entry = entries_[id];
        if (entry.home == 0)
            continue;
        entry.can_fault =
            graph_.may_trap(id) || node.op == Op::element || node.op == Op::subscript || node.op == Op::pure_call;
        for (const Id operand : graph_.operands(id))
            entry.can_fault |= entries_[operand].can_fault && entries_[operand].home == entry.home;
    }
}

void Schedule::use(Id id, std::uint32_t scope, bool needs_name) {
    const Node &node = graph_[id];
    if (node.is_path()) {
        // C cannot index an array within a temporary struct.
        for (const Id operand : graph_.operands(id))
            use(operand, scope, !node.is_place && node.op == Op::member);
        return;
    }
    Entry &entry = entries_[id];
    if (scopes_[scope].top != entry.home) {
        needs_name = true;
        scope = entry.home;
    }
    entry.is_needed_later |= needs_name;
    if (entry.uses++ != 0)
        for (std::uint32_t other = entry.scope; other != scope;) {
            std::uint32_t &deeper = scopes_[other].depth > scopes_[scope].depth ? other : scope;
            deeper = scopes_[deeper].parent;
        }
    entry.scope = scope;
}

void Schedule::use_operands(Id id) {
    const Node &node = graph_[id];
    Entry &entry = entries_[id];
    const std::uint32_t scope = node.is_statement() ? entry.inner[0] : entry.scope;
    for (std::size_t position = 0; position != node.operand_count; ++position) {
        const Id operand = graph_.operand(id, position);
        if (!is_conditional(node) || position == 0 || !entries_[operand].can_fault ||
            entries_[operand].home != entry.home) {
            // These are spelled more than once, or evaluated more than once.
            use(operand, scope, node.op == Op::native || (node.op == Op::range && position != 0));
            continue;
        }
        if (scopes_[scope].depth >= max_nesting)
            throw TraceError(graph_.location(id),
                             fmt::format("conditional expressions that read memory may nest {} deep, and these go "
                                         "deeper. Keep the result so far in a variable",
                                         max_nesting));
        entry.inner[position - 1] = static_cast<std::uint32_t>(scopes_.size());
        scopes_.push_back({scope, entry.home, scopes_[scope].depth + 1, id});
        use(operand, entry.inner[position - 1]);
    }
}

void Schedule::choose_name(Id id) {
    const Node &node = graph_[id];
    Entry &entry = entries_[id];
    if (entry.home == 0)
        return;
    const bool is_part = node.op == Op::member || node.op == Op::lane || node.op == Op::load;
    entry.is_cheap = is_part;
    entry.weight = is_part ? 0 : 1;
    for (const Id operand : graph_.operands(id)) {
        const Entry &other = entries_[operand];
        const bool is_word = other.home == 0 || other.is_named;
        entry.is_cheap &= is_word || other.is_cheap;
        entry.weight += is_word ? 1 : other.weight;
    }
    if (entry.uses == 0 || node.is_path())
        return;
    entry.is_named = node.op == Op::variable || entry.is_needed_later || entry.is_branch || entry.weight > max_weight ||
                     (!entry.is_cheap && (entry.uses > 1 || node.name != 0));
    if (const Id owner = scopes_[entry.scope].owner; entry.is_named && owner != none)
        entries_[owner].is_branch = true;
}

void Schedule::list_names(Id statement) {
    std::vector<std::pair<Id, std::uint32_t>> stack{{statement, 0}};
    while (!stack.empty()) {
        const Id id = stack.back().first;
        if (const std::uint32_t next = stack.back().second++; next != graph_[id].operand_count) {
            const Id operand = graph_.operand(id, next);
            if (entries_[operand].home != 0 && !std::exchange(entries_[operand].is_listed, true))
                stack.emplace_back(operand, 0);
            continue;
        }
        stack.pop_back();
        if (entries_[id].is_named)
            scopes_[entries_[id].scope].names.push_back(id);
    }
}

} // namespace hotkern::trace
