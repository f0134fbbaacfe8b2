#pragma once

#include <hotkern/argument.hpp>
#include <hotkern/launch.hpp>
#include <hotkern/occupancy.hpp>
#include <hotkern/queue.hpp>
#include <hotkern/signature.hpp>

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>

namespace hotkern {

class Kernel;

namespace detail {
struct KernelState;
struct PreparedState;

/// The one way to a device: checks the sizes and arguments, and launches.
HOTKERN_API void launch(const Kernel &kernel, const Queue &queue, const Launch &launch, const RawArgument *arguments,
                        std::size_t count);
} // namespace detail

/// A launch whose sizes and arguments are checked and bound once. It keeps its arrays alive. Copies of the object
/// share the binding. Threads may launch it together, but a `set` must not overlap any other use.
class HOTKERN_API PreparedLaunch : public detail::Handle<detail::PreparedState> {
public:
    PreparedLaunch() = default; ///< An empty handle.

    /// Events belong to each launch, so `launch` must have none.
    PreparedLaunch(const Kernel &kernel, const Queue &queue, const Launch &launch, std::span<const Argument> arguments);

    /// Launches, and returns at once.
    void operator()() const;

    /// The same among events.
    void operator()(const Order &order) const;

    /// Launches on another queue of the same device.
    void operator()(const Queue &queue, const Order &order) const;

    /// Changes one argument, counted from 0 as it was given. If that is refused, the old one stays.
    template <class T>
    void set(Size index, T &&value) const {
        set_raw(index, detail::erase(detail::adapt(value)));
    }

    /// Changes the sizes. If they are refused, the old ones stay.
    void set_sizes(const Launch &launch) const;

private:
    void set_raw(std::size_t index, const detail::RawArgument &argument) const;
};

/// A kernel of a built program. Every launch is checked against the device compiler's signature.
/// Safe to share among threads, each with its own arguments.
class HOTKERN_API Kernel : public detail::Handle<detail::KernelState> {
public:
    const std::string &name() const; ///< As in the source
    const Context &context() const;  ///< Its program's context

    /// Its parameters, as the compiler of one of the context's devices sees them.
    const Signature &signature(std::size_t device = 0) const;

    /// What it needs and allows on one of the context's devices.
    const KernelLimits &limits(std::size_t device = 0) const;

    /// Its further attributes on one of the context's devices.
    KernelAttributes attributes(std::size_t device = 0) const;

    /// Gives the driver hints for all later launches, on all devices. A device that has no use for one ignores it.
    void set_preferences(const KernelPreferences &preferences) const;

    /// How many of its groups run at once. Throws ArgumentError for sizes that a launch could not have, and on OpenCL,
    /// whose drivers do not tell.
    Occupancy occupancy(const OccupancyQuery &query = {}) const;

    /// Returns at once. Throws ArgumentError, before anything runs, for an argument or size that does not fit.
    template <class... Arguments>
    void operator()(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        launch_adapted(queue, launch, detail::adapt(arguments)...);
    }

    /// With a list that is put together at run time.
    void launch(const Queue &queue, const Launch &launch, std::span<const Argument> arguments) const;

    /// Checks and binds a launch once, to be run many times.
    template <class... Arguments>
    PreparedLaunch prepare(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        const std::initializer_list<Argument> list{Argument(arguments)...};
        return {*this, queue, launch, list};
    }

    /// A `cl_kernel` of the caller's own, whose arguments hotkern never sets, or the `CUfunction`. It is lent.
    NativeHandle native(std::size_t device = 0) const;

private:
    template <class... Arguments>
    void launch_adapted(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        detail::RawArgument raw[sizeof...(Arguments) + 1];
        [[maybe_unused]] detail::RawArgument *next = raw;
        (detail::erase_into(*next++, arguments), ...);
        detail::launch(*this, queue, launch, sizeof...(Arguments) != 0 ? raw : nullptr, sizeof...(Arguments));
    }
};

} // namespace hotkern
