#pragma once

#include "trace/graph.hpp"

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::trace {

using detail::Callback;
using detail::Ref;
using detail::Refs;

using Ids = std::span<const Id>;

struct DraftOptions {
    std::string name;
    SourceLocation where;
    bool has_wide_index = false;
    bool is_checked = false;
};

/// A Graph while it is recorded. detail::Builder is its public face; here nodes go by Id and are known to be usable.
class Draft {
public:
    Draft(const DraftOptions &options, std::vector<Argument> arguments);

    /// Verifies and hands over the graph.
    Graph finish();

    // draft.cpp: nodes, blocks and locations
    void at(const SourceLocation &where);
    SourceLocation location() const { return {graph.files[file_].c_str(), line_}; }
    [[noreturn]] void fail(const std::string &problem) const;
    /// For a destructor, which cannot throw: the next use of the draft does.
    void fail_later(const SourceLocation &where, const std::string &problem);
    Id add(Node node, Ids operands);
    Id add(const Node &node, std::initializer_list<Id> operands = {}) { return add(node, Ids(operands)); }
    /// Adds a node that is no item of a block, and can be used within `block`.
    Id declare(Node node, Id block = none, Ids operands = {});
    std::uint32_t keep(std::string_view text);
    Id parameter(const Slot &slot, const Type &type);
    Id open_block(Id owner);
    void close_block();
    /// Records into a block that has been closed.
    void append_to(Id block, Callback<void()> record);
    Id current_block() const { return open_blocks.back(); }
    std::uint32_t current_function() const { return graph.blocks[current_block()].function; }
    Ref ref(Id id) const { return id == none ? Ref{} : Ref{id, serial_}; }
    bool owns(Ref ref) const { return ref.trace == serial_; }
    const Type &type(Id id) const { return *graph[id].type; }
    std::string type_name(Id id) const { return to_string(type(id)); }

    // verify.cpp
    /// The node, if it may be used here.
    Id use(Ref ref) const;
    Id use_array(Ref ref) const;
    Id use_place(Ref ref) const;
    /// As `use`, and a place is read.
    Id value(Ref ref);
    std::vector<Id> values(Refs refs);
    void require_loop(const char *statement) const;
    /// Whether control can reach the end of the block.
    bool falls_through(Id block) const;

    // convert.cpp
    Id constant(Scalar scalar, std::uint64_t bits);
    Id real(Scalar scalar, double number);
    Id index(std::int64_t number) { return constant(graph.index_type->scalar, static_cast<std::uint64_t>(number)); }
    Id literal(const Type &type, const void *bytes);
    std::optional<std::int64_t> integer_of(Id id) const;
    Id weaken(Id id, bool is_weak = true);
    Id cast(const Type &type, Id id);
    Id cast(Scalar scalar, Id id) { return cast(type_of(scalar), id); }
    /// As an assignment converts.
    Id convert(const Type &type, Id id);
    Id truth(Id id) { return cast(Scalar::boolean, id); }
    Id compose(const Type &type, Ids parts);
    /// The type in which arithmetic on the two, or on their lanes, is done.
    Scalar common_scalar(Id a, Id b) const;
    const Type &common_type(Id a, Id b) const;
    /// Whether the result of arithmetic on the two is weak.
    bool stay_weak(Id a, Id b) const;

    // arithmetic.cpp, math.cpp
    Id unary(Operator op, Id operand);
    Id binary(Operator op, Id left, Id right);
    Id select(Id condition, Id if_true, Id if_false);
    Id math(std::string_view function, Ids arguments);
    Id math(std::string_view function, std::initializer_list<Id> arguments) { return math(function, Ids(arguments)); }
    /// Of lanes that were computed from `source`'s, which they wrap to again.
    Id recompose(const Type &source, Ids lanes);

    // memory.cpp
    Id lane(Id whole, std::size_t index);
    /// A scalar stands for each of the lanes.
    Id lane_or_scalar(Id id, std::size_t index);
    Id member(Id whole, std::size_t index);
    Id subscript(Id member, Id index);
    Id variable(const Type &type, Id first_value);
    Id load(Id place);
    void store(Id place, Id value);
    void note_write(Id place_or_array);
    void note_effect() { graph.functions[current_function()].has_effects = true; }
    Id add_array(Array array, Id block = none);

    Graph graph;
    std::vector<Id> open_blocks;
    Id last_access = none; ///< The latest node that touches an array

    /// A traced function's index; 0 while it is being traced.
    std::map<std::vector<std::uint64_t>, std::uint32_t> instances;
    /// The return statements of the functions that are being traced.
    std::vector<Id> returns;

    // For the C++ front end
    std::vector<bool> retired; ///< Variables whose host object is gone
    std::map<std::vector<std::uint64_t>, std::uint64_t> identities;

private:
    void add_argument(std::uint32_t position);

    std::uint32_t serial_;
    std::uint32_t file_ = 0;
    std::uint32_t line_ = 0;
    std::map<Slot, Id> parameters_;
    std::optional<TraceError> failure_;
};

/// Makes reads of variables that never change read their first value, and fills Graph::ids and Graph::accesses.
void analyse(Graph &graph);

AccessTable find_accesses(const Graph &graph);

} // namespace hotkern::trace
