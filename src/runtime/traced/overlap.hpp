#pragma once

#include "runtime/device/view.hpp"

#include <hotkern/trace/tracer.hpp>

#include <vector>

// Maps and scans read element i of each input and write element i of the output. That is safe where an input is the
// output itself, but not where it shares the output's memory in another arrangement.

namespace hotkern::runtime {

/// Which overlap of an input with the output does no harm.
enum class Overlap { same_elements, none };

/// Whether writing an element of `out` may change an element of one of the inputs that is still to be read.
bool overwrites_input(const detail::RawArgument &out, detail::TracedArguments inputs,
                      Overlap harmless = Overlap::same_elements);

/// Arguments in which each array that `out` would overwrite is replaced by a copy, made on the queue.
class StagedInputs {
public:
    StagedInputs(const Queue &queue, const detail::RawArgument &out, detail::TracedArguments given,
                 const EventList &wait_for, Overlap harmless = Overlap::same_elements);

    std::vector<detail::TracedArgument> arguments;

private:
    std::vector<AnyArray> copies_;
};

} // namespace hotkern::runtime
