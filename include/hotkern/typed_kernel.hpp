#pragma once

#include <hotkern/kernel.hpp>

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace hotkern {

namespace detail {

/// One parameter of a declared signature, or what one argument offers a parameter.
template <class TypeOrPointer>
struct Slot {
    TypeOrPointer type{};
    ParameterKind kind = ParameterKind::value;
    bool is_const = false;
    bool is_open = false; ///< Known only at run time
};

constexpr ParameterKind kind_of(Passed passed) {
    switch (passed) {
    case Passed::view:
    case Passed::view_with_offset:
    case Passed::view_with_byte_offset:
    case Passed::native_buffer:
        return ParameterKind::buffer;
    case Passed::local:
        return ParameterKind::local;
    case Passed::image:
        return ParameterKind::image;
    case Passed::sampler:
        return ParameterKind::sampler;
    default:
        return ParameterKind::value;
    }
}

/// How a declared signature's `P` is passed: `T *` stands for a buffer.
template <class P>
using Declared = std::conditional_t<std::is_pointer_v<P>, NativeBuffer<std::remove_pointer_t<P>>, P>;

template <class T>
constexpr Slot<Type> slot_of() {
    if constexpr (std::is_same_v<std::remove_cv_t<T>, Argument>)
        return {.is_open = true};
    else {
        using How = Passing<std::remove_cv_t<T>>;
        return {plain_type_v<std::remove_cv_t<typename How::Element>>, kind_of(How::passed), is_const_memory<T>};
    }
}

template <class T>
inline constexpr bool fills_two = false;
template <class T>
inline constexpr bool fills_two<WithOffset<T>> = true;
template <class T>
inline constexpr bool fills_two<WithByteOffset<T>> = true;

enum class Misuse { none, count, kind, element, constness, narrowing, not_integer };

constexpr Misuse misuse_of(const Slot<Type> &parameter, const Slot<Type> &argument) {
    if (argument.kind != parameter.kind)
        return Misuse::kind;
    const Type &wanted = parameter.type;
    const Type &given = argument.type;
    if (parameter.kind != ParameterKind::value) {
        if (argument.is_const && !parameter.is_const)
            return Misuse::constness;
        const bool both_known = wanted.scalar != Scalar::none && given.scalar != Scalar::none;
        return both_known && wanted.scalar != given.scalar ? Misuse::element : Misuse::none;
    }
    if (given.scalar < Scalar::f16 || wanted.scalar == Scalar::none)
        return Misuse::none;
    if (wanted.scalar < Scalar::f16)
        return Misuse::not_integer;
    return given.scalar > wanted.scalar ? Misuse::narrowing : Misuse::none;
}

/// The mistakes that the types alone show. The launch checks everything again, with the values.
template <class... Parameters>
struct CallCheck {
    template <class... Arguments>
    static constexpr Misuse misuse() {
        const Slot<Type> parameters[] = {slot_of<Declared<Parameters>>()..., {}};
        const Slot<Type> arguments[] = {slot_of<Arguments>()..., {}};
        const bool twice[] = {fills_two<std::remove_cv_t<Arguments>>..., false};
        std::size_t next = 0;
        for (std::size_t index = 0; index != sizeof...(Arguments); ++index) {
            if (arguments[index].is_open)
                return Misuse::none;
            if (next >= sizeof...(Parameters))
                return Misuse::count;
            if (const Misuse found = misuse_of(parameters[next], arguments[index]); found != Misuse::none)
                return found;
            next += twice[index] ? 2 : 1;
        }
        return next == sizeof...(Parameters) ? Misuse::none : Misuse::count;
    }
};

template <Misuse Found>
constexpr void refuse() {
    static_assert(Found != Misuse::count, "hotkern: the number of arguments differs from the declared signature's");
    static_assert(Found != Misuse::kind, "hotkern: an argument is of the wrong kind. A pointer parameter takes an "
                                         "array or a buffer, a value parameter a value, and hk::Local<T> an "
                                         "hk::local<T>(n)");
    static_assert(Found != Misuse::element, "hotkern: an array's element type differs from its parameter's");
    static_assert(Found != Misuse::constness, "hotkern: a const array is given to a parameter that the kernel may "
                                              "write. Pass a non-const array, or make the parameter const");
    static_assert(Found != Misuse::narrowing, "hotkern: a floating-point argument is wider than its parameter, as a "
                                              "double is for a float. Write 2.0f, or cast it");
    static_assert(Found != Misuse::not_integer,
                  "hotkern: a floating-point argument is given to an integer parameter. Cast it");
}

using DeclaredParameter = Slot<const Type *>;

template <class P>
DeclaredParameter declared_parameter() {
    using How = Passing<Declared<P>>;
    return {&type_of<typename How::Element>(), kind_of(How::passed), is_const_memory<Declared<P>>};
}

/// Throws ArgumentError unless the device compiler's signature is the declared one, on every device.
HOTKERN_API void check_declaration(const Kernel &kernel, std::initializer_list<DeclaredParameter> parameters);

} // namespace detail

/// Only a function type can be declared: see `TypedKernel<void(Parameters...)>`.
template <class Declaration>
class TypedKernel {
    static_assert(sizeof(Declaration *) == 0, "hotkern: declare a kernel as a function type: void(float *, int)");
};

/// A kernel with a declared signature, which must be exactly the device compiler's. Most mistakes in a call are then
/// found at compile time. Declare a buffer as `T *` or `const T *`, and local memory as `hk::Local<T>`.
template <class... Parameters>
class TypedKernel<void(Parameters...)> : public Kernel {
public:
    TypedKernel() = default; ///< An empty handle.

    /// Throws ArgumentError unless the device compiler's signature is the declared one, on every device.
    explicit TypedKernel(Kernel kernel) : Kernel(std::move(kernel)) {
        detail::check_declaration(*this, {detail::declared_parameter<Parameters>()...});
    }

    /// As Kernel's, but an argument that cannot fit its parameter does not compile.
    template <class... Arguments>
    void operator()(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        check_call<Arguments...>();
        Kernel::operator()(queue, launch, arguments...);
    }

    /// As Kernel::prepare, with the same checks at compile time.
    template <class... Arguments>
    PreparedLaunch prepare(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        check_call<Arguments...>();
        return Kernel::prepare(queue, launch, arguments...);
    }

private:
    template <class... Arguments>
    static constexpr void check_call() {
        detail::refuse<detail::CallCheck<Parameters...>::template misuse<detail::Adapted<Arguments>...>()>();
    }
};

} // namespace hotkern
