#pragma once

#include <hotkern/constant_array.hpp>
#include <hotkern/define.hpp>
#include <hotkern/device_info.hpp>
#include <hotkern/signature.hpp>
#include <hotkern/trace/builder.hpp>
#include <hotkern/type.hpp>

#include <cstddef>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::dialect {

using detail::Atomic;
using detail::Collective;
using detail::Space;
using detail::WorkItem;

using NameSet = std::set<std::string, std::less<>>;

/// The definitions of a family of portable built-ins: see builtins.hpp. A `$` stands for each of the words in turn.
struct Builtin {
    enum When : unsigned char {
        named,              ///< The program names it
        named_with_vectors, ///< The language has it for scalars already
        with_vectors,       ///< An operator
        helper,             ///< A later built-in names it
    };

    When when;
    std::string_view name;
    std::string_view words;
    std::string_view text;
};

/// Ways in which a driver is known to miscompile kernels with barriers. A trace is then printed so as to avoid them.
struct DriverFaults {
    /// Near a loop or branch that holds a barrier, all work-items may follow the first one's branch.
    bool mixes_up_branches = false;
    /// A value that was read before a barrier may be read again after it, when the memory has changed.
    bool reads_again = false;
    /// A sum that has wrapped, and is cast to `int` and then to 64 bits, may be computed in 64 bits without wrapping.
    bool widens_sums = false;
    /// A function that is not inlined may use one copy of its caller's local array for all groups.
    bool shares_local_arrays = false;
    /// Sub-groups exchange their values through local memory, with barriers.
    bool lacks_warps = false;
    /// A device with no warps needs a word of local memory for each work-item of its largest group.
    std::size_t largest_group = 1024;
};

/// All that one device language says in its own way. Each language implements every member in a file of its own, and
/// no code elsewhere asks which language it has. A dialect has no state, and lasts for ever.
///
/// CUDA's texts are part of the keys by which released bundles are matched, so they must not change by a byte.
class Dialect {
public:
    // What the language is.
    virtual Api api() const = 0;
    virtual Language language() const = 0;
    /// As options take it, such as "cuda".
    virtual const char *name() const = 0;
    /// For messages, such as "CUDA".
    virtual const char *title() const = 0;
    /// Of a source file, with the dot.
    virtual const char *extension() const = 0;
    /// Whether it has C++'s namespaces, templates and literals.
    virtual bool is_cpp() const = 0;

    // Types and literals. types.hpp builds on these.
    /// Empty if the language has no such type. A bool is named as it is stored.
    virtual std::string scalar_name(Scalar scalar) const = 0;
    /// Empty if the language has no such vector.
    virtual std::string vector_name(Scalar scalar, unsigned lanes) const = 0;
    /// Whether a vector of three lanes is as large as one of four, as it is on the host.
    virtual bool pads_three_lanes() const = 0;
    /// Whether every device lets a struct have a member of half precision.
    virtual bool has_half_members() const = 0;
    /// What gives a vector member the host's alignment. It stands before the member's type.
    virtual std::string vector_alignment(std::size_t bytes) const = 0;
    /// The declaration of a host's struct, from the lines of its members.
    virtual std::string declare_struct(const std::string &name, const std::string &members, const Type &type) const = 0;
    /// The `#include` lines that the types in this text need.
    virtual std::string includes_for(std::string_view text) const = 0;
    /// Of a signed literal with 64 bits.
    virtual const char *long_suffix() const = 0;
    /// What makes a vector of the named type when its lanes follow in parentheses.
    virtual std::string vector_constructor(const std::string &type) const = 0;

    // Portable sources.
    /// What stands before every portable source. It includes nothing.
    virtual std::string_view prelude() const = 0;
    /// The macros by which a portable source knows this language.
    virtual std::vector<Define> language_flags() const = 0;
    /// A macro by which any source can know it.
    virtual const char *compiler_macro() const = 0;
    /// What it needs for a portable source to mean the same as in the other languages.
    virtual std::span<const Builtin> builtins() const = 0;
    /// Some of those definitions, with what must stand around them in a program that may include the compiler's
    /// headers.
    virtual std::string enclose_builtins(const std::string &definitions, bool has_includes) const = 0;
    /// Redefines the prelude's macros so that no local memory is read twice: see DriverFaults::reads_again. Empty if a
    /// program that mentions these names might then not compile.
    virtual std::string_view volatile_local_memory(const NameSet &mentioned) const = 0;
    /// What stands before the result type of a built-in that may have overloads, and may go unused.
    virtual const char *overload_head() const = 0;
    /// The preprocessor's test for a device that has doubles, and atomics on them.
    virtual const char *double_condition() const = 0;
    /// Whether `long long` has 64 bits. If not, it becomes `long` in a portable source.
    virtual bool has_long_long() const = 0;
    /// The option that makes `/` and `sqrt` of floats round correctly. Empty if they do so already, or cannot.
    virtual std::string_view rounding_option(const DeviceInfo &device) const = 0;
    /// Whether one of a compiler's options gives up IEEE 754's results for speed.
    virtual bool loosens_arithmetic(const std::vector<std::string> &options) const = 0;
    /// A statement that sets two variables to the sine and the cosine of an angle.
    virtual std::string sincos(Scalar real, std::string_view angle, std::string_view sine,
                               std::string_view cosine) const = 0;

