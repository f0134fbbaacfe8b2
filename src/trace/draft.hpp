#pragma once

#include "trace/graph.hpp"

#include <array>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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
    bool checks_division = false;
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
    /// Makes nodes that no block holds the next items of the current one.
    void move_here(const std::vector<Id> &items);
    /// The host object `name`, which is older than the current block, now stands for another array. The block cannot be
    /// closed until that is undone.
    void note_rebinding(const void *name, Id from, Id to);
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
    /// Whether a weak value is, or is made of, a literal that a float would turn into 0 or infinity, or nearly so.
    bool exceeds_float(Id id, unsigned depth = 0) const;
    /// Whether the result of arithmetic on the two is weak.
    bool stay_weak(Id a, Id b) const;

    // arithmetic.cpp, math.cpp
    Id unary(Operator op, Id operand);
    Id binary(Operator op, Id left, Id right);
    Id select(Id condition, Id if_true, Id if_false);
    Id math(std::string_view function, Ids arguments);
    Id math(std::string_view function, std::initializer_list<Id> arguments) { return math(function, Ids(arguments)); }
    /// A vector of lanes that were computed from those of `source`. Lanes that were promoted are narrowed again.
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
    void note_write(Id place_or_array, bool is_atomic = false);
    /// A test that the index is from 0 up to the extent, whose failure a checked kernel reports. See Graph::checks.
    Id check(Id index, Id extent, std::string what);
    void note_effect() { graph.functions[current_function()].has_effects = true; }
    Id add_array(Array array, Id block = none);

    Graph graph;
    std::vector<Id> open_blocks;

    /// The traces of a named function for one set of arguments.
    struct Instances {
        bool is_being_traced = false;
        std::map<std::string, std::uint32_t> by_fingerprint;
    };
    std::map<std::vector<std::uint64_t>, Instances> instances;
    /// The return statements of the functions that are being traced.
    std::vector<Id> returns;

    // For the C++ front end
    std::map<std::vector<std::uint64_t>, std::uint64_t> identities;
    /// How a traced block changed a host variable.
    struct HostWrite {
        using Bytes = std::array<unsigned char, 8>;
        Bytes before, after;
        unsigned line;
    };
    std::map<const void *, HostWrite> host_writes; ///< By the variable's address
    const void *host_stack_top = nullptr;          ///< The traced function's local variables lie below this

private:
    void add_argument(std::uint32_t position);

    std::uint32_t serial_;
    std::uint32_t file_ = 0;
    std::uint32_t line_ = 0;
    std::map<Slot, Id> parameters_;
    std::optional<TraceError> failure_;
    std::map<std::pair<Id, const void *>, Id> rebound_; ///< The array that each object had when the block began
};

/// Makes reads of variables that never change read their first value, and fills Graph::ids and Graph::accesses.
void analyse(Graph &graph);

AccessTable find_accesses(const Graph &graph);

/// Equal for two named functions exactly if they, and those that they call, do the same.
std::string fingerprint(const Graph &graph, std::uint32_t function);

/// Equal for two unfinished graphs of one kernel and the same arguments if the same was recorded in both.
std::string fingerprint(const Graph &graph);

} // namespace hotkern::trace
