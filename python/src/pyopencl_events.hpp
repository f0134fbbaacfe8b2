#pragma once

#include "casters.hpp"

// Each of PyOpenCL's arrays has a list of events, for the commands that write it.

namespace hotkern::python {

/// Adds those that a command of `queue` must wait for, and takes those that are done off the array's list.
void add_events_of_array(nb::handle array, const Queue &queue, EventList &wait_for);

/// PyOpenCL's object for the event of a command of `queue`.
nb::object pyopencl_event_of(const Event &event, const Queue &queue);

/// For a command that has waited for the array's events, which its own can therefore replace.
void set_event_of_array(nb::handle array, nb::handle event);

/// An event for the commands so far of PyOpenCL's queue, which may be out of order. `waiting` is in its context.
Event mark_pyopencl_queue(nb::handle queue, const Queue &waiting);

} // namespace hotkern::python