    // Constant arrays.
    /// Whether the host can fill a program's variables. If not, constant arrays are a kernel's last parameters.
    virtual bool constants_are_variables() const = 0;
    virtual std::size_t max_constant_arrays() const = 0;
    /// The arrays and the macro CONSTANT_ARGS.
    virtual std::string declare_constants(std::span<const ConstantArray> constants) const = 0;
    /// Whether one of a kernel's last parameters stands for these constants, and so is not the caller's.
    virtual bool is_constant_parameter(const Parameter &parameter, std::span<const ConstantArray> constants) const = 0;

    // Printed traces, which include no header. helpers.hpp builds on these.
    /// The name of a number type that is no half.
    virtual std::string printed_scalar(Scalar scalar) const = 0;
    /// Whether the language's own vector has the host's size and alignment.
    virtual bool has_host_layout(const Type &vector) const = 0;
    virtual std::string printed_struct(const std::string &name, const std::string &members,
                                       std::size_t alignment) const = 0;
    /// What stands before the element type of a pointer. Empty if pointers are generic.
    virtual const char *address_space(Space space) const = 0;
    /// Whether the compiler assumes that numbers of different types never share memory.
    virtual bool has_strict_aliasing() const = 0;
    /// What stands before the declaration of an array in a group's memory.
    virtual const char *shared_qualifier() const = 0;
    /// Declares a kernel's dynamic local memory as an array of uint4. Empty if that memory is a parameter.
    virtual std::string declare_dynamic_memory(std::string_view name) const = 0;
    /// What stands before a kernel's name.
    virtual const char *kernel_head() const = 0;
    /// What stands before a device function's result type.
    virtual const char *function_head() const = 0;
    /// What follows that if the function must be inlined: see DriverFaults::shares_local_arrays.
    virtual const char *always_inline() const = 0;
    /// The line that enables double, or nothing.
    virtual std::string_view enable_double() const = 0;
    /// Initialises a vector or a struct, whose type has this name, to zero.
    virtual std::string zero(const Type &type, const std::string &name) const = 0;
    virtual std::string compose(const std::string &type, const std::string &lanes) const = 0;
    /// Between a floating-point type of 32 or 64 bits and an integer.
    virtual std::string bit_cast(Scalar to, Scalar from, const std::string &value) const = 0;
    /// An expression of the type `index`, without any offset. Sub-groups are left to the helpers.
    virtual std::string work_item(WorkItem what, std::size_t dimension, Scalar index) const = 0;
    /// The language's name for one of the functions that `Builder::math` leaves to the device.
    virtual std::string math(const std::string &function, Scalar operands) const = 0;
    /// The body of a function that converts `value` to or from the bits of an IEEE half.
    virtual std::string convert_half(Scalar to, Scalar from) const = 0;
    /// A statement that waits for the group, and orders its local and global memory.
    virtual const char *barrier() const = 0;
    /// The preprocessor's test for a compiler that takes PTX, whose sub-groups are warps. Empty if every one does.
    virtual std::string_view warp_condition() const = 0;
    /// Adds those of this device's driver.
    virtual void add_faults(const DeviceInfo &device, DriverFaults &faults) const = 0;
    /// printf's length modifier for 64 bits.
    virtual const char *long_modifier() const = 0;
    /// Whether the compiler makes a branch of `a && b` even where b is cheap and harmless.
    virtual bool branches_around_tests() const = 0;
    /// The first lines of a kernel whose arithmetic must round as the host's does, and its compiler's option.
    virtual std::string_view exact_pragma() const = 0;
    virtual const char *exact_option() const = 0;
    /// This language's part of native code, and what must stand before the kernel for it.
    virtual const std::string &code_of(const NativeCode &native) const = 0;
    virtual const std::string &preamble_of(const NativeCode &native) const = 0;

    // Atomics. What has neither a function nor a body here becomes a loop of exchanges.
    /// The line that enables an atomic operation on integers, or nothing.
    virtual std::string_view enable_atomic(Atomic op, Scalar scalar) const = 0;
    /// The language's own function, if it has one.
    virtual std::string atomic_function(Atomic op, Scalar scalar) const = 0;
    /// The body of a function of `place`, `value` and perhaps `expected`, if one call of another atomic does the work.
    virtual std::string atomic_body(Atomic op, Scalar scalar) const = 0;
    /// The preprocessor's test for a device on which PTX adds to a half or a bfloat16 atomically. Empty if there is
    /// none.
    virtual std::string_view half_addition_condition(Scalar half) const = 0;
    /// What stands before the pointer that an atomic function takes.
    virtual const char *atomic_qualifier() const = 0;

protected:
    ~Dialect() = default;
};

const Dialect &opencl();
const Dialect &cuda();

const Dialect &of(Api api);

/// Null for portable sources, which take the dialect of their device.
const Dialect *of(Language language);

/// The highest value of `Api`, for readers of stored ones.
inline constexpr Api last_api = Api::cuda;

constexpr bool is_portable(Language language) {
    return language == Language::portable;
}

/// Whether a source in this language can be built for a device of this API.
bool can_run(Api api, Language language);

/// Of a source file, with the dot.
const char *extension_of(Language language);

/// The flags of the prelude. They are defines so that the include scanner can follow an `#if` on them.
std::vector<Define> prelude_flags(const DeviceInfo &device, bool fast_math);

/// Whether one of the options holds one of the words, which spaces separate.
bool has_any_option(const std::vector<std::string> &options, std::string_view words);

/// One word for a type as it is stored, such as "uint". It is the same in every language, and can be part of a name.
std::string word_for(Scalar scalar);

/// The same for an operation, such as "xchg".
const char *word_for(Atomic op);
const char *word_for(Combine op);
/// The name of its recipe.
const char *word_for(Collective what);

} // namespace hotkern::dialect
