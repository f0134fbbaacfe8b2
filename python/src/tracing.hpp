#pragma once

#include "casters.hpp"

#include <hotkern/trace/builder.hpp>

// The compiled half of `@hk.kernel`. hotkern/_kernel.py and hotkern/_translate/ are the other.

namespace hotkern::python {

/// Lends the builder to Python for one pass of the translator, which must not keep it.
struct LentBuilder {
    detail::Builder *builder = nullptr;
    std::uint32_t trace = 0;

    /// Python knows a node by its number alone.
    detail::Ref ref(std::uint32_t node) const { return {node, trace}; }
};

/// Whether all that a trace read on the host is as it was. hotkern/_translate/guards.py makes the list.
bool guards_hold(nb::handle guards);

void bind_tracing_builder(nb::module_ &module);

} // namespace hotkern::python
