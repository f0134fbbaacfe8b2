#pragma once

#include "trace/affine.hpp"
#include "trace/types.hpp"

#include <hotkern/trace/builder.hpp>
#include <hotkern/type.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The IR of a traced kernel: small nodes that refer to earlier ones by index. Conversions are all explicit, and
// arithmetic is on scalars only, so that printing needs no typing rules. Names are given when it is printed.

namespace hotkern::trace {

using detail::Atomic;
using detail::Collective;
using detail::Operator;
using detail::Space;
using detail::WorkItem;

using Id = std::uint32_t;
inline constexpr Id none = 0;

inline constexpr std::size_t max_nodes = 1'000'000;
inline constexpr std::size_t max_nesting = 200;

enum class Op : std::uint8_t {
    // These need no computing.
    constant,  ///< payload: an integer, a double's bits or a half's
    parameter, ///< payload: index into Graph::slots
    array,     ///< payload: index into Graph::arrays
    input,     ///< A named function's parameter
    counter,   ///< A range's
    // Paths
    variable,  ///< (first value?); payload: the number of stores; variant: 1 for a struct literal
    element,   ///< (array, offset, in bounds?)
    member,    ///< (struct); payload: the member's index
    lane,      ///< (vector or complex); payload: the lane
    subscript, ///< (array member, index)
    words,     ///< (element): the memory from there on, as the node's type
    // Pure values
    load,       ///< (place)
    unary,      ///< (value); variant: Operator
    binary,     ///< (left, right); variant: Operator
    math,       ///< (arguments...); payload: index into Graph::texts
    select,     ///< (condition, if true, if false)
    cast,       ///< (value)
    bit_cast,   ///< (value)
    compose,    ///< (lanes...)
    work_item,  ///< variant: WorkItem; payload: the dimension
    in_bounds,  ///< (index, extent); payload: index into Graph::checks; variant: it is from Builder::require
    is_aligned, ///< (element); payload: the bytes that its address is a multiple of
    pure_call,  ///< (arguments...); payload: index into Graph::functions
    // Statements
    store,        ///< (place, value)
    atomic,       ///< (place, expected?, value?); variant: Atomic
    call,         ///< As pure_call
    native,       ///< (arguments...); payload: index into Graph::natives
    print,        ///< (arguments...); payload: index into Graph::texts
    fence,        ///< variant: 1 for the whole device
    collective,   ///< (value?, source?); variant: Collective; payload: Combine
    barrier,      ///<
    if_,          ///< (condition); two bodies
    loop,         ///< One body
    range,        ///< (begin, end, step); one body; variant: Direction; payload: the counter
    break_unless, ///< (condition)
    break_,       ///<
    continue_,    ///<
    return_,      ///< (value?)
};

enum class Direction : std::uint8_t { up, down, unknown };

struct Node {
    Op op = Op::constant;
    const Type *type = nullptr; ///< Null for a statement without a result
    std::uint64_t payload = 0;
    std::uint8_t variant = 0;
    bool is_weak = false;
    bool is_place = false;
    std::uint8_t open_ranks = 0; ///< Subscripts that an array member still lacks
    Id bodies[2] = {};
    Id block = none; ///< Where it can be used; none for everywhere
    std::uint32_t first_operand = 0;
    std::uint32_t operand_count = 0;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t name = 0; ///< Index into Graph::texts

