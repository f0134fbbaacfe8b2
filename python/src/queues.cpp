#include "queues.hpp"

#include "bindings.hpp"
#include "call.hpp"

namespace hotkern::python {

namespace {

Event adopt_event(const Context &context, std::uint64_t handle, std::size_t device, const Anything &owner) {
    return with_owner(Event::adopt(context, handle, device), owner);
}

void bind_event(nb::module_ &module) {
    nb::class_<Event>(module, "Event", "The end of one command.")
        .def_static("adopt", adopt_event, "context"_a, "handle"_a, nb::kw_only(), "device"_a = 0,
                    "owner"_a = nb::none(), "Borrows a `cl_event` or a `CUevent`, and keeps `owner` alive.")
        .def(
            "wait", [](const Event &self) { wait_for_events({self}); }, "Waits until the command has ended.")
        .def("done", &Event::done, "Whether the command has ended.")
        .def(
            "milliseconds",
            [](const Event &self) {
                wait_for_events({self});
                return self.milliseconds();
            },
            "How long the command ran. Waits for it. Its queue must have been made with `timing=True`.")
        .def(
            "milliseconds_since",
            [](const Event &self, const Event &earlier) {
                wait_for_events({earlier, self});
                return self.milliseconds_since(earlier);
            },
            "earlier"_a, "The device's time from the end of `earlier` to the end of this. Waits for both.")
        .def(
            "native", [](const Event &self) { return address_of(self.native()); },
            "The `cl_event` or `CUevent`. It is lent.");
}

} // namespace

void bind_queues(nb::module_ &module) {
    bind_event(module);
    with_identity(
        nb::class_<Queue>(module, "Queue", nb::is_weak_referenceable(), "Runs commands on one device, in order."))
        .def(
            "__init__",
            [](Queue *self, const Context &context, std::size_t device, bool timing, bool wait_for_memory) {
                new (self) Queue(context, {device, timing, wait_for_memory});
            },
            "context"_a, nb::kw_only(), "device"_a = 0, "timing"_a = false, "wait_for_memory"_a = false,
            "`device` is an index among the context's devices. With `timing`, its events can tell times. With "
            "`wait_for_memory`, each command first waits for other queues' earlier commands on its arrays.")
        .def_static(
            "adopt",
            [](const Context &context, std::uint64_t handle, std::size_t device, bool timing, const Anything &owner) {
                return with_owner(Queue::adopt(context, handle, {device, timing}), owner);
            },
            "context"_a, "handle"_a, nb::kw_only(), "device"_a = 0, "timing"_a = false, "owner"_a = nb::none(),
            "Borrows an in-order `cl_command_queue` or a `CUstream`, and keeps `owner` alive.")
        .def_prop_ro(
            "context", [](const Queue &self) { return self.context(); }, "The context that it belongs to.")
        .def_prop_ro(
            "device", [](const Queue &self) { return self.device(); }, "The device that it runs commands on.")
        .def_prop_ro("device_index", &Queue::device_index, "That device's index among the context's.")
        .def("finish", wait_for_queue, "Waits for all commands. A fault on the device is raised here.")
        .def("flush", &Queue::flush, "Makes sure that the commands so far will start, without waiting.")
        .def("mark", &Queue::mark, "An event for the end of all commands so far.")
        .def(
            "wait_for",
            [](const Queue &self, const EventsLike &events) {
                const EventList list = events_from(events, self);
                run_without_gil([&] { self.wait_for(list); });
            },
            "events"_a, "Makes later commands wait for the events.")
        .def(
            "native", [](const Queue &self) { return address_of(self.native()); },
            "The `cl_command_queue` or `CUstream`. It is lent.")
        .def("__repr__", [](const Queue &self) { return "<hotkern.Queue on " + self.device().info().id + ">"; });
}

} // namespace hotkern::python
