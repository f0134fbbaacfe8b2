#pragma once

#include "interpreter.hpp"

#include <cstdint>

// Names that each launch looks up, at the least cost. Make each a constant at namespace scope, and use it with the GIL.

namespace hotkern::python {

/// An attribute, whose name is interned at first use.
class Attribute {
public:
    explicit constexpr Attribute(const char *name) : name_(name) {}

    PyObject *key() const {
        if (interned_ == nullptr)
            interned_ = PyUnicode_InternFromString(name_);
        return interned_;
    }

    nb::object of(nb::handle object) const {
        PyObject *const value = PyObject_GetAttr(object.ptr(), key());
        if (value == nullptr)
            throw nb::python_error();
        return nb::steal(value);
    }

    /// For an address, a handle or a size.
    std::uint64_t number_of(nb::handle object) const { return static_cast<std::uint64_t>(integer_from(of(object))); }

    static std::int64_t integer_from(nb::handle number) {
        const long long value = PyLong_AsLongLong(number.ptr());
        if (value == -1 && PyErr_Occurred() != nullptr)
            throw nb::python_error();
        return value;
    }

private:
    const char *name_;
    mutable PyObject *interned_ = nullptr;
};

/// Reads what a Python class's `__init__` has stored in an object, without searching the class for each name.
class Fields {
public:
    explicit Fields(nb::handle object)
        : object_(object), dict_(nb::steal(PyObject_GenericGetDict(object.ptr(), nullptr))) {
        if (!dict_)
            throw nb::python_error();
    }

    nb::object operator[](const Attribute &attribute) const {
        PyObject *const value = PyDict_GetItemWithError(dict_.ptr(), attribute.key());
        return value != nullptr ? nb::borrow(value) : attribute.of(object_); // a subclass may have made it a property
    }

private:
    nb::handle object_;
    nb::object dict_;
};

/// `from module import name`, which happens at first use.
class Import {
public:
    constexpr Import(const char *module, const char *name) : module_(module), name_(name) {}

    nb::handle get() const {
        if (found_ == nullptr)
            found_ = imported(module_, name_).release().ptr();
        return found_;
    }

    template <class... Arguments>
    nb::object operator()(Arguments &&...arguments) const {
        return get()(std::forward<Arguments>(arguments)...);
    }

private:
    const char *module_;
    const char *name_;
    mutable PyObject *found_ = nullptr;
};

} // namespace hotkern::python
