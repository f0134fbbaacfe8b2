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

/// A NumPy array in row-major order, of `dtype` unless that is None.
inline nb::object host_array(nb::handle host, nb::handle dtype) {
    return imported("numpy", "asarray")(host, dtype, "C");
}

} // namespace hotkern::python
