#pragma once

#include "casters.hpp"

// The host's side of a copy.

namespace hotkern::python {

/// The contiguous bytes of any object with the buffer protocol, which cannot be resized while this lives.
class HostBytes {
public:
    enum Access { readable = PyBUF_SIMPLE, writable = PyBUF_WRITABLE };

    explicit HostBytes(nb::handle object, Access access = readable) {
        if (PyObject_GetBuffer(object.ptr(), &view_, access) != 0)
            throw nb::python_error();
    }
    HostBytes(const HostBytes &) = delete;
    HostBytes &operator=(const HostBytes &) = delete;
    ~HostBytes() { PyBuffer_Release(&view_); }

    void *data() const { return view_.buf; }
    std::size_t size() const { return static_cast<std::size_t>(view_.len); }
    std::string_view text() const { return {static_cast<const char *>(view_.buf), size()}; }

private:
    Py_buffer view_{};
};

/// The bytes, and an object that holds on to them.
inline std::pair<const HostBytes &, nb::object> hold_bytes(nb::handle host, HostBytes::Access access) {
    auto *bytes = new HostBytes(host, access);
    return {*bytes, nb::capsule(bytes, [](void *held) noexcept { delete static_cast<HostBytes *>(held); })};
}

/// Gives a class of device arrays an `==` and a truth value that raise. Python's own would seem to be about the
/// elements, which are not on the host. An array still equals itself, and can be a key.
template <class Class>
void refuse_comparison(Class &bound) {
    bound
        .def(
            "__eq__",
            [](nb::handle self, nb::handle other) -> nb::object {
                if (self.is(other))
                    return nb::bool_(true);
                if (other.is_none() || nb::isinstance<nb::str>(other))
                    return nb::borrow(Py_NotImplemented);
                throw nb::type_error("the elements of a hotkern array are on a device, so == cannot compare them. "
                                     "Compare array.to_host(queue), or test identity with `is`");
            },
            "other"_a.none(), nb::sig("def __eq__(self, other: object, /) -> bool"))
        .def("__hash__", [](nb::handle self) { return reinterpret_cast<std::uintptr_t>(self.ptr()) >> 4U; })
        .def("__bool__", [](nb::handle) -> bool {
            throw nb::type_error("the elements of a hotkern array are on a device, so it has no truth value. Test "
                                 "array.to_host(queue), array.size or `array is not None`");
        });
}

inline nb::bytes bytes_of(std::string_view bytes) {
    return nb::bytes(bytes.data(), bytes.size());
}

/// A NumPy array in row-major order with the values of `host`, which must suit the type and the shape.
inline nb::object host_source(nb::handle host, const Type &type, const Shape &shape) {
    return imported("hotkern._host", "source")(host, dtype_of(type), tuple_of(shape.extents()));
}

/// `out`, if such an array can be copied into it; for None, a new array.
inline nb::object host_target(nb::handle out, const Type &type, const Shape &shape) {
    return imported("hotkern._host", "target")(out, dtype_of(type), tuple_of(shape.extents()));
}

/// One element with this value.
inline nb::object host_element(nb::handle value, const Type &type) {
    return imported("hotkern._host", "element")(value, dtype_of(type));
}

/// A NumPy array in row-major order, of `dtype` unless that is None. No value is cut or wrapped on the way.
inline nb::object host_array(nb::handle host, nb::handle dtype) {
    return imported("hotkern._convert", "convert")(host, dtype);
}

} // namespace hotkern::python
