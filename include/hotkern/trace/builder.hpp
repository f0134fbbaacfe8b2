#pragma once

#include <hotkern/trace/location.hpp>
#include <hotkern/type.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hotkern {

namespace trace {
class Draft;
}

/// Device code in each API's own language. `$0`, `$1` and so on stand for the arguments.
struct NativeCode {
    std::string opencl{};          ///< An expression or a statement of OpenCL C
    std::string cuda{};            ///< An expression or a statement of CUDA C++
    std::string opencl_preamble{}; ///< Printed once before the kernel: functions, includes, pragmas
    std::string cuda_preamble{};   ///< The same for CUDA
};

/// How a reduction or scan over a sub-group or a group combines two numbers.
enum class Combine : std::uint8_t {
    add,      ///< Integers wrap
    multiply, ///< Integers wrap
    min,      ///< It passes over a NaN
    max,      ///< It passes over a NaN
    bit_and,  ///< Of integers
    bit_or,   ///< Of integers
    bit_xor,  ///< Of integers
};

namespace detail {

/// Borrows a callable for the length of a call. Much quicker to compile than std::function.
template <class Declaration>
class Callback;

template <class Result, class... Parameters>
class Callback<Result(Parameters...)> {
public:
    template <class Callable, std::enable_if_t<std::is_invocable_r_v<Result, const Callable &, Parameters...>, int> = 0>
    Callback(const Callable &callable)
        : callable_(&callable), call_([](const void *self, Parameters... arguments) -> Result {
              return static_cast<Result>((*static_cast<const Callable *>(self))(arguments...));
          }) {}

    Result operator()(Parameters... arguments) const { return call_(callable_, arguments...); }

private:
    const void *callable_;
    Result (*call_)(const void *, Parameters...);
};

/// A node of one trace. A default-made one is "none".
struct Ref {
    std::uint32_t node = 0;
    std::uint32_t trace = 0;

    explicit operator bool() const { return node != 0; }
};

using Refs = std::span<const Ref>;

enum class RefKind : std::uint8_t {
    value,
    place, ///< A variable, an element or a part of either. It is read wherever a value is wanted.
    array,
};

enum class Operator : std::uint8_t {
    add,
    subtract,
    multiply,
    divide,       ///< C's: integers round towards zero
    remainder,    ///< C's, and fmod
    true_divide,  ///< Python's `/`: integers give a weak double
    floor_divide, ///< Python's `//`
    floor_modulo, ///< Python's `%`
    power,        ///< Integers give an integer; a negative exponent then rounds towards zero
    min,          ///< As std::min
    max,
    bit_and,
    bit_or,
    bit_xor,
    shift_left, ///< The count is taken modulo the width
    shift_right,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    logical_and, ///< Short-circuits the right side's reads. `choose` also short-circuits statements.
    logical_or,
    negate,
    bit_not,
    logical_not,
};

enum class WorkItem : std::uint8_t {
    global_id,
    local_id,
    group_id,
    global_size,
    local_size,
    group_count,
    sub_group_id,
    sub_group_local_id,
    sub_group_count,
};
enum class Atomic : std::uint8_t {
    add,
    subtract,
    min,
    max,
    bit_and,
    bit_or,
    bit_xor,
    exchange,
    compare_exchange,
    load,
    store,
};
enum class Space : std::uint8_t { global, shared, thread };
enum class Shuffle : std::uint8_t { from, up, down, butterfly };
enum class Distribution : std::uint8_t { bits, uniform, normal };

/// What work-items do together. Those of a sub-group come first.
enum class Collective : std::uint8_t {
    sub_group_barrier,
    shuffle,
    ballot,
    sub_group_reduce,
    sub_group_inclusive_scan,
    sub_group_exclusive_scan,
    group_any,
    group_reduce,
    group_inclusive_scan,
    group_exclusive_scan,
};

/// The type of a matrix, which is a struct with one array.
HOTKERN_API const Type &matrix_type(Scalar scalar, std::size_t rows, std::size_t columns);

/// Records one kernel. Every front end goes through it, and the typing rules are its own: C++'s, except that halves
/// are promoted to float and that a *weak* value, such as a floating-point literal, takes the other operand's type.
/// Whatever is refused throws TraceError, with the location that was last given to `at`.
class HOTKERN_API Builder {
public:
    explicit Builder(trace::Draft &draft) : draft_(draft) {}
    trace::Draft &draft() const { return draft_; }

    /// The place in the host's source of all that follows. The file's name is copied.
    void at(const SourceLocation &where);
    [[noreturn]] void fail(const std::string &problem) const;

    /// Suggests a name for the printed text.
    void name(Ref ref, std::string_view name);

    RefKind kind(Ref ref) const;
    /// Of a value, a place or an array's elements. Equal types have one address.
    const Type &type(Ref ref) const;
    bool is_weak(Ref ref) const;
    /// Of ids, sizes and strides: 32 bits, or 64 where the arrays or the launch need them.
    const Type &index_type() const;
    /// What `select` would make of the two.
    const Type &common_type(Ref a, Ref b);

    /// A host value of any type. A floating-point or complex one is weak.
    Ref literal(const Type &type, const void *bytes);
    /// A weak integer: it takes the other operand's type if it fits, and else has 32 or 64 bits.
    Ref integer(std::int64_t value);

