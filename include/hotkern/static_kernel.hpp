#pragma once

// Opt-in: kernels whose sizes, of any rank and extent, are fixed when they are built.

#include <hotkern/per_device.hpp>
#include <hotkern/program.hpp>
#include <hotkern/shape.hpp>

#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

namespace hotkern {

/// In work-items, outermost first, as an array's shape: neighbours in the last dimension run side by side.
struct StaticSizes {
    PerDevice<Shape> global{}; ///< Exactly this many work-items
    PerDevice<Shape> local{};  ///< Of the same rank; it need not divide. Left out, it is chosen to suit the kernel.
};

template <class Declaration>
class TypedStaticKernel;

namespace detail {
struct StaticKernelState;
}

/// A static kernel's arguments where the Launch is left out.
template <class... Arguments>
concept WithoutLaunch = !(std::is_same_v<std::remove_cvref_t<Arguments>, Launch> || ...);

/// The calls that StaticKernel and TypedStaticKernel share. A Launch has only its events here, and may be left out.
template <class Self>
class StaticCalls {
public:
    /// Launches, and returns at once.
    template <class... Arguments>
    void operator()(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        self().kernel()(queue, self().real_launch(queue, launch), arguments...);
    }

    /// The same with no events.
    template <class... Arguments>
    requires WithoutLaunch<Arguments...>
    void operator()(const Queue &queue, Arguments &&...arguments) const { (*this)(queue, Launch{}, arguments...); }

    /// Checks and binds a launch once, to be run many times.
    template <class... Arguments>
    PreparedLaunch prepare(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        return self().kernel().prepare(queue, self().real_launch(queue, launch), arguments...);
    }

    /// The same without the Launch.
    template <class... Arguments>
    requires WithoutLaunch<Arguments...> PreparedLaunch prepare(const Queue &queue, Arguments &&...arguments)
    const { return prepare(queue, Launch{}, arguments...); }

    /// With a list that is put together at run time.
    void launch(const Queue &queue, const Launch &launch, std::span<const Argument> arguments) const {
        self().kernel().launch(queue, self().real_launch(queue, launch), arguments);
    }

private:
    const Self &self() const { return static_cast<const Self &>(*this); }
};

/// One kernel of a portable source, with a virtual grid that is mapped onto the real one of each device. The source
/// takes its ids and sizes from the template value `static`, as in `${static.global_id}(3)`. Safe to share among
/// threads.
class HOTKERN_API StaticKernel : public detail::Handle<const detail::StaticKernelState>,
                                 public StaticCalls<StaticKernel> {
public:
    StaticKernel() = default; ///< An empty handle.

    /// Builds again with a smaller local size if the kernel cannot run with the one that was chosen for it.
    StaticKernel(const Context &context, const Source &source, std::string_view name, const StaticSizes &sizes,
                 const BuildOptions &options = {});

    /// With a declared signature: `kernel.typed<void(float *, int)>()`.
    template <class Declaration>
    TypedStaticKernel<Declaration> typed() const {
        return TypedStaticKernel<Declaration>(*this);
    }

    /// The work-items on one of the context's devices.
    const Shape &global_size(std::size_t device = 0) const;

    /// The local size that was given or chosen there.
    const Shape &local_size(std::size_t device = 0) const;

    /// For its report, its source and its constant arrays.
    const Program &program() const;

    /// The kernel on the real grid.
    const Kernel &kernel() const;

    /// `launch` with the only sizes that are right for `kernel()` on the queue's device.
    Launch real_launch(const Queue &queue, const Launch &launch = {}) const;
};

/// A StaticKernel whose calls are checked as a TypedKernel's are.
template <class Declaration>
class TypedStaticKernel : public StaticCalls<TypedStaticKernel<Declaration>> {
public:
    TypedStaticKernel() = default; ///< An empty handle.

    /// Throws ArgumentError unless the device compiler's signature is the declared one.
    explicit TypedStaticKernel(const StaticKernel &untyped) : untyped_(untyped), kernel_(untyped.kernel()) {}

    /// The same kernel without the declaration.
    const StaticKernel &untyped() const { return untyped_; }

    /// The kernel on the real grid.
    const TypedKernel<Declaration> &kernel() const { return kernel_; }

    /// As StaticKernel::real_launch.
    Launch real_launch(const Queue &queue, const Launch &launch = {}) const {
        return untyped_.real_launch(queue, launch);
    }

private:
    StaticKernel untyped_;
    TypedKernel<Declaration> kernel_;
};

} // namespace hotkern
