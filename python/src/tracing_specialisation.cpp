// The specialisation checks that each call of a decorated kernel makes: is what its trace read on the host unchanged?

#include "tracing.hpp"

namespace hotkern::python {

namespace {

using HowRead = HostCheck::How;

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

/// The descriptor that gives an attribute such as a function's `__code__`, if nothing can ever take its place.
PyObject *fixed_getter(PyObject *owner, PyObject *name) {
    PyTypeObject *const type = Py_TYPE(owner);
    if ((PyType_GetFlags(type) & Py_TPFLAGS_HEAPTYPE) != 0 ||
        PyType_GetSlot(type, Py_tp_getattro) != reinterpret_cast<void *>(PyObject_GenericGetAttr))
        return nullptr;
    const nb::object getter = nb::getattr(nb::handle(type), name, nb::none());
    return Py_TYPE(getter.ptr()) == &PyGetSetDescr_Type ? getter.ptr() : nullptr; // the class keeps it
}

HostCheck unpack_check(PyObject *tuple) {
    HostCheck check{static_cast<HowRead>(PyLong_AsLong(PyTuple_GetItem(tuple, 0))), PyTuple_GetItem(tuple, 1),
                    PyTuple_GetItem(tuple, 2), PyTuple_GetItem(tuple, 3)};
    if (PyObject *const getter = check.how == HowRead::attribute ? fixed_getter(check.owner, check.key) : nullptr) {
        check.how = HowRead::getter;
        check.key = getter;
    }
    return check;
}

/// Null if there is no such value now.
nb::object read_again(const HostCheck &check) {
    static const auto get = reinterpret_cast<descrgetfunc>(PyType_GetSlot(&PyGetSetDescr_Type, Py_tp_descr_get));
    switch (check.how) {
    case HowRead::getter:
        return nb::steal(get(check.key, check.owner, nullptr));
    case HowRead::attribute:
        return nb::steal(PyObject_GetAttr(check.owner, check.key));
    case HowRead::call:
        return nb::steal(PyObject_CallObject(check.owner, check.key));
    default:
        return nb::borrow(PyDict_GetItemWithError(check.owner, check.key));
    }
}

/// Whether a value that is not the expected object, or the lack of one, lets the traces stand.
bool is_as_expected(nb::handle now, PyObject *expected) {
    if (now)
        return is_plainly_same(now.ptr(), expected) ||
               nb::cast<bool>(imported("hotkern._translate", "same")(now, nb::handle(expected)));
    if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0)
        throw nb::python_error();
    PyErr_Clear(); // the next trace meets it again, and tells the line
    return false;
}

} // namespace

bool checks_hold(const TracingJob &job) {
    std::vector<HostCheck> &unpacked = job.traces().checks;
    PyObject *const list = job.checks().ptr();
    // A check can run Python code, and so let another thread add to both lists.
    for (std::size_t index = 0;; ++index) {
        if (index == unpacked.size()) {
            if (static_cast<Py_ssize_t>(index) == PyList_Size(list))
                return true;
            const HostCheck next = unpack_check(PyList_GetItem(list, static_cast<Py_ssize_t>(index)));
            if (index == unpacked.size())
                unpacked.push_back(next);
        }
        const HostCheck check = unpacked[index];
        const nb::object now = read_again(check);
        if (check.how == HowRead::absent ? now.is_valid()
                                         : now.ptr() != check.expected && !is_as_expected(now, check.expected))
            return false;
    }
}

} // namespace hotkern::python
