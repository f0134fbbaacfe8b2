#pragma once

#include <hotkern/array.hpp>
#include <hotkern/buffer.hpp>
#include <hotkern/type.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace hotkern {

/// Dynamic local (shared) memory. On OpenCL it fills a `local` pointer parameter. On CUDA it follows the last
/// parameter and sizes `extern __shared__`.
template <class T>
struct Local {
    std::size_t count = 0; ///< In elements, or in bytes for `void`
};

/// `count` elements of dynamic local memory; with no type, bytes.
template <class T = void>
Local<T> local(Size count) {
    return {count};
}

/// What `with_offset` gives.
template <class Viewed>
struct WithOffset {
    Viewed &view; ///< The array
};

/// Fills two parameters: a pointer to the start of the view's memory, and its 64-bit offset in elements. The pointer
/// must have the view's element type. Use the result within the call.
template <class Viewed>
WithOffset<std::remove_reference_t<Viewed>> with_offset(Viewed &&view) {
    static_assert(std::is_base_of_v<AnyArray, std::remove_cvref_t<Viewed>>, "hotkern: with_offset takes an array");
    return {view};
}

/// What `with_byte_offset` gives.
template <class Viewed>
struct WithByteOffset {
    Viewed &view; ///< The array or buffer
};

/// As `with_offset`, but the offset counts bytes. It takes a buffer too, and the pointer may also be to `void` or to
/// bytes.
template <class Viewed>
WithByteOffset<std::remove_reference_t<Viewed>> with_byte_offset(Viewed &&view) {
    static_assert(std::is_base_of_v<Memory, std::remove_cvref_t<Viewed>>,
                  "hotkern: with_byte_offset takes an array or a buffer");
    return {view};
}

/// The host's own `cl_mem` or CUDA device pointer, for one call. Its elements are checked as T.
template <class T = void>
struct NativeBuffer {
    NativeHandle memory; ///< The `cl_mem` or the pointer
};

/// A pointer into OpenCL's shared virtual memory as an argument, for one call. Its elements are checked as T. It must
/// not be mapped while the kernel runs. For copies, and for the sizes that traced kernels need, see Buffer::adopt_svm.
template <class T>
NativeBuffer<T> svm(T *pointer) {
    return {detail::svm_handle(pointer)};
}

/// The host's own OpenCL image, for one call.
struct NativeImage {
    NativeHandle image; ///< Its `cl_mem`
};

/// The host's own OpenCL sampler, for one call.
struct NativeSampler {
    NativeHandle sampler; ///< Its `cl_sampler`
};

/// Specialise to pass your own type to kernels. `argument` returns anything that a kernel takes:
///
///     template <> struct hotkern::ArgumentTraits<Grid> {
///         static NativeBuffer<float> argument(Grid &grid) { return {grid.memory}; }
///         static NativeBuffer<const float> argument(const Grid &grid) { return {grid.memory}; }
///     };
template <class T>
struct ArgumentTraits {};

class Argument;

