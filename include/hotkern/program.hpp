#pragma once

#include <hotkern/artifact.hpp>
#include <hotkern/context.hpp>
#include <hotkern/kernel.hpp>
#include <hotkern/typed_kernel.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hotkern {

namespace detail {
struct ProgramState;
}

/// A source that is built and loaded on every device of a context. Safe to share among threads.
class HOTKERN_API Program : public detail::Handle<detail::ProgramState> {
public:
    Program() = default; ///< An empty handle.

    /// Takes the binary from the cache, or compiles and stores it. Warnings go to the log function, on a hit too.
    /// Throws BuildError.
    Program(const Context &context, const Source &source, const BuildOptions &options = {});

    /// Kernels keep their program alive.
    Kernel kernel(std::string_view name) const;

    /// With a declared signature: `program.kernel<void(float *, int)>("fill")`.
    template <class Declaration>
    TypedKernel<Declaration> kernel(std::string_view name) const {
        return TypedKernel<Declaration>(kernel(name));
    }

    /// All of its kernels.
    std::vector<Kernel> kernels() const;

    /// Fills a constant array of the build options, on the queue's device, from any contiguous range of its type and
    /// size. Returns when that is done.
    template <class Elements, class Span = decltype(std::span(std::declval<const Elements &>()))>
    void set_constant(const Queue &queue, std::string_view name, const Elements &host) const {
        const Span elements(host);
        set_constant(queue, name, type_of<typename Span::value_type>(), elements.data(), elements.size());
    }

    /// The same with a type that is known only at run time.
    void set_constant(const Queue &queue, std::string_view name, const Type &type, const void *host,
                      std::size_t count) const;

    /// The same from an array of any shape. Returns at once.
    void set_constant(const Queue &queue, std::string_view name, const AnyArray &source, const Order &order = {}) const;

    /// A `__device__`, `__constant__` or `__managed__` variable on one of the context's devices, as an array of its
    /// type and shape to read, write or pass to kernels. A const one is read-only. Throws ArgumentError on OpenCL.
    AnyArray variable(std::string_view name, std::size_t device = 0) const;

    /// The same with the host's type for its elements, which is checked as for a kernel's pointer.
    AnyArray variable(std::string_view name, const Type &type, std::size_t device = 0) const;

    /// The same as an array of T: `program.variable<float>("table").write(queue, values)`.
    template <class T>
    Array<T> variable(std::string_view name, std::size_t device = 0) const {
        return Array<T>(variable(name, type_of<T>(), device));
    }

    /// The context that it was built for.
    const Context &context() const;

    /// What was compiled for one of the context's devices.
    Artifact artifact(std::size_t device = 0) const;

    /// Whether that came from the cache, and why not.
    const BuildReport &report(std::size_t device = 0) const;

    /// The compiler's warnings. A hit has them too.
    const std::string &log(std::size_t device = 0) const;

    /// The text that was built: for a portable source, the rendered template with its modules, less the prelude.
    const std::string &source(std::size_t device = 0) const;

    /// A `cl_program` or a `CUmodule`. It is lent.
    NativeHandle native(std::size_t device = 0) const;
};

namespace detail {
/// The program if it is a hit on a context's only device, else an empty one. For those who move slow builds elsewhere.
HOTKERN_API Program program_at_once(const Context &context, const Source &source, const BuildOptions &options);

/// Wraps `work`, to be run once on another thread, so that a normal exit waits for it as for a build.
HOTKERN_API std::function<void()> awaited_by_exit(std::function<void()> work);
} // namespace detail

/// Brings the cache up to date with this process. A program is stored when it is built, but on PoCL its entry gains the
/// binary and the machine code of its launches later. A normal exit does this too. Call it before `_exit`, or before
/// the cache is copied.
HOTKERN_API void flush_cache();

} // namespace hotkern
