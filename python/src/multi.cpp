#include "multi.hpp"

#include "bindings.hpp"
#include "host.hpp"

namespace hotkern::python {

namespace {

MultiArgument multi_argument_from(nb::handle object, const MultiQueue &queues) {
    if (nb::isinstance<AnyMultiArray>(object))
        return {nb::cast<AnyMultiArray>(object)};
    if (!is_per_device(object))
        return argument_from(object, queues.queues()[0]);
    std::vector<Argument> each(nb::len(object), Argument(nullptr));
    for (const Queue &queue : queues)
        if (queue.device_index() < each.size())
            each[queue.device_index()] = argument_from(object[queue.device_index()], queue);
    return per_device(std::move(each));
}

void set_multi_range(MultiLaunch &launch, Range Launch::*range, PerDevice<Range> sizes) {
    const std::pair<Range Launch::*, PerDevice<Range> MultiLaunch::*> pairs[] = {
        {&Launch::global, &MultiLaunch::global}, {&Launch::at_least, &MultiLaunch::at_least},
        {&Launch::groups, &MultiLaunch::groups}, {&Launch::local, &MultiLaunch::local},
        {&Launch::offset, &MultiLaunch::offset}, {&Launch::cluster, &MultiLaunch::cluster}};
    launch.*std::find_if(std::begin(pairs), std::end(pairs), [&](const auto &pair) {
                return pair.first == range;
            })->second = std::move(sizes);
}

template <class T, class Convert>
nb::object python_per_device(const PerDevice<T> &values, Convert convert) {
    nb::list list;
    for (const T &value : values.values())
        list.append(convert(value));
    return imported("hotkern._per_device", "PerDevice")(list);
}

void wait_for_all(const MultiQueue &queues) {
    wait_for_events(queues.mark());
}

void bind_multi_queue(nb::module_ &module) {
    nb::class_<MultiQueue>(module, "MultiQueue", nb::is_final(),
                           "One queue for each of some devices of a context, which are named by their index there. A "
                           "kernel that is called with it runs on each of them.")
        .def(
            "__init__",
            [](MultiQueue *self, const Context &context, const std::vector<std::size_t> &devices, bool timing) {
                new (self) MultiQueue(context, {devices, timing});
            },
            "context"_a, nb::kw_only(), "devices"_a = nb::tuple(), "timing"_a = false, "With no `devices`, for all.")
        .def(nb::init<std::vector<Queue>>(), "queues"_a, "Of existing queues, each on another device of one context.")
        .def_prop_ro(
            "context", [](const MultiQueue &self) { return self.context(); }, "The context of its queues.")
        .def_prop_ro(
            "queues", [](const MultiQueue &self) { return self.queues(); }, "Its queues, one for each device.")
        .def("__len__", &MultiQueue::size)
        .def(
            "on", [](const MultiQueue &self, std::size_t device) { return self.on(device); }, "device"_a,
            "The queue of the device with that index in the context.")
        .def("select", &MultiQueue::select, "devices"_a, "The same queues, for some of the devices.")
        .def(
            "finish",
            [](const MultiQueue &self) {
                try {
                    wait_for_all(self);
                } catch (const DeviceError &) {
                    // It comes again below, once all the others have finished.
                }
                run_without_gil([&] { self.finish(); });
            },
            "Waits for all queues, even if one has failed, and then raises the first failure.")
        .def("flush", &MultiQueue::flush, "Makes sure that every queue's commands so far will start, without waiting.")
        .def("mark", &MultiQueue::mark, "An event for each queue, for the end of its commands so far.")
        .def(
            "wait_for",
            [](const MultiQueue &self, const EventsLike &events) {
                run_without_gil([&, list = events_from(events, self.queues()[0])] { self.wait_for(list); });
            },
            "events"_a, "Makes every queue's later commands wait. `wait_for(mark())` is a barrier among the devices.");
}

void write_whole(const AnyMultiArray &array, const MultiQueue &queues, const ArrayLike &host) {
    const HostBytes bytes(host_source(host, array.type(), array.shape()));
    wait_for_all(queues);
    run_without_gil([&] { array.write(queues, bytes.data(), array.size()); });
}

void add_multi_array_parts(nb::class_<AnyMultiArray> &array) {
    using Numbers = Hinted<"hotkern._per_device.PerDevice[int]">;
    using Tuples = Hinted<"hotkern._per_device.PerDevice[tuple[int, ...]]">;
    const auto number = [](std::size_t value) { return value; };
    array.def("part", &AnyMultiArray::part, "device"_a, "What a kernel on that device is given: halo, own rows, halo.")
        .def("own_rows", &AnyMultiArray::own_rows, "device"_a, "The part less its halos.")
        .def_prop_ro(
            "offsets", [=](const AnyMultiArray &self) -> Numbers { return python_per_device(self.offsets(), number); },
            "The index in the whole of each part's first row.")
        .def_prop_ro(
            "counts", [=](const AnyMultiArray &self) -> Numbers { return python_per_device(self.counts(), number); },
            "Each part's number of rows, less the halos.")
        .def_prop_ro(
            "shapes",
            [](const AnyMultiArray &self) -> Tuples {
                return python_per_device(self.shapes(), [](const Shape &shape) { return tuple_of(shape.extents()); });
            },
            "Each part's shape, less the halos.")
        .def_prop_ro(
            "ranges",
            [](const AnyMultiArray &self) -> Tuples {
                return python_per_device(
                    self.ranges(), [](const Range &range) { return tuple_of(std::span(range.sizes, range.rank)); });
            },
            "The shapes backwards, for a launch's sizes, which have x first.");
}

void bind_multi_array(nb::module_ &module) {
    nb::class_<Split>(module, "Split", "How an array is spread over devices. It is cut along its first dimension.")
        .def(
            "__init__",
            [](Split *self, const std::vector<double> &weights, std::size_t halo, bool periodic, bool clone) {
                new (self) Split{weights, halo, periodic, clone};
            },
            nb::kw_only(), "weights"_a = nb::tuple(), "halo"_a = 0, "periodic"_a = false, "clone"_a = false)
        .def_ro("weights", &Split::weights, "One for each queue; empty for equal shares.")
        .def_prop_ro(
            "halo", [](const Split &self) { return self.halo.value; }, "Rows that each part holds on either side.")
        .def_ro("periodic", &Split::periodic, "Whether the outermost halos mirror the array's other end.")
        .def_ro("clone", &Split::clone, "Not cut at all: every device has all the rows.");

    nb::class_<AnyMultiArray> array(module, "MultiArray", "An array in parts, one on each device of a multi-queue.");
    add_multi_array_parts(array);
    refuse_comparison(array);
    array
        .def(
            "__init__",
            [](AnyMultiArray *self, const MultiQueue &queues, const ArrayLike &host, const DtypeLike &dtype,
               const std::optional<Split> &split) {
                const nb::object values = host_array(host, dtype);
                const AnyMultiArray made(queues, type_from(values.attr("dtype")), shape_from(values.attr("shape")),
                                         split.value_or(Split{}));
                write_whole(made, queues, values);
                new (self) AnyMultiArray(made);
            },
            "queues"_a, "host"_a, "dtype"_a = nb::none(), nb::kw_only(), "split"_a = nb::none(),
            "A copy of `host`. A `dtype` may round its values, but never cuts or wraps one.")
        .def_static(
            "empty",
            [](const MultiQueue &queues, const SizesLike &shape, const DtypeLike &dtype,
               const std::optional<Split> &split) {
                return AnyMultiArray(queues, type_from(dtype), shape_from(shape), split.value_or(Split{}));
            },
            "queues"_a, "shape"_a, "dtype"_a, nb::kw_only(), "split"_a = nb::none(), "Uninitialised.")
        .def_prop_ro(
            "context", [](const AnyMultiArray &self) { return self.context(); }, "The context of its parts.")
        .def_prop_ro("devices", &AnyMultiArray::devices, "The indices of the devices that hold a part.")
        .def_prop_ro(
            "dtype", [](const AnyMultiArray &self) { return dtype_of(self.type()); }, "The elements' NumPy dtype.")
        .def_prop_ro(
            "shape", [](const AnyMultiArray &self) { return tuple_of(self.shape().extents()); },
            "The shape of the whole array.")
        .def_prop_ro("size", &AnyMultiArray::size, "The number of elements in the whole array.")
        .def_prop_ro(
            "split", [](const AnyMultiArray &self) { return self.split(); }, "How it is spread over the devices.")
        .def("write", write_whole, "queues"_a, "host"_a,
             "Copies the whole array, halos too, and returns when that is done.")
        .def(
            "to_host",
            [](const AnyMultiArray &self, const MultiQueue &queues, const HostArray &out) -> HostArray {
                nb::object host = host_target(out, self.type(), self.shape());
                const HostBytes bytes(host, HostBytes::writable);
                wait_for_all(queues);
                run_without_gil([&] { self.read(queues, bytes.data(), self.size()); });
                return host;
            },
            "queues"_a, "out"_a = nb::none(), "The whole array, after the queues' earlier commands.")
        .def(
            "fill",
            [](const AnyMultiArray &self, const MultiQueue &queues, const Anything &value) {
                const HostBytes element(host_element(value, self.type()));
                run_without_gil([&] { self.fill(queues, element.data()); });
            },
            "queues"_a, "value"_a, "Sets every element. Returns at once.")
        .def(
            "exchange_halos",
            [](const AnyMultiArray &self, const MultiQueue &queues) {
                run_without_gil([&] { self.exchange_halos(queues); });
            },
            "queues"_a, "Copies into each halo the rows that it stands for, in the queues' order.");
}

} // namespace

bool is_per_device(nb::handle object) {
    return nb::isinstance<nb::tuple>(object) && nb::isinstance(object, imported("hotkern._per_device", "PerDevice"));
}

nb::object launch_on_each(const Call &call, const DeviceCall &launch) {
    const auto &queues = nb::cast<const MultiQueue &>(nb::handle(call.arguments[0]));
    MultiLaunch sizes;
    nb::dict others;
    for (Py_ssize_t index = 0; call.keywords != nullptr && index < PyTuple_Size(call.keywords); ++index) {
        const nb::str name = nb::borrow<nb::str>(PyTuple_GetItem(call.keywords, index));
        const nb::handle value = call.arguments[call.count + index];
        if (const auto range = range_named(name))
            set_multi_range(sizes, range,
                            per_device_from(value, [&](nb::handle own) { return range_from(own, name.c_str()); }));
        else
            others[name] = value;
    }
    const LaunchKeywords common(queues.queues()[0], PackedCall({}, nb::borrow<nb::kwargs>(others)));
    std::vector<Event> events;
    sizes.cooperative = common.launch.cooperative;
    sizes.dependent = common.launch.dependent;
    sizes.wait_for = common.launch.wait_for;
    sizes.signal = common.launch.signal != nullptr ? &events : nullptr;

    std::vector<MultiArgument> arguments;
    for (PyObject *argument : std::span(call.arguments + 1, call.count - 1))
        arguments.push_back(multi_argument_from(argument, queues));
    run_without_gil([&] { launch_each_list(launch, queues, sizes, arguments); });
    return sizes.signal != nullptr ? nb::cast(events) : nb::none();
}

void bind_multi(nb::module_ &module) {
    bind_multi_queue(module);
    bind_multi_array(module);
}

} // namespace hotkern::python