    bool is_statement() const { return op >= Op::store; }
    bool is_given() const { return op <= Op::counter; }
    /// It is spelled out at each use, and never given a name of its own.
    bool is_path() const { return op != Op::variable && (is_place || open_ranks != 0); }
    bool is_literal() const { return op == Op::variable && variant != 0; }
    bool is(Operator what) const { return op == Op::binary && variant == static_cast<std::uint8_t>(what); }
    bool is(WorkItem what) const { return op == Op::work_item && variant == static_cast<std::uint8_t>(what); }
};

struct Block {
    std::vector<Id> items{}; ///< Statements, and the values between them
    Id owner = none;         ///< The statement whose body it is
    std::uint32_t function = 0;
    std::uint32_t depth = 0;
    bool is_open = true;
};

struct Function {
    std::string name{};
    Id body = none;
    std::vector<Id> inputs{};
    std::vector<Id> variables{}; ///< Declared at its top
    const Type *result = nullptr;
    bool has_effects = false;
    bool is_result_weak = false;
};

/// What fills one parameter of the printed kernel. Their order here is their order within an argument.
enum class Fill : std::uint8_t {
    value,
    rounded, ///< A weak double, or the part `axis` of a weak complex, as a float
    memory,
    offset,
    size,
    extent,
    stride,
    pool_offset, ///< Of a dynamic local array, in units of the pool
    id_count,    ///< Work-items that the hidden bounds check lets through
    id_offset,
    group_count, ///< Of a folded launch, as its kernel is to see it
    fault,       ///< Where a checked kernel reports
    pool,        ///< All dynamic local memory
};

inline constexpr std::uint32_t no_argument = UINT32_MAX;
inline constexpr std::size_t pool_unit = 16;

struct Slot {
    std::uint32_t argument = no_argument;
    Fill fill = Fill::value;
    std::uint32_t axis = 0;

    auto operator<=>(const Slot &) const = default;
};

/// What a trace knows of one of the call's arguments.
struct Argument {
    enum class Kind : std::uint8_t { constant, value, number, array, local };

    Kind kind = Kind::constant;
    const Type *type = nullptr;
    std::size_t rank = 0;
    bool is_contiguous = true;
    std::string name{};
    Id node = none;
    std::uint32_t alignment = 1; ///< Of the most demanding type that an array is also read as
};

struct Array {
    Space space = Space::global;
    const Type *type = nullptr;
    std::uint32_t argument = no_argument;
    std::uint32_t function = 0; ///< That declares it
    Id base = none;             ///< The array whose memory this one reinterprets
    Id size = none;
    std::vector<Id> extents{};
    std::vector<Id> strides{}; ///< Empty if it is contiguous
    bool is_written = false;
    bool is_overwritten = false; ///< It is written other than by atomics
};

enum class DivisionFault : std::uint8_t { by_zero = 1, overflow };

/// Stands for all of an array's elements, in row-major order.
inline constexpr int flat_axis = -1;

/// One index of an element, as the user gave it. They are in the order of their elements.
struct Indexing {
    Id element = none;
    int axis = flat_axis;
    Id index = none;
    Id extent = none;
};

/// An index in terms of the ids.
struct Index {
    Affine affine{};
    TermId divisor = zero_term; ///< If it is not zero_term, `affine` is one id and is divided by this
    TermId wrap = zero_term;    ///< What is added where `affine` is negative, as in Python

    /// Whether it is one id, divided or not. `one` is the term 1.
    bool is_an_id(TermId one) const {
        return affine.base == zero_term && wrap == zero_term && std::ranges::count(affine.factors, one) == 1 &&
               std::ranges::count(affine.factors, zero_term) == id_kinds - 1;
    }
    /// The dimension, if it is a global id and nothing else.
    std::optional<unsigned> global_id(std::span<const Term> terms) const {
        for (unsigned dimension = 0; dimension != 3; ++dimension)
            if (const TermId factor = affine.factors[id_index(WorkItem::global_id, dimension)];
                terms[factor] == Term{.value = 1} && divisor == zero_term && is_an_id(factor))
                return dimension;
        return std::nullopt;
    }
    auto operator<=>(const Index &) const = default;
};

/// What is known of the work-items that reach a place in the kernel.
struct Condition {
    std::vector<Affine> negative{}; ///< Each of these is below zero
    bool is_exact = true;           ///< Every work-item for which they are gets there

    auto operator<=>(const Condition &) const = default;
};

/// An index that depends on the ids, on one axis of an array.
struct Access {
    Id array = none;
    int axis = flat_axis;
    TermId extent = zero_term;
    std::optional<Index> index{}; ///< Nothing if it is not affine
    std::uint8_t dimensions = 0;  ///< A bit for each dimension whose global or group id may make the index grow
    Condition condition{};
    bool writes = false;
    Id element = none;

