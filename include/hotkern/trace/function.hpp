#pragma once

#include <hotkern/trace/constant.hpp>
#include <hotkern/trace/memory.hpp>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

// Named device functions, native code and printing. A plain C++ helper needs none of this: it is inlined.

namespace hotkern {

/// A value or an array, as native code takes them.
struct OperandOrArray {
    /// An array, which native code gets as a pointer to its first element.
    OperandOrArray(const ArrayRef &array) : ref(array.ref()) {}
    /// A traced value or a host value.
    template <OperandLike T>
    OperandOrArray(const T &value) : ref(Operand(value, {}).ref) {}

    /// @private
    detail::Ref ref;
};

namespace detail {

/// A number that the process has not had before.
HOTKERN_API std::uint64_t fresh_identity();

/// One number for a function together with its constant arguments, within the current trace.
HOTKERN_API std::uint64_t joint_identity(std::initializer_list<std::uint64_t> words);

HOTKERN_API Expr call_function(std::uint64_t identity, const std::string &name, std::initializer_list<Ref> arguments,
                               Callback<Ref(Refs)> body, bool has_captures);

HOTKERN_API Expr native(const Type &result, const NativeCode &code, std::initializer_list<OperandOrArray> arguments);
HOTKERN_API void print(const LocatedText &format, std::initializer_list<OperandOrArray> arguments);

} // namespace detail

/// A named device function, as `function` returns it.
template <class Body>
class DeviceFunction {
public:
    /// Use `function`, which deduces the type.
    DeviceFunction(std::string name, Body body) : name_(std::move(name)), body_(std::move(body)) {}

    /// Takes values, arrays, constants and functions. It is printed once for each set of value types, arrays,
    /// constants and captured values.
    template <class... Arguments>
    Expr operator()(const Arguments &...arguments) const {
        return call(std::index_sequence_for<Arguments...>(), arguments...);
    }

    /// @private
    std::uint64_t identity() const { return identity_; }
    /// @private
    bool captures_may_change() const { return detail::may_change(body_); }

private:
    template <std::size_t... Position, class... Arguments>
    Expr call(std::index_sequence<Position...>, const Arguments &...arguments) const {
        const auto trace = [&]([[maybe_unused]] detail::Refs inputs) {
            if constexpr (std::is_void_v<decltype(body_(input(arguments, {})...))>) {
                body_(input(arguments, inputs[Position])...);
                return detail::Ref();
            } else {
                return Operand(body_(input(arguments, inputs[Position])...), {}).ref;
            }
        };
        return detail::call_function(
            detail::joint_identity({identity_, (detail::Specialises<Arguments> ? detail::mark_of<Arguments>() : 0)...,
                                    word(arguments)...}),
            name_, {passed(arguments)...}, trace, !std::is_empty_v<Body> && !std::is_pointer_v<Body>);
    }

    template <class T>
    static std::uint64_t word([[maybe_unused]] const T &argument) {
        if constexpr (!detail::Specialises<T>)
            return 0;
        else
            return detail::Specialising<T>::is_stable ? detail::Specialising<T>::bits(argument)
                                                      : detail::fresh_identity();
    }

    template <class T>
    static detail::Ref passed([[maybe_unused]] const T &argument) {
        if constexpr (detail::Specialises<T>)
            return {};
        else
            return OperandOrArray(argument).ref;
    }

    template <class T>
    static decltype(auto) input([[maybe_unused]] const T &argument, [[maybe_unused]] detail::Ref ref) {
        if constexpr (detail::Specialises<T>)
            return detail::Specialising<T>::host(argument);
        else
            return std::conditional_t<std::is_same_v<T, ArrayRef>, ArrayRef, Expr>(ref);
    }

    std::string name_;
    Body body_;
    std::uint64_t identity_ = detail::fresh_identity();
};

template <class Lambda>
struct detail::Specialising<DeviceFunction<Lambda>> {
    static constexpr bool applies = true;
    static constexpr bool is_stable = true;

    static const DeviceFunction<Lambda> &host(const DeviceFunction<Lambda> &function) { return function; }
    static std::uint64_t bits(const DeviceFunction<Lambda> &function) { return function.identity(); }
};

/// A function that is printed once and called, and that `hk::return_(value)` can leave early.
template <class Body>
DeviceFunction<Body> function(std::string name, Body body) {
    return {std::move(name), std::move(body)};
}

/// Device code as it is written: an expression of type T, or with no type a statement. An array arrives as a pointer to
/// its first element, and counts as written: `hk::native<float>({"native_sin($0)", "__sinf($0)"}, {x})`.
template <class T = void>
Expr native(const NativeCode &code, std::initializer_list<OperandOrArray> arguments = {},
            SourceLocation at = SourceLocation::here()) {
    detail::builder(at);
    return detail::native(type_of<T>(), code, arguments);
}

/// C's printf, for numbers. The format is checked against the values, and needs no length modifiers.
template <class... Values>
void printf(const LocatedText &format, const Values &...values) {
    detail::print(format, {OperandOrArray(values)...});
}

} // namespace hotkern
