#pragma once

#include <hotkern/trace/expr.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

// Arguments that specialise a kernel and leave its signature.

namespace hotkern {

/// An argument that specialises a kernel. `constant` makes one.
template <class T>
struct Constant {
    T value; ///< What the traced function gets
};

/// The traced function gets `value` as the host value that it is, and is traced once for each.
template <class T>
Constant<T> constant(T value) {
    return {std::move(value)};
}

namespace detail {

/// Its address stands for T. It is not const, so that no linker folds two of them.
template <class T>
inline char type_mark = 0;

HOTKERN_API bool may_hold_address(std::span<const std::byte> object);

/// Whether a function object may refer to something outside it, which can change between two calls.
template <class T>
bool may_change([[maybe_unused]] const T &function) {
    if constexpr (requires { function.captures_may_change(); })
        return function.captures_may_change();
    else if constexpr (std::is_class_v<T> && !std::is_empty_v<T>)
        return alignof(T) >= alignof(void *) && may_hold_address(std::as_bytes(std::span(&function, 1)));
    else
        return false;
}

/// How a host-side argument is told from others. Unless `is_stable`, it cannot be, and is traced at each call.
template <class T>
struct Specialising {
    // A closure with captures is the one kind of class that can be copied, is no aggregate and cannot be assigned.
    static constexpr bool is_closure = std::is_class_v<T> && !std::is_aggregate_v<T> && !std::is_copy_assignable_v<T> &&
                                       !std::is_base_of_v<operators::Traced, T>;
    static constexpr bool is_pointer = std::is_function_v<std::remove_pointer_t<T>>;
    static constexpr bool is_stable = std::is_empty_v<T> || is_pointer;
    static constexpr bool applies = is_stable || is_closure || requires(const T &function) { function.target_type(); };

    static const T &host(const T &value) { return value; }
    static std::uint64_t bits(const T &value) {
        if constexpr (is_pointer)
            return reinterpret_cast<std::uintptr_t>(static_cast<std::decay_t<T>>(value));
        else
            return 0;
    }
};

template <class T>
struct Specialising<Constant<T>> {
    static constexpr bool applies = true;
    static constexpr bool is_stable = scalar_of<T>() != Scalar::none;

    static const T &host(const Constant<T> &constant) { return constant.value; }
    static std::uint64_t bits(const Constant<T> &constant) {
        std::uint64_t word = 0;
        if constexpr (is_stable)
            std::memcpy(&word, &constant.value, sizeof(T));
        return word;
    }
};

template <class T>
concept Specialises = Specialising<std::remove_cvref_t<T>>::applies;

template <class T>
std::uint64_t mark_of() {
    return reinterpret_cast<std::uintptr_t>(&type_mark<std::decay_t<T>>);
}

} // namespace detail

} // namespace hotkern
