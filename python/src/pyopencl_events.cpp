#include "pyopencl_events.hpp"

#include "lookups.hpp"

namespace hotkern::python {

namespace {

namespace pyopencl {
const Attribute events("events"), int_ptr("int_ptr");
const Import enqueue_marker("pyopencl", "enqueue_marker");
} // namespace pyopencl

/// The events of the last launches. A later launch on the same queue need not look at them. Guarded by the GIL.
struct OwnEvents {
    struct Entry {
        PyObject *event = nullptr;
        NativeHandle queue;
    };
    Entry entries[8];
    std::size_t next = 0;

    bool has(PyObject *event, NativeHandle queue) const {
        return std::any_of(std::begin(entries), std::end(entries),
                           [&](const Entry &entry) { return entry.event == event && entry.queue == queue; });
    }
} own_events;

nb::list event_list_of(nb::handle array) {
    nb::object events = Fields(array)[pyopencl::events];
    if (!PyList_Check(events.ptr()))
        throw ArgumentError("the events of a PyOpenCL array must be a list, not a " + type_name_of(events));
    return nb::steal<nb::list>(events.release());
}

Event adopted_event(nb::handle event, const Queue &queue) {
    return Event::adopt(queue.context(), pyopencl::int_ptr.number_of(event), queue.device_index());
}

/// From the back, and by looking at the list each time, since dropping an event may let another thread change it.
template <class Predicate>
void drop_events_if(const nb::list &events, Predicate is_dropped) {
    for (auto place = static_cast<Py_ssize_t>(events.size()); place-- > 0;)
        if (place < static_cast<Py_ssize_t>(events.size()) && is_dropped(PyList_GetItem(events.ptr(), place)) &&
            PyList_SetSlice(events.ptr(), place, place + 1, nullptr) != 0)
            throw nb::python_error();
}

} // namespace

void add_events_of_array(nb::handle array, const Queue &queue, EventList &wait_for) {
    drop_events_if(event_list_of(array), [&](PyObject *each) {
        if (own_events.has(each, queue.native()))
            return false;
        const Event event = adopted_event(each, queue);
        if (event.done())
            return true;
        wait_for.push_back(event);
        return false;
    });
}

nb::object pyopencl_event_of(const Event &event, const Queue &queue) {
    static nb::handle make;
    if (!make)
        make = nb::getattr(imported("pyopencl", "Event"), "from_int_ptr").release();
    nb::object made = make(address_of(event.native()));
    OwnEvents::Entry &oldest = own_events.entries[own_events.next++ % std::size(own_events.entries)];
    Py_XDECREF(std::exchange(oldest, {made.inc_ref().ptr(), queue.native()}).event);
    return made;
}

void set_event_of_array(nb::handle array, nb::handle event) {
    nb::list events = event_list_of(array);
    if (events.size() == 1 && Py_TYPE(PyList_GetItem(events.ptr(), 0)) == Py_TYPE(event.ptr())) {
        PyList_SetItem(events.ptr(), 0, event.inc_ref().ptr());
        return;
    }
    events.append(event);
    // Other classes of event guard host memory, and would wait here.
    drop_events_if(events, [&, is_last = true](PyObject *each) mutable {
        return !std::exchange(is_last, false) && Py_TYPE(each) == Py_TYPE(event.ptr());
    });
}

Event mark_pyopencl_queue(nb::handle queue, const Queue &waiting) {
    const nb::object marker = pyopencl::enqueue_marker(queue);
    queue.attr("flush")();
    return adopted_event(marker, waiting);
}

} // namespace hotkern::python
