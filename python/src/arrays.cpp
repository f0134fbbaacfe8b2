#include "bindings.hpp"
#include "call.hpp"
#include "host.hpp"

namespace hotkern::python {

namespace {

using Indices = Hinted<"hotkern._hints.Index">;

/// A blocking copy cannot be interrupted, so what comes before it is waited for first.
void wait_for_turn(const Memory &view, const Queue &queue) {
    std::vector<Event> events = view.pending();
    events.push_back(queue.mark());
    wait_for_events(events);
}

/// Where the view is of a tensor of PyTorch's, tells autograd that a command has written it, as a launch does.
template <class Viewed>
void note_write(const Viewed &view) {
    if (!Loans::has_viewed_tensors())
        return;
    const Argument written[] = {detail::own(detail::erase(view))};
    note_writes_to_views(written, [](auto, std::size_t) { return true; });
}

/// As `in_order`, for a command that writes the view.
template <class Viewed, class Command>
std::optional<Event> write_in_order(const Viewed &view, const Queue &queue, nb::handle wait_for, bool event,
                                    Command command) {
    std::optional<Event> done = in_order(queue, wait_for, event, command);
    note_write(view);
    return done;
}

template <class Viewed>
void write_now(const Viewed &view, const Queue &queue, const HostBytes &host, std::size_t count) {
    wait_for_turn(view, queue);
    run_without_gil([&] { view.write(queue, host.data(), count); });
    note_write(view);
}

template <class Viewed>
void read_now(const Viewed &view, const Queue &queue, const HostBytes &host, std::size_t count) {
    wait_for_turn(view, queue);
    run_without_gil([&] { view.read(queue, host.data(), count); });
}

/// Enqueues `copy(bytes, order)`, and keeps the host's memory until it is done.
template <class Copy>
Event copy_later(const Queue &queue, nb::handle host, HostBytes::Access access, nb::handle wait_for, Copy copy) {
    const auto [bytes, holder] = hold_bytes(host, access);
    Event done = *in_order(queue, wait_for, true, [&, &bytes = bytes](const Order &order) { copy(bytes, order); });
    keep_until({done}, holder);
    return done;
}

AnyArray array_from_host(const Queue &queue, nb::handle host, nb::handle dtype) {
    const nb::object values = host_array(host, dtype);
    AnyArray array(queue, type_from(values.attr("dtype")), shape_from(values.attr("shape")));
    write_now(array, queue, HostBytes(values), array.size());
    return array;
}

std::optional<std::ptrdiff_t> slice_end(nb::handle end) {
    if (end.is_none())
        return std::nullopt;
    const Py_ssize_t value = PyNumber_AsSsize_t(end.ptr(), nullptr);
    if (value == -1 && PyErr_Occurred() != nullptr)
        throw nb::python_error();
    return value;
}

AnyArray index_array(const AnyArray &array, const Indices &key) {
    const nb::tuple parts = nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
    std::vector<Index> indices;
    bool has_ellipsis = false;
    const std::size_t taking =
        parts.size() - std::count_if(parts.begin(), parts.end(), [](nb::handle part) { return part.is_none(); });
    for (const nb::handle part : parts) {
        if (part.is(Py_Ellipsis) && !std::exchange(has_ellipsis, true))
            indices.resize(indices.size() + array.rank() + 1 - std::min(taking, array.rank() + 1), Slice{});
        else if (part.is_none())
            indices.emplace_back(new_axis);
        else if (nb::isinstance<nb::slice>(part))
            indices.emplace_back(Slice{slice_end(part.attr("start")), slice_end(part.attr("stop")),
                                       slice_end(part.attr("step")).value_or(1)});
        else if (PyIndex_Check(part.ptr()) != 0 && !nb::isinstance<nb::bool_>(part))
            indices.emplace_back(*slice_end(part));
        else
            throw nb::index_error(
                ("an array takes integers, slices, None and one ellipsis, not " + type_name_of(part)).c_str());
    }
    try {
        return array.view(indices);
    } catch (const ArgumentError &error) {
        throw nb::index_error(error.what());
    }
}

/// `f(2, 3)` and `f((2, 3))` mean the same.
nb::object one_or_all(const nb::args &arguments) {
    return arguments.size() == 1 ? nb::object(arguments[0]) : nb::object(arguments);
}

void bind_memory(nb::module_ &module) {
    nb::class_<Memory>(module, "Memory", nb::is_weak_referenceable(),
                       "What buffers and arrays have in common: a part of some device memory, which lives until "
                       "its last view is gone and its commands are done.")
        .def_prop_ro(
            "context", [](const Memory &self) { return self.context(); }, "The context that the memory belongs to.")
        .def_prop_ro("device_index", &Memory::device_index, "Among the context's devices.")
        .def_prop_ro(
            "device", [](const Memory &self) { return self.context().device(self.device_index()); },
            "The device that it is on.")
        .def_prop_ro("nbytes", &Memory::size_bytes, "Its size in bytes.")
        .def_prop_ro("is_read_only", &Memory::is_read_only, "Whether kernels and copies may only read it.")
        .def(
            "native", [](const Memory &self) { return address_of(without_gil([&] { return self.native(); })); },
            "A `cl_mem` or a `CUdeviceptr` for the first byte. It is lent.")
        .def(
            "native_async", [](const Memory &self) { return address_of(self.native_async()); },
            "As `native`, but it never waits for the memory's last owner. Order your use after `work_so_far`.")
        .def("add_pending", &Memory::add_pending, "event"_a,
             "Makes every later launch and copy that uses this memory wait for the event, on any queue.")
        .def("pending", &Memory::pending, "The added events that are not done yet.");
}

/// What Buffer and Array do alike.
template <class Viewed>
void add_view_methods(nb::class_<Viewed, Memory> &bound) {
    bound.def("read_only", &Viewed::read_only, "A view that kernels and copies may only read.")
        .def(
            "copy_from",
            [](const Viewed &self, const Queue &queue, const Viewed &source, const EventsLike &wait_for, bool event) {
                return write_in_order(self, queue, wait_for, event,
                                      [&](const Order &order) { self.copy_from(queue, source, order); });
            },
            "queue"_a, "source"_a, nb::kw_only(), "wait_for"_a = nb::none(), "event"_a = false,
            "From one of the same type and size, on any device. Returns at once.");
}

void bind_buffer(nb::module_ &module) {
    nb::class_<Buffer, Memory> buffer(module, "Buffer", "Bytes on a device. It fits any pointer parameter.");
    add_view_methods(buffer);
    const auto add_adoption = [&](const char *name, auto adopt, const char *documentation) {
        buffer.def_static(
            name,
            [adopt](const Queue &queue, std::uint64_t handle, std::size_t bytes, const Anything &owner) {
                return adopt(queue, handle, bytes, keep(owner));
            },
            "queue"_a, "handle"_a, "nbytes"_a, nb::kw_only(), "owner"_a = nb::none(), documentation);
    };
    add_adoption("adopt", Buffer::adopt,
                 "Borrows a `cl_mem` or a CUDA device pointer, and keeps `owner` alive as long as any view of it.");
    add_adoption(
        "adopt_svm", Buffer::adopt_svm,
        "As `adopt`, for an address in OpenCL's shared virtual memory. PyOpenCL's SVM objects need no such step.");
    buffer.def(nb::init<const Queue &, std::size_t>(), "queue"_a, "nbytes"_a, "Uninitialised, on the queue's device.")
        .def("sub_buffer", &Buffer::sub_buffer, "offset"_a, "nbytes"_a, "A sub-buffer that shares this memory.")
        .def(
            "write",
            [](const Buffer &self, const Queue &queue, const BytesLike &host) {
                const HostBytes bytes(host);
                write_now(self, queue, bytes, bytes.size());
            },
            "queue"_a, "host"_a, "Copies to the buffer's first bytes, and returns when that is done.")
        .def(
            "to_host",
            [](const Buffer &self, const Queue &queue) {
                nb::bytearray host(nullptr, self.size_bytes());
                read_now(self, queue, HostBytes(host, HostBytes::writable), self.size_bytes());
                return host;
            },
            "queue"_a, "Waits for the queue's earlier commands.")
        .def(
            "fill",
            [](const Buffer &self, const Queue &queue, const BytesLike &pattern, const EventsLike &wait_for,
               bool event) {
                const HostBytes bytes(pattern);
                return write_in_order(self, queue, wait_for, event,
                                      [&](const Order &order) { self.fill(queue, bytes.data(), bytes.size(), order); });
            },
            "queue"_a, "pattern"_a, nb::kw_only(), "wait_for"_a = nb::none(), "event"_a = false,
            "Repeats a pattern whose size divides the buffer's. Returns at once.")
        .def("__repr__",
             [](const Buffer &self) { return "<hotkern.Buffer of " + std::to_string(self.size_bytes()) + " bytes>"; });
}

void add_array_copies(nb::class_<AnyArray, Memory> &array) {
    array
        .def(
            "to_host",
            [](const AnyArray &self, const Queue &queue, const HostArray &out) -> HostArray {
                nb::object host = host_target(out, self.type(), self.shape());
                read_now(self, queue, HostBytes(host, HostBytes::writable), self.size());
                return host;
            },
            "queue"_a, "out"_a = nb::none(), "A NumPy array of the values after the queue's earlier commands.")
        .def(
            "write",
            [](const AnyArray &self, const Queue &queue, const ArrayLike &host) {
                write_now(self, queue, HostBytes(host_source(host, self.type(), self.shape())), self.size());
            },
            "queue"_a, "host"_a, "Copies from a host array of this dtype and shape, and returns when that is done.")
        .def(
            "write_async",
            [](const AnyArray &self, const Queue &queue, const ArrayLike &host, const EventsLike &wait_for) {
                Event done = copy_later(queue, host_source(host, self.type(), self.shape()), HostBytes::readable,
                                        wait_for, [&](const HostBytes &bytes, const Order &order) {
                                            self.write_async(queue, bytes.data(), self.size(), order);
                                        });
                note_write(self);
                return done;
            },
            "queue"_a, "host"_a, nb::kw_only(), "wait_for"_a = nb::none(),
            "Returns at once. `host` is kept alive, but must not change until the event is done.")
        .def(
            "read_async",
            [](const AnyArray &self, const Queue &queue, const HostArray &out, const EventsLike &wait_for) {
                return copy_later(queue, host_target(out, self.type(), self.shape()), HostBytes::writable, wait_for,
                                  [&](const HostBytes &bytes, const Order &order) {
                                      self.read_async(queue, bytes.data(), self.size(), order);
                                  });
            },
            "queue"_a, "out"_a, nb::kw_only(), "wait_for"_a = nb::none(),
            "Returns at once. `out` has the values when the event is done.")
        .def(
            "fill",
            [](const AnyArray &self, const Queue &queue, const Anything &value, const EventsLike &wait_for,
               bool event) {
                const HostBytes element(host_element(value, self.type()));
                return write_in_order(self, queue, wait_for, event,
                                      [&](const Order &order) { self.fill(queue, element.data(), order); });
            },
            "queue"_a, "value"_a, nb::kw_only(), "wait_for"_a = nb::none(), "event"_a = false,
            "Sets every element. Returns at once.")
        .def(
            "copy",
            [](const AnyArray &self, const Queue &queue) { return without_gil([&] { return self.copy(queue); }); },
            "queue"_a, "A new row-major array with the same elements, on the queue's device. Returns at once.")
        .def(
            "astype",
            [](const AnyArray &self, const Queue &queue, const DtypeLike &dtype) {
                return without_gil([&, &type = type_from(dtype)] { return self.astype(queue, type); });
            },
            "queue"_a, "dtype"_a, "As `copy`, with each element cast as NumPy's `astype` does.")
        .def(
            "item",
            [](const AnyArray &self, const Queue &queue) -> Anything {
                if (self.size() != 1)
                    throw ArgumentError("item: it needs an array of one element, not one of shape " +
                                        to_string(self.shape()) + ". Index it first");
                const nb::object host = host_target(nb::none(), self.type(), self.shape());
                read_now(self, queue, HostBytes(host, HostBytes::writable), 1);
                return imported("hotkern._host", "item_of")(host);
            },
            "queue"_a, "The only element as a Python number, after the queue's earlier commands.");
}

void add_array_views(nb::class_<AnyArray, Memory> &array) {
    array.def("__getitem__", index_array, "key"_a.none(), "A view, by NumPy's basic indexing.")
        .def("__len__",
             [](const AnyArray &self) {
                 if (self.rank() == 0)
                     throw nb::type_error("an array of no dimensions has no length");
                 return self.shape()[0];
             })
        .def(
            "reshape",
            [](const AnyArray &self, const nb::args &shape) {
                return self.reshape(
                    shape_from(imported("hotkern._host", "full_shape")(one_or_all(shape), self.size())));
            },
            nb::sig("def reshape(self, *shape: hotkern._hints.Sizes) -> Array"),
            "A view of a contiguous array with another shape. One extent may be -1.")
        .def(
            "transpose",
            [](const AnyArray &self, const nb::args &axes) {
                return self.transpose(sizes_from(one_or_all(axes), "an axis"));
            },
            nb::sig("def transpose(self, *axes: hotkern._hints.Sizes) -> Array"),
            "A view with the dimensions in this order; with none, reversed.")
        .def_prop_ro(
            "T", [](const AnyArray &self) { return self.transpose(); }, "A view with the axes in reverse order.")
        .def(
            "view",
            [](const AnyArray &self, const DtypeLike &dtype) {
                const AnyArray flat(self.buffer(), type_from(dtype));
                return flat.size() == self.size() ? flat.reshape(self.shape()) : flat;
            },
            "dtype"_a, "A contiguous array's bytes as other elements; of one dimension if their size is another.")
        .def_prop_ro("base", &AnyArray::base,
                     "All of the memory that this is a view of. `offset` counts from its start.")
        .def_prop_ro("buffer", &AnyArray::buffer, "A contiguous array's bytes, untyped.");
}

AnyArray array_over(const Buffer &buffer, const DtypeLike &dtype, const SizesLike &shape,
                    const std::optional<std::vector<std::ptrdiff_t>> &strides, std::size_t offset) {
    const Type &type = type_from(dtype);
    if (strides)
        return {buffer, type, shape_from(shape), *strides, offset};
    const AnyArray all(buffer, type);
    if (shape.is_none())
        return all.slice(offset, all.size());
    const Shape wanted = shape_from(shape);
    return all.slice(offset, offset + size_of(wanted)).reshape(wanted);
}

AnyArray empty_array(const Queue &queue, const SizesLike &shape, const DtypeLike &dtype) {
    return {queue, type_from(dtype), shape_from(shape)};
}

AnyArray zeros_array(const Queue &queue, const SizesLike &shape, const DtypeLike &dtype) {
    AnyArray zeros = empty_array(queue, shape, dtype);
    zeros.fill(queue, std::string(zeros.type().size, '\0').data());
    return zeros;
}

AnyArray full_array(const Queue &queue, const SizesLike &shape, const Anything &value, const DtypeLike &dtype) {
    const Type &type =
        type_from(dtype.is_none() ? nb::object(host_array(value, dtype).attr("dtype")) : nb::object(dtype));
    const HostBytes element(host_element(value, type));
    AnyArray full(queue, type, shape_from(shape));
    full.fill(queue, element.data());
    return full;
}

AnyArray ones_array(const Queue &queue, const SizesLike &shape, const DtypeLike &dtype) {
    type_from(dtype); // which refuses None
    return full_array(queue, shape, nb::object(nb::int_(1)), dtype);
}

void add_array_makers(nb::class_<AnyArray, Memory> &array) {
    const auto like = [](auto make) {
        return [make](const Queue &queue, const Anything &other, const DtypeLike &dtype) {
            const nb::object layout = imported("hotkern._host", "layout_of")(other, dtype);
            return make(queue, nb::object(layout[0]), nb::object(layout[1]));
        };
    };
    array.def_static("empty", empty_array, "queue"_a, "shape"_a, "dtype"_a, "Uninitialised.")
        .def_static("zeros", zeros_array, "queue"_a, "shape"_a, "dtype"_a, "Filled with zeros, in the queue's order.")
        .def_static("ones", ones_array, "queue"_a, "shape"_a, "dtype"_a, "Filled with ones, in the queue's order.")
        .def_static(
            "full", full_array, "queue"_a, "shape"_a, "value"_a, "dtype"_a = nb::none(),
            "Filled with a value, in the queue's order. With no dtype, it has the one that NumPy gives the value.")
        .def_static("empty_like", like(empty_array), "queue"_a, "other"_a, "dtype"_a = nb::none(),
                    "As `empty`, with the shape and the dtype of any library's array.")
        .def_static("zeros_like", like(zeros_array), "queue"_a, "other"_a, "dtype"_a = nb::none(),
                    "As `zeros`, with the shape and the dtype of any library's array.")
        .def_static("ones_like", like(ones_array), "queue"_a, "other"_a, "dtype"_a = nb::none(),
                    "As `ones`, with the shape and the dtype of any library's array.")
        .def_static(
            "full_like",
            [](const Queue &queue, const Anything &other, const Anything &value, const DtypeLike &dtype) {
                const nb::object layout = imported("hotkern._host", "layout_of")(other, dtype);
                return full_array(queue, nb::object(layout[0]), value, nb::object(layout[1]));
            },
            "queue"_a, "other"_a, "value"_a, "dtype"_a = nb::none(),
            "As `full`, with the shape and the dtype of any library's array.");
}

void bind_array(nb::module_ &module) {
    nb::class_<AnyArray, Memory> array(module, "Array", "An n-dimensional array on a device. Indexing gives views.");
    add_view_methods(array);
    add_array_makers(array);
    add_array_copies(array);
    add_array_views(array);
    refuse_comparison(array);
    array
        .def(
            "__init__",
            [](AnyArray *self, const Queue &queue, const ArrayLike &host, const DtypeLike &dtype) {
                new (self) AnyArray(array_from_host(queue, host, dtype));
            },
            "queue"_a, "host"_a, "dtype"_a = nb::none(),
            "A copy of `host` on the queue's device. A `dtype` may round its values, but never cuts or wraps one.")
        .def_static("from_buffer", array_over, "buffer"_a, "dtype"_a, "shape"_a = nb::none(), nb::kw_only(),
                    "element_strides"_a = nb::none(), "offset"_a = 0,
                    "A view of a buffer's bytes. The strides and the offset count elements.")
        .def_prop_ro(
            "dtype", [](const AnyArray &self) { return dtype_of(self.type()); }, "The elements' NumPy dtype.")
        .def_prop_ro(
            "shape", [](const AnyArray &self) { return tuple_of(self.shape().extents()); },
            "The extent of each axis, outermost first.")
        .def_prop_ro("ndim", &AnyArray::rank, "The number of axes.")
        .def_prop_ro("size", &AnyArray::size, "The number of elements.")
        .def_prop_ro(
            "itemsize", [](const AnyArray &self) { return self.type().size; }, "The size of one element in bytes.")
        .def_prop_ro(
            "strides",
            [](const AnyArray &self) {
                std::vector<std::ptrdiff_t> bytes;
                for (const std::ptrdiff_t stride : self.strides())
                    bytes.push_back(stride * self.type().size);
                return tuple_of(bytes);
            },
            "In bytes, as NumPy's.")
        .def_prop_ro(
            "element_strides", [](const AnyArray &self) { return tuple_of(self.strides()); },
            "In elements, as a kernel wants them.")
        .def_prop_ro("offset", &AnyArray::offset, "Elements from the start of the memory to the view's first.")
        .def_prop_ro("is_contiguous", &AnyArray::is_contiguous, "Whether it lies in row-major order with no gaps.")
        .def(
            "__array__",
            [](const AnyArray &, const nb::args &, const nb::kwargs &) {
                throw nb::type_error("a hotkern.Array is on a device. Use array.to_host(queue)");
            },
            nb::sig("def __array__(self, *args: object, **kwargs: object) -> typing.NoReturn"))
        .def("__repr__", [](const AnyArray &self) {
            return nb::str("<hotkern.Array of {}, shape {}>")
                .format(imported("hotkern._types", "name_of")(dtype_of(self.type())), tuple_of(self.shape().extents()));
        });
}

} // namespace

void bind_arrays(nb::module_ &module) {
    bind_memory(module);
    bind_buffer(module);
    bind_array(module);
}

} // namespace hotkern::python
