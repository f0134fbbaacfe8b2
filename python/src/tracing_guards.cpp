// The recheck that each call of a decorated kernel makes.

#include "tracing.hpp"

namespace hotkern::python {

namespace {

/// As in guards.py.
enum class HowRead { item, absent, attribute, call };

/// A quick proof of sameness. It may fail for values that are the same after all.
bool is_plainly_same(PyObject *a, PyObject *b) {
    if (a == b || Py_TYPE(a) != Py_TYPE(b))
        return a == b;
    if (Py_TYPE(a) == &PyLong_Type || Py_TYPE(a) == &PyBytes_Type)
        return PyObject_RichCompareBool(a, b, Py_EQ) == 1;
    if (Py_TYPE(a) != &PyTuple_Type || PyTuple_Size(a) != PyTuple_Size(b))
        return false;
    for (Py_ssize_t index = PyTuple_Size(a); index-- != 0;)
        if (!is_plainly_same(PyTuple_GetItem(a, index), PyTuple_GetItem(b, index)))
            return false;
    return true;
}

bool guard_holds(PyObject *guard) {
    const auto how = static_cast<HowRead>(PyLong_AsLong(PyTuple_GetItem(guard, 0)));
    PyObject *const owner = PyTuple_GetItem(guard, 1);
    PyObject *const key = PyTuple_GetItem(guard, 2);
    PyObject *const expected = PyTuple_GetItem(guard, 3);
    if (how == HowRead::absent)
        return PyDict_GetItemWithError(owner, key) == nullptr;
    const nb::object now = how == HowRead::item        ? nb::borrow(PyDict_GetItemWithError(owner, key))
                           : how == HowRead::attribute ? nb::steal(PyObject_GetAttr(owner, key))
                                                       : nb::steal(PyObject_CallObject(owner, key));
    if (now)
        return is_plainly_same(now.ptr(), expected) ||
               nb::cast<bool>(imported("hotkern._translate", "same")(now, nb::handle(expected)));
    if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0)
        throw nb::python_error();
    PyErr_Clear(); // the next trace meets it again, and tells the line
    return false;
}

} // namespace

bool guards_hold(nb::handle guards) {
    // A check can run Python code, and so let another thread add to the list.
    for (Py_ssize_t index = 0; index < PyList_Size(guards.ptr()); ++index)
        if (!guard_holds(PyList_GetItem(guards.ptr(), index)))
            return false;
    return true;
}

} // namespace hotkern::python
