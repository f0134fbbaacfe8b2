#pragma once

#include "call.hpp"

#include <hotkern/trace/tracer.hpp>

#include <vector>

// The compiled half of `@hk.kernel`. hotkern/_kernel.py and hotkern/_translate/ are the other.

namespace hotkern::python {

/// Lends the builder to Python for one pass of the translator, which must not keep it.
struct LentBuilder {
    detail::Builder *builder = nullptr;
    std::uint32_t trace = 0;

    /// Python knows a node by its number alone.
    detail::Ref ref(std::uint32_t node) const { return {node, trace}; }
};

/// One thing that a trace read on the host. It borrows from the translator's list of checks, which only grows.
struct HostCheck {
    /// All but the last are in the order of the translator's numbers.
    enum class How { item, absent, attribute, call, getter };

    How how;
    PyObject *owner;
    PyObject *key; ///< For `getter`, the descriptor of a built-in class
    PyObject *expected;
};

struct PythonTracer {
    detail::Tracer tracer;
    Launch fixed_sizes;
    bool has_fixed_sizes = false;
    bool is_map = false;
    mutable std::vector<HostCheck> checks{}; ///< The job's checks, as far as they have been unpacked. Needs the GIL.
};

/// A kernel for one set of constants. It borrows from the tuple that _kernel.py calls a Job.
class TracingJob {
public:
    explicit TracingJob(nb::handle tuple);

    const PythonTracer &traces() const { return *traces_; }
    nb::handle checks() const { return checks_; }
    /// The function and its options, for the translator.
    nb::handle settings() const { return settings_; }
    /// One item for each argument: a constant's value in an `hk.constant`, else None.
    nb::handle constants() const { return constants_; }
    nb::handle size_function() const { return size_function_; }
    /// The position, name and Type of each parameter that is annotated with a NumPy integer type. Null if none is.
    nb::handle integer_parameters() const { return integer_parameters_; }

    std::size_t argument_count() const { return argument_count_; }

    bool is_constant(std::size_t index) const {
        return has_constants_ && PyTuple_GetItem(constants_.ptr(), static_cast<Py_ssize_t>(index)) != Py_None;
    }

private:
    const PythonTracer *traces_;
    nb::handle checks_, settings_, constants_, size_function_, integer_parameters_;
    std::size_t argument_count_;
    bool has_constants_ = false;
};

/// What a trace may assume of an integer argument. The translator gets it as the number -1, 0 or 1.
enum class Sign : std::int8_t { negative = -1, unknown, not_negative };

/// Gives each Python int the narrowest of the types that a trace tells apart, or else the type that its parameter is
/// annotated with. It also tags each integer with its sign, so that an index made from it needs no wrap-around.
void classify_integers(const TracingJob &job, std::span<detail::TracedArgument> arguments);

inline Sign sign_of(const detail::TracedArgument &argument) {
    return argument.role == detail::Role::passed ? static_cast<Sign>(argument.identity[0]) : Sign::unknown;
}

/// `call` has the queue, an argument for each parameter with None for a constant, and a launch's keywords.
nb::object call_job(const TracingJob &job, const Call &call);

/// The launch within that call. If `written` is not null, it is told of each argument whether the kernel writes it.
void launch_job(const TracingJob &job, const Queue &queue, const Launch &launch,
                std::span<const detail::RawArgument> given, bool *written);

/// Runs `use` without the GIL, and again if it needed a trace that took the translator a further pass.
void with_traced_call(const TracingJob &job, std::span<const detail::RawArgument> given,
                      const std::function<void(const detail::TracedCall &)> &use);

/// Whether all that the job's traces read on the host is as it was.
bool checks_hold(const TracingJob &job);

void bind_tracing_builder(nb::module_ &module);
void bind_traced_callable(nb::module_ &module);

} // namespace hotkern::python
