#pragma once

#include "trace/graph.hpp"

#include <vector>

namespace hotkern::trace {

/// Decides which values get a name and where each is computed; the rest are spelled out where they are used.
///
/// A value is computed no later than the statement that follows it, so a read never crosses a store. A value that
/// only one side of `&&`, `||` or `?:` needs is computed on that side. Names are listed in the order of the operands
/// that need them, not in the order of recording, which differs between host compilers.
class Schedule {
public:
    /// Throws TraceError if conditional expressions nest too deeply.
    explicit Schedule(const Graph &graph);

    bool is_used(Id id) const { return entries_[id].uses != 0; }
    bool is_named(Id id) const { return entries_[id].is_named; }

    /// A conditional expression whose sides have names of their own, so that it is printed as an `if`.
    bool is_branch(Id id) const { return entries_[id].is_branch; }

    /// What is named before a statement, or on one side of a conditional expression.
    const std::vector<Id> &names_before(Id id, std::size_t side = 0) const {
        return scopes_[entries_[id].inner[side]].names;
    }

private:
    /// The stretch before a statement, or one side of a conditional expression within it.
    struct Scope {
        std::uint32_t parent = 0;
        std::uint32_t top = 0;
        std::uint32_t depth = 0;
        Id owner = none;
        std::vector<Id> names{};
    };

    struct Entry {
        std::uint32_t home = 0;  ///< The scope of the next statement
        std::uint32_t scope = 0; ///< The innermost that holds all its uses
        std::uint32_t inner[2] = {};
        std::uint32_t uses = 0;
        std::uint32_t weight = 0; ///< Nodes in its text
        bool is_needed_later = false;
        bool can_fault = false;
        bool is_cheap = false;
        bool is_named = false;
        bool is_branch = false;
        bool is_listed = false;
    };

    void find_statements(Id block);
    void find_faults();
    void use(Id id, std::uint32_t scope, bool needs_name = false);
    void use_operands(Id id);
    void choose_name(Id id);
    void list_names(Id statement);

    const Graph &graph_;
    std::vector<Entry> entries_;
    std::vector<Scope> scopes_{1};
    std::vector<Id> statements_;
};

} // namespace hotkern::trace
