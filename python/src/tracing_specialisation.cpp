// The specialisation checks that each call of a decorated kernel makes: is what its trace read on the host unchanged?

#include "tracing.hpp"

namespace hotkern::python {

namespace {

/// In the order of the translator's numbers.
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

bool check_holds(PyObject *check) {
    const auto how = static_cast<HowRead>(PyLong_AsLong(PyTuple_GetItem(check, 0)));
    PyObject *const owner = PyTuple_GetItem(check, 1);
    PyObject *const key = PyTuple_GetItem(check, 2);
    PyObject *const expected = PyTuple_GetItem(check, 3);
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

bool checks_hold(nb::handle checks) {
    // A check can run Python code, and so let another thread add to the list.
    for (Py_ssize_t index = 0; index < PyList_Size(checks.ptr()); ++index)
        if (!check_holds(PyList_GetItem(checks.ptr(), index)))
            return false;
    return true;
}

} // namespace hotkern::python
