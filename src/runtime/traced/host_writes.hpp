#pragma once

#include "trace/draft.hpp"

#include <hotkern/trace/control.hpp>

// The host goes through a traced block once, so a host variable that the block sets has that value afterwards, whatever
// the device does. C++ does not show assignments, but a lambda holds the addresses of what it captures by reference.

namespace hotkern::runtime {

/// Runs the block, and notes which local variables of the traced function it has changed.
void run_noting_host_writes(trace::Draft &draft, const TracedBlock &block, const SourceLocation &where);

/// Throws TraceError if the host value at `bytes` is one that a traced block has left in a variable.
void refuse_host_write(trace::Draft &draft, const void *bytes, std::size_t size);

} // namespace hotkern::runtime
