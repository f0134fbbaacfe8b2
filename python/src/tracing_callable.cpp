// The call of a decorated kernel, up to where its job is known.

#include "tracing.hpp"

#include "tensors.hpp"

namespace hotkern::python {

namespace {

/// The base of _kernel.TracedKernel. A call that is like an earlier one runs no Python code.
struct TracedCallable {
    PyObject header;
    vectorcallfunc function;

    static inline PyObject *usual_name = nullptr;   ///< Of the attribute with the Job that has no constants, or None
    static inline PyObject *passed_types = nullptr; ///< A set of the classes whose instances are no constants

    static bool is_usual(const TracingJob &job, const Call &call) {
        const std::size_t queues = call.count != 0 && is_of_queue_class(call.arguments[0]) ? 1 : 0;
        if (call.count == 0 || static_cast<Py_ssize_t>(call.count - queues) != PyTuple_Size(job.constants().ptr()))
            return false;
        for (PyObject *argument : std::span(call.arguments + queues, call.count - queues))
            if (PySet_Contains(passed_types, reinterpret_cast<PyObject *>(Py_TYPE(argument))) != 1)
                return false;
        return checks_hold(job.checks());
    }

    static PyObject *call(PyObject *self, PyObject *const *arguments, std::size_t count, PyObject *keywords) noexcept {
        try {
            const Call given{arguments, count & ~PY_VECTORCALL_ARGUMENTS_OFFSET, keywords};
            const nb::object usual = nb::getattr(self, usual_name);
            if (!usual.is_none() && is_usual(TracingJob(usual), given))
                return call_job(TracingJob(usual), given).release().ptr();

            const Untraced untraced;
            nb::list positional;
            nb::dict named;
            for (PyObject *argument : std::span(arguments, given.count))
                positional.append(nb::handle(argument));
            for (Py_ssize_t index = 0; keywords != nullptr && index < PyTuple_Size(keywords); ++index)
                named[nb::handle(PyTuple_GetItem(keywords, index))] = nb::handle(arguments[given.count + index]);
            // The launch starts from here too, so that no frame of hotkern's stands in a traceback.
            const nb::object resolved = nb::handle(self).attr("_resolve")(positional, named);
            const nb::object job = resolved[0];
            const nb::args passed = nb::borrow<nb::args>(nb::object(resolved[1]));
            nb::object result = call_job(TracingJob(job), PackedCall(passed, nb::borrow<nb::kwargs>(named)));
            if (const nb::object waited = resolved[2]; !waited.is_none())
                wait_for_queue(nb::cast<const Queue &>(waited));
            return result.release().ptr();
        } catch (...) {
            return raise_in_python();
        }
    }

    static PyObject *make(PyTypeObject *type, PyObject *, PyObject *) {
        PyObject *const self = PyType_GenericAlloc(type, 0);
        if (self != nullptr)
            reinterpret_cast<TracedCallable *>(self)->function = call;
        return self;
    }
};

} // namespace

void bind_traced_callable(nb::module_ &module) {
    static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(TracedCallable, function), READONLY},
                                    {}};
    PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void *>(TracedCallable::make)},
                           {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)},
                           {Py_tp_members, members},
                           {}};
    PyType_Spec spec{"hotkern._core.TracedCallable", sizeof(TracedCallable), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL, slots};
    PyObject *const type = PyType_FromSpec(&spec);
    if (type == nullptr)
        throw nb::python_error();
    module.attr("TracedCallable") = nb::steal(type);
    TracedCallable::usual_name = PyUnicode_InternFromString("_usual");
    TracedCallable::passed_types = nb::set().release().ptr();
    module.def("passed_types", [] { return Hinted<"set[type]">(nb::borrow(TracedCallable::passed_types)); });
}

} // namespace hotkern::python
