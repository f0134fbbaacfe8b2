#pragma once

#include "call.hpp"

#include <hotkern/static_kernel.hpp>

namespace hotkern::python {

/// A kernel, with what lets plain numbers skip the general conversion.
struct PythonKernel {
    Kernel kernel;
    std::vector<Scalar> expected; ///< Each parameter's type, where it is the same scalar on all devices
    std::vector<bool> writes;     ///< For each parameter, whether the kernel may write through it on some device

    explicit PythonKernel(Kernel built);

    /// Whether the kernel may write the argument at `index`, among arguments that it has accepted.
    bool may_write(std::span<const detail::RawArgument> arguments, std::size_t index) const;
};

/// A prepared launch, with the queue that other libraries' arrays and events are taken on.
struct PythonPrepared {
    PreparedLaunch prepared;
    Queue queue;
    BoundArguments bound;
};

struct PythonStatic {
    StaticKernel folded;
    PythonKernel real;
};

/// The function of a generated Source.
struct PythonGenerator {
    Kept function;

    std::string operator()(const DeviceInfo &device) const {
        return with_gil([&] {
            const nb::object text = nb::handle(function.get())(nb::cast(device, nb::rv_policy::copy));
            return cast_as<std::string>(text, "a generated source", "text");
        });
    }
};

/// The keywords of a `set_sizes`.
Launch sizes_in(const Queue &queue, const nb::kwargs &sizes);

} // namespace hotkern::python

HOTKERN_CALLABLE_CLASS(hotkern::python::PythonKernel, "Kernel");
HOTKERN_CALLABLE_CLASS(hotkern::python::PythonPrepared, "PreparedLaunch");
HOTKERN_CALLABLE_CLASS(hotkern::python::PythonStatic, "StaticKernel");
