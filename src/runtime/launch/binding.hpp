#pragma once

#include "runtime/device/view.hpp"
#include "runtime/launch/program_state.hpp"

#include <cstring>
#include <span>

namespace hotkern::runtime {

/// Room for a parameter's bytes where they are not the argument's own.
struct alignas(16) Cell {
    std::uint64_t words[2];
};

/// Checks arguments against a kernel's parameters, and points `values` at their bytes as Function::launch takes them.
/// Throws ArgumentError before it changes anything for the argument in question.
struct Binder {
    const DeviceKernel &kernel;
    void **values; ///< One for each parameter
    Cell *cells;   ///< Likewise
    std::size_t local_bytes = 0;

    /// True if every argument had the type that its parameter was last given, and `is_quiet` held for the memory of
    /// each. A launch asks about memory here so that it passes over its arguments only once.
    template <class IsQuiet>
    [[gnu::always_inline]] bool bind_all(std::span<const detail::RawArgument> arguments, IsQuiet is_quiet) {
        // Equal counts prove nothing if an argument fills two parameters or none, but those never pass this loop.
        if (arguments.size() != kernel.parameter_count) {
            bind_rest(arguments, 0);
            return false;
        }
        // The compiler must assume that a store to `values` changes any pointer in memory.
        const ParameterGate *gate = kernel.gates.get();
        const backend::Native domain = kernel.domain;
        void **value = values;
        bool are_quiet = true;
        const auto visit = [&](const detail::View &view) {
            if (!is_quiet(*view.storage)) [[unlikely]]
                are_quiet = false;
        };
        for (const detail::RawArgument &argument : arguments)
            if (!bind_as_before(*gate++, domain, argument, *value++, visit)) [[unlikely]] {
                bind_rest(arguments, static_cast<std::size_t>(&argument - arguments.data()));
                return false;
            }
        return are_quiet;
    }

    void bind_all(std::span<const detail::RawArgument> arguments) {
        bind_all(arguments, [](const detail::Storage &) { return false; });
    }

    /// Returns how many parameters the argument fills, from `parameter` on. Local memory counts in argument order.
    std::size_t bind(std::size_t parameter, const detail::RawArgument &argument) {
        return parameter < kernel.parameter_count && bind_as_before(kernel.gates[parameter], kernel.domain, argument,
                                                                    values[parameter], [](const detail::View &) {})
                   ? 1
                   : check_and_bind(parameter, argument);
    }

private:
    static bool narrows_as_before(const ParameterGate &gate, const detail::RawArgument &argument) {
        if (argument.type != gate.wide_integer.load(std::memory_order_relaxed) ||
            argument.passed == detail::Passed::exact_value)
            return false;
        std::uint64_t bits = 0;
        std::memcpy(&bits, argument.data, sizeof bits);
        return bits <= gate.largest.load(std::memory_order_relaxed);
    }

    template <class Visit>
    [[gnu::always_inline]] static bool bind_as_before(const ParameterGate &gate, backend::Native domain,
                                                      const detail::RawArgument &argument, void *&value, Visit visit) {
        if (detail::is_value(argument.passed)) {
            if (argument.type != gate.value_type.load(std::memory_order_relaxed) && !narrows_as_before(gate, argument))
                return false;
            value = const_cast<void *>(argument.data);
            return true;
        }
        if (argument.passed != detail::Passed::view)
            return false;
        const auto &view = *static_cast<const detail::View *>(argument.data);
        if (view.type != gate.element_type.load(std::memory_order_relaxed) || view.bare_domain != domain ||
            (!gate.is_const && (argument.is_const || view.read_only)))
            return false;
        visit(view);
        value = const_cast<backend::Native *>(&view.address);
        return true;
    }

    void bind_rest(std::span<const detail::RawArgument> arguments, std::size_t first);
    std::size_t check_and_bind(std::size_t parameter, const detail::RawArgument &argument);
    void bind_value(std::size_t parameter, const detail::RawArgument &argument);
    void bind_tensor_map(std::size_t parameter, const detail::RawArgument &argument);
    void bind_view(std::size_t parameter, const detail::RawArgument &argument);
    void require_own_memory(std::size_t parameter, const detail::RawArgument &argument) const;
    void check_elements(std::size_t parameter, const detail::RawArgument &argument, const Type &type, bool is_const);
    std::uint64_t reserve_local(const detail::RawArgument &argument, std::size_t alignment);
    void put(std::size_t parameter, std::uint64_t word);
};

/// Throws ArgumentError if two of the arguments are scratch arrays that share their memory.
void require_scratch_apart(const DeviceKernel &kernel, std::span<const detail::RawArgument> arguments);

/// How many parameters an argument fills.
inline std::size_t parameters_filled(const DeviceKernel &kernel, const detail::RawArgument &argument) {
    if (argument.passed == detail::Passed::local && kernel.takes_unnamed_local)
        return 0;
    return detail::has_offset(argument.passed) ? 2 : 1;
}

/// Null unless the argument is a buffer, an array or a tensor map.
inline const detail::View *view_in(const detail::RawArgument &argument) {
    return detail::is_view(argument.passed) ? static_cast<const detail::View *>(argument.data) : nullptr;
}

} // namespace hotkern::runtime
