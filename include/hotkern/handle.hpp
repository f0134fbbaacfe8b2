#pragma once

#include <hotkern/export.hpp>

#include <cstdint>
#include <memory>
#include <type_traits>

namespace hotkern {

/// Any handle of a driver, such as a `cl_mem`, a `CUstream` or a `CUdeviceptr`, without the driver's headers.
class NativeHandle {
public:
    NativeHandle() = default;       ///< Null
    NativeHandle(std::nullptr_t) {} ///< Null

    /// From a handle that is a pointer.
    NativeHandle(const void *pointer) : bits_(reinterpret_cast<std::uintptr_t>(pointer)) {}

    /// From a handle that is an integer.
    template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
    NativeHandle(Integer address) : bits_(static_cast<std::uint64_t>(address)) {}

    /// As the driver's own type: `queue.native().as<cl_command_queue>()`.
    template <class Native>
    Native as() const {
        if constexpr (std::is_pointer_v<Native>)
            return reinterpret_cast<Native>(static_cast<std::uintptr_t>(bits_));
        else
            return static_cast<Native>(bits_);
    }

    /// Whether both are the same handle.
    bool operator==(const NativeHandle &) const = default;

private:
    std::uint64_t bits_ = 0;
};

namespace detail {

struct Access;

#ifdef _GLIBCXX_DEBUG
// The debug mode changes the containers inside hotkern's structs, but no function's name. So only this reference
// fails to link with a library that was built without it.
HOTKERN_API void needs_hotkern_built_with_glibcxx_debug_or_its_c_interface();
[[gnu::used]] inline void (*const debug_mode_check)() = needs_hotkern_built_with_glibcxx_debug_or_its_c_interface;
#endif

[[noreturn]] HOTKERN_API void throw_empty_handle();

/// A cheap reference to shared state: copies name the same object, which lives as long as any of them.
template <class State>
class Handle {
public:
    /// False for one that is default-made or moved from.
    explicit operator bool() const noexcept { return state_ != nullptr; }
    bool operator==(const Handle &) const = default;

protected:
    State &state() const {
        if (state_ == nullptr)
            throw_empty_handle();
        return *state_;
    }

    std::shared_ptr<State> state_;

private:
    friend Access;
};

struct Access {
    template <class State>
    static State &state(const Handle<State> &handle) {
        return handle.state();
    }

    template <class State>
    static const std::shared_ptr<State> &shared(const Handle<State> &handle) {
        handle.state();
        return handle.state_;
    }

    /// Gives an empty handle its state.
    template <class Public, class State>
    static Public wrap(std::shared_ptr<State> state, Public handle = {}) {
        handle.state_ = std::move(state);
        return handle;
    }
};

} // namespace detail

} // namespace hotkern