namespace detail {

enum class Passed : std::uint8_t {
    value,       ///< An integer converts if it is in range, and a float widens.
    exact_value, ///< Nothing converts.
    number,      ///< A float also rounds.
    view,
    view_with_offset,
    view_with_byte_offset,
    tensor_map, ///< A view too, for ownership and order, but it fills a value parameter.
    native_buffer,
    local,
    image,
    sampler,
};

constexpr bool is_value(Passed passed) {
    return passed <= Passed::number;
}

/// Whether it fills two parameters.
constexpr bool has_offset(Passed passed) {
    return passed == Passed::view_with_offset || passed == Passed::view_with_byte_offset;
}

constexpr bool is_view(Passed passed) {
    return passed >= Passed::view && passed <= Passed::tensor_map;
}

/// An argument with its type erased. It owns nothing.
struct RawArgument {
    union {
        const void *data;   ///< A value's bytes, or a View
        std::uint64_t word; ///< A native handle, or a count of local elements
    };
    const Type *type;
    Passed passed;
    bool is_const;
};

template <class T>
concept HasArgumentTraits = requires(T &value) {
    ArgumentTraits<std::remove_cv_t<T>>::argument(value);
};

/// What stands for `value` in a call.
template <class T>
decltype(auto) adapt(T &value) {
    if constexpr (HasArgumentTraits<T>)
        return ArgumentTraits<std::remove_cv_t<T>>::argument(value);
    else
        return value;
}

template <class T>
using Adapted = std::remove_reference_t<decltype(adapt(std::declval<std::remove_reference_t<T> &>()))>;

/// How an argument of type T is passed: `Element` is void where that is known only at run time.
template <class T>
struct Passing {
    static_assert(!std::is_pointer_v<T> && !std::is_array_v<T>,
                  "hotkern: a kernel cannot take a host pointer. Pass an hk::Array, or wrap a device pointer or a "
                  "cl_mem as hk::NativeBuffer<T>{pointer}, or shared virtual memory as hk::svm(pointer)");
    using Element = T;
    static constexpr Passed passed = Passed::value;
    static const void *source(const T &value) { return std::addressof(value); }
};

template <class T, Passed How>
struct PassingAs {
    using Element = T;
    static constexpr Passed passed = How;
};

template <class T>
struct ElementOfView {
    using Type = void;
};
template <class T>
struct ElementOfView<Array<T>> {
    using Type = T;
};

template <class T>
requires std::is_base_of_v<Memory, T>
struct Passing<T> : PassingAs<typename ElementOfView<T>::Type, Passed::view> {
    static const void *source(const T &view) { return &Access::state(view); }
};
template <class T>
struct Passing<WithOffset<T>> : PassingAs<typename Passing<std::remove_cv_t<T>>::Element, Passed::view_with_offset> {
    static const void *source(WithOffset<T> argument) { return &Access::state(argument.view); }
};
template <class T>
struct Passing<WithByteOffset<T>> : PassingAs<void, Passed::view_with_byte_offset> {
    static const void *source(WithByteOffset<T> argument) { return &Access::state(argument.view); }
};
template <class T>
struct Passing<NativeBuffer<T>> : PassingAs<std::remove_cv_t<T>, Passed::native_buffer> {
    static std::uint64_t source(NativeBuffer<T> buffer) { return buffer.memory.template as<std::uint64_t>(); }
};
template <>
struct Passing<std::nullptr_t> : PassingAs<void, Passed::native_buffer> {
    static std::uint64_t source(std::nullptr_t) { return 0; }
};
template <class T>
struct Passing<Local<T>> : PassingAs<T, Passed::local> {
    static std::uint64_t source(Local<T> memory) { return memory.count; }
};
template <>
struct Passing<NativeImage> : PassingAs<void, Passed::image> {
    static std::uint64_t source(NativeImage argument) { return argument.image.as<std::uint64_t>(); }
};
template <>
struct Passing<NativeSampler> : PassingAs<void, Passed::sampler> {
    static std::uint64_t source(NativeSampler argument) { return argument.sampler.as<std::uint64_t>(); }
};

/// Whether the memory that an argument of type T stands for may only be read.
template <class T>
inline constexpr bool is_const_memory = (std::is_const_v<T> && std::is_base_of_v<Memory, T>);
template <class T>
inline constexpr bool is_const_memory<WithOffset<T>> = std::is_const_v<T>;
template <class T>
inline constexpr bool is_const_memory<const WithOffset<T>> = std::is_const_v<T>;
template <class T>
inline constexpr bool is_const_memory<WithByteOffset<T>> = std::is_const_v<T>;
template <class T>
inline constexpr bool is_const_memory<const WithByteOffset<T>> = std::is_const_v<T>;
template <class T>
inline constexpr bool is_const_memory<NativeBuffer<T>> = std::is_const_v<T>;
template <class T>
inline constexpr bool is_const_memory<const NativeBuffer<T>> = std::is_const_v<T>;

inline void erase_argument(RawArgument &raw, const Argument &argument);

/// An Argument with a copy of what `raw` points to.
inline Argument own(const RawArgument &raw);

/// `raw` then points into `value`, which must outlive it. It is filled in place, since GCC copies a returned one with
/// loads that stall on the stores just made, at 5 ns an argument.
template <class T>
void erase_into(RawArgument &raw, T &&value) {
    using Bare = std::remove_cvref_t<T>;
    if constexpr (std::is_same_v<Bare, Argument>) {
        erase_argument(raw, value);
    } else {
        using How = Passing<Bare>;
        if constexpr (std::is_pointer_v<decltype(How::source(value))>)
            raw.data = How::source(value);
        else
            raw.word = How::source(value);
        raw.type = &type_of<typename How::Element>();
        raw.passed = How::passed;
        raw.is_const = is_const_memory<std::remove_reference_t<T>>;
    }
}

template <class T>
RawArgument erase(T &&value) {
    RawArgument raw;
    erase_into(raw, value);
    return raw;
}

} // namespace detail

/// An argument for a list that is put together at run time. It copies a value, and keeps an array alive.
class HOTKERN_API Argument {
public:
    /// From anything that a kernel call takes.
    template <class T, std::enable_if_t<!std::is_same_v<std::remove_cvref_t<T>, Argument>, int> = 0>
    Argument(T &&value) { // NOLINT(bugprone-forwarding-reference-overload)
        own(detail::erase(detail::adapt(value)));
    }

    /// A value of a type that is known only at run time. It must have exactly the parameter's type.
    static Argument exact(const Type &type, const void *bytes);

    /// A number without a type of its own, as a script or a user gives it. It rounds to a floating-point or complex
    /// parameter, and never becomes an integer.
    static Argument number(double value);

    /// A complex number without a type of its own.
    static Argument number(double real, double imaginary);

private:
    friend void detail::erase_argument(detail::RawArgument &raw, const Argument &argument);
    friend Argument detail::own(const detail::RawArgument &raw);

    Argument() = default;
    void own(const detail::RawArgument &raw);

    alignas(16) unsigned char bytes_[16] = {};
    detail::RawArgument raw_{};
    bool is_inline_ = false;
    std::shared_ptr<const void> owner_;
};

namespace detail {

inline void erase_argument(RawArgument &raw, const Argument &argument) {
    raw = argument.raw_;
    if (argument.is_inline_)
        raw.data = argument.bytes_;
}

inline Argument own(const RawArgument &raw) {
    Argument argument;
    argument.own(raw);
    return argument;
}

} // namespace detail

} // namespace hotkern