    auto operator<=>(const Access &) const = default;
};

struct AccessTable {
    std::vector<Term> terms;
    std::vector<Access> accesses;
};

/// How the kernel uses its ids, and what stops the work-items that are added to make whole groups.
struct IdUse {
    unsigned rank = 0;       ///< One more than the last dimension whose ids it uses
    unsigned dimensions = 0; ///< A bit for each dimension whose ids it uses
    std::uint32_t first_array = no_argument;
    bool has_bounds_check = false; ///< The printed kernel skips work-items past Fill::id_count
    bool checks_itself = false;    ///< It does nothing for ids from the first array's size on
    bool knows_groups = false;     ///< It can tell how the launch is cut into groups

    bool skips_extra_items() const { return has_bounds_check || checks_itself; }
};

/// An axis of an argument that holds a vector or a matrix, and so must have its size.
struct FixedExtent {
    std::uint32_t argument;
    std::uint32_t axis;
    std::size_t size;

    bool operator==(const FixedExtent &) const = default;
};

struct Graph {
    std::vector<Node> nodes{1};
    std::vector<Id> operand_pool;
    std::vector<Block> blocks{1};
    std::vector<Function> functions; ///< The kernel is the first
    std::vector<Argument> arguments;
    std::vector<Array> arrays;
    std::vector<Slot> slots;
    /// What each check of an index is for, such as "axis 1 of argument 0". That of a division is empty, and has a
    /// DivisionFault as its index. That of a requirement is its message.
    std::vector<std::string> checks;
    std::vector<Indexing> indexings;
    std::vector<FixedExtent> fixed_extents;
    std::vector<NativeCode> natives;
    std::vector<std::string> texts{1};
    std::vector<std::string> files;
    const Type *index_type = nullptr;
    bool is_checked = false;
    bool checks_division = false;
    /// It writes an array that it uses as several types. A compiler may assume that those lie apart.
    bool mixes_types = false;
    /// The pairs of arguments for which the same would hold if they shared memory.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> must_lie_apart;
    bool has_barrier = false; ///< Or a collective operation
    bool has_collective = false;
    IdUse ids;
    AccessTable accesses;

    const Node &operator[](Id id) const { return nodes[id]; }
    std::span<const Id> operands(Id id) const {
        return {operand_pool.data() + nodes[id].first_operand, nodes[id].operand_count};
    }
    Id operand(Id id, std::size_t index) const { return operands(id)[index]; }
    const Array &array(Id id) const { return arrays[nodes[id].payload]; }
    SourceLocation location(Id id) const { return {files[nodes[id].file].c_str(), nodes[id].line}; }

    /// Whether each launch waits for the kernel's report.
    bool reports_faults() const { return is_checked || !checks.empty(); }

    /// Whether it is an integer division whose divisor is not known.
    bool may_trap(Id id) const {
        return (nodes[id].is(Operator::divide) || nodes[id].is(Operator::remainder)) && is_integer(*nodes[id].type) &&
               nodes[operand(id, 1)].op != Op::constant;
    }

    /// The array whose memory this one is, through any reinterpretation.
    Id memory_of(Id id) const { return array(id).base == none ? id : memory_of(array(id).base); }

    /// A block's items, less the values between its statements.
    std::vector<Id> statements_of(Id block) const {
        std::vector<Id> statements;
        for (const Id id : blocks[block].items)
            if (nodes[id].is_statement())
                statements.push_back(id);
        return statements;
    }

    /// The variable, element or value that a path starts from.
    Id root(Id id) const {
        while (nodes[id].op == Op::member || nodes[id].op == Op::lane || nodes[id].op == Op::subscript ||
               nodes[id].op == Op::words)
            id = operand(id, 0);
        return id;
    }
};

inline std::array<std::string_view, 4> texts_of(const NativeCode &code) {
    return {code.opencl, code.cuda, code.opencl_preamble, code.cuda_preamble};
}

/// Such as "axis 1 of argument 0 (matrix)". The axis is left out if it is flat_axis or the only one.
std::string describe_axis(const Graph &graph, Id array, int axis = flat_axis);

} // namespace hotkern::trace
