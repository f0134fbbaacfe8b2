#pragma once

#include "call.hpp"

#include <hotkern/trace/tracer.hpp>

// The compiled half of `@hk.kernel`. hotkern/_kernel.py and hotkern/_translate/ are the other.

namespace hotkern::python {

/// Lends the builder to Python for one pass of the translator, which must not keep it.
struct LentBuilder {
    detail::Builder *builder = nullptr;
    std::uint32_t trace = 0;

    /// Python knows a node by its number alone.
    detail::Ref ref(std::uint32_t node) const { return {node, trace}; }
};

struct PythonTracer {
    detail::Tracer tracer;
    Launch fixed_sizes;
};

/// A kernel for one set of constants: the tuple that _kernel.py calls a Job.
class TracingJob {
public:
    explicit TracingJob(nb::handle tuple) : tuple_(tuple) {}

    const PythonTracer &traces() const { return *nb::inst_ptr<PythonTracer>(part(0)); }
    nb::handle checks() const { return part(1); }
    /// The function and its options, for the translator.
    nb::handle settings() const { return part(2); }
    /// One item for each argument: a constant's value in an `hk.constant`, else None.
    nb::handle constants() const { return part(3); }
    nb::handle size_function() const { return part(4); }
    /// The position, name and Type of each parameter that is annotated with a NumPy integer type.
    nb::handle integer_parameters() const { return part(5); }

    bool is_constant(std::size_t index) const {
        return PyTuple_GetItem(constants().ptr(), static_cast<Py_ssize_t>(index)) != Py_None;
    }

private:
    nb::handle part(Py_ssize_t index) const { return PyTuple_GetItem(tuple_.ptr(), index); }

    nb::handle tuple_;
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

/// Whether all that a trace read on the host is as it was. The translator makes the list.
bool checks_hold(nb::handle checks);

void bind_tracing_builder(nb::module_ &module);
void bind_traced_callable(nb::module_ &module);

} // namespace hotkern::python