    Ref apply(Operator op, Ref operand);
    Ref apply(Operator op, Ref left, Ref right);
    /// A function of <cmath> by its name, or one of rsqrt, exp10, sinpi, cospi, clamp, popcount, clz, mul_hi, dot,
    /// conj, arg and norm.
    Ref math(std::string_view function, Refs arguments);
    Ref select(Ref condition, Ref if_true, Ref if_false);
    /// A conditional expression whose sides may hold statements. Short-circuit logic is made of it too.
    Ref choose(Ref condition, Callback<Ref()> if_true, Callback<Ref()> if_false);
    Ref cast(const Type &type, Ref value);
    Ref bit_cast(const Type &type, Ref value);
    /// A vector, a complex number or a struct from its parts.
    Ref compose(const Type &type, Refs parts);
    Ref work_item(WorkItem what, std::size_t dimension);

    /// Linear algebra on the elements of vectors or matrices, row after row, where `a` has `rows` rows: matmul, cross,
    /// length, normalize, determinant or inverse.
    std::vector<Ref> algebra(std::string_view function, std::size_t rows, Refs a, Refs b);
    /// A function of <hotkern/trace/matrix.hpp> by its name.
    Ref linear(std::string_view function, Refs operands);

    /// A struct's member, a lane (x, y, z, w) or a complex number's part (real, imag). Of a place it is a place.
    Ref member(Ref whole, std::string_view name);
    /// A lane, or an element of a struct's array member.
    Ref part(Ref whole, Ref index);

    /// A variable of the current block. With no value it starts as zero.
    Ref variable(const Type &type, Ref value = {});
    /// A variable that starts as zero at the top of the current function, whatever has been recorded since.
    Ref function_variable(const Type &type);
    /// The value that a place has now; any other value as it is.
    Ref read(Ref ref);
    /// Converts as C++ does, but never a floating-point value to an integer.
    void assign(Ref place, Ref value);
    /// Returns the old value, but none for a store. `expected` is for compare_exchange, and a load has no `value`.
    Ref atomic(Atomic op, Ref place, Ref value, Ref expected = {});

    /// Uninitialised memory of a group or of a work-item.
    Ref array(Space space, const Type &type, std::span<const std::size_t> extents);
    /// A contiguous array's bytes as a row of another type, for which they must be aligned.
    Ref reinterpret(Ref array, const Type &type);
    std::size_t rank(Ref array) const;
    bool is_contiguous(Ref array) const;
    Ref size(Ref array);
    Ref extent(Ref array, std::size_t axis);
    Ref stride(Ref array, std::size_t axis);
    /// With one index for each axis.
    Ref element(Ref array, Refs indices);
    /// Counted in row-major order, whatever the rank and the strides.
    Ref flat_element(Ref array, Ref index);
    /// `count` elements along the last axis, from the one at `indices` on. Those outside that axis give `fill`, or
    /// zero. They are read up to 16 bytes at a time where their address allows.
    std::vector<Ref> load_run(Ref array, Refs indices, std::size_t count, Ref fill);
    /// Writes such elements, and leaves out those outside the axis.
    void store_run(Ref array, Refs indices, Refs values);

    /// Has each call refused unless the axis has this extent.
    void fix_extent(Ref array, std::size_t axis, std::size_t size);
    /// A vector or a matrix whose elements are the array's last axes, at `indices` of the others.
    Ref load_row(const Type &type, Ref array, Refs indices);
    void store_row(Ref array, Refs indices, Ref value);

    /// Each `begin_if`, `begin_loop` and `begin_range` is closed by one `end`.
    Ref begin_if(Ref condition);
    void begin_else();
    /// Opens the last `else` of an `if` that has been closed, and moves into it all that was recorded since.
    void resume_else(Ref first_if);
    /// An endless loop. A `while` starts with `break_unless`.
    void begin_loop();
    /// Returns the counter. The bounds are read once, and the step may be negative.
    Ref begin_range(Ref begin, Ref end, Ref step);
    void end();
    void break_unless(Ref condition);
    void break_();
    void continue_();
    void return_(Ref value = {});

    /// Calls a named device function. `body` is traced once for each `identity`, set of value types and set of
    /// arrays. It gives the result by `return_`, by its own result, or both; the type is the common one of them all.
    /// An argument that is none stays none: it is a constant, which `identity` must account for.
    /// A body that `may_change` is traced at each call, and printed again only where it records something else.
    Ref call(std::uint64_t identity, std::string_view name, Refs arguments, Callback<Ref(Refs)> body,
             bool may_change = false);

    /// Returns the condition. Where that is used and false, the launch throws BoundsError with `problem`. Each launch
    /// of such a kernel waits for it.
    Ref require(Ref condition, std::string_view problem);

    void barrier();
    void fence(bool is_for_device);

    // Collective operations act on the work-items that reach them, whichever those are.
    /// Of any type. A work-item whose source is not there gets its own value.
    Ref shuffle(Shuffle how, Ref value, Ref operand);
    /// Any but a shuffle. A barrier takes and gives none.
    Ref collective(Collective what, Ref value, Combine op = Combine::add);
    /// Whether the condition holds for any, or for all, of a sub-group or a group.
    Ref vote(bool is_group, bool needs_all, Ref condition);
    using Combiner = Callback<std::vector<Ref>(Refs, Refs)>;
    /// A reduction or scan of several values at once, by an associative function. An exclusive scan starts from
    /// `initial`.
    std::vector<Ref> collective(Collective what, Refs values, const Combiner &combine, Refs initial);

    /// The first lanes of what one block of Philox gives. `type` is a number or a vector of at most 16 bytes.
    Ref random(Distribution distribution, const Type &type, Ref seed, Ref index, Ref stream);

    /// C's printf for numbers. Length modifiers are not needed.
    void print(std::string_view format, Refs arguments);
    /// An expression of the given type, or a statement if that is the untyped Type.
    Ref native(const Type &result, const NativeCode &code, Refs arguments);

private:
    trace::Draft &draft_;
};

} // namespace detail

} // namespace hotkern
