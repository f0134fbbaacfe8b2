// The call of a decorated kernel, up to where its job is known.

#include "tracing.hpp"

#include "tensors.hpp"

#include <optional>
#include <utility>

namespace hotkern::python {

namespace {

/// The base of _kernel.TracedKernel. A call that is like an earlier one runs no Python code.
struct TracedCallable {
    PyObject header;
    vectorcallfunc function;
    PyObject *usual;                     ///< The attribute `_usual`: the Job that has no constants. Null for None.
    std::optional<TracingJob> usual_job; ///< The same, unpacked
    PyTypeObject *last_types[16];        ///< By position, classes that were found in `passed_types`

    static inline PyObject *passed_types = nullptr; ///< The classes whose instances are no constants. It only grows.

    static TracedCallable &of(PyObject *self) { return *reinterpret_cast<TracedCallable *>(self); }

    bool is_usual(const TracingJob &job, const Call &call) {
        const std::size_t queues = call.count != 0 && is_of_queue_class(call.arguments[0]) ? 1 : 0;
        if (call.count == 0 || call.count - queues != job.argument_count())
            return false;
        for (std::size_t index = queues; index != call.count; ++index) {
            PyTypeObject *const type = Py_TYPE(call.arguments[index]);
            PyTypeObject *&last = last_types[index % std::size(last_types)];
            if (type != last && PySet_Contains(passed_types, reinterpret_cast<PyObject *>(type)) != 1)
                return false;
            last = type;
        }
        return checks_hold(job);
    }

    static std::pair<nb::list, nb::dict> unpacked(const Call &call) {
        std::pair<nb::list, nb::dict> all;
        for (PyObject *argument : std::span(call.arguments, call.count))
            all.first.append(nb::handle(argument));
        for (Py_ssize_t index = 0; call.keywords != nullptr && index < PyTuple_Size(call.keywords); ++index)
            all.second[nb::handle(PyTuple_GetItem(call.keywords, index))] =
                nb::handle(call.arguments[call.count + index]);
        return all;
    }

    static nb::object launch(PyObject *self, const Call &given) {
        if (const std::optional<TracingJob> usual = of(self).usual_job) {
            const nb::object kept = nb::borrow(of(self).usual); // another thread may replace it
            if (of(self).is_usual(*usual, given))
                return call_job(*usual, given);
        }

        const Untraced untraced;
        const auto [positional, named] = unpacked(given);
        // The launch starts from here too, so that no frame of hotkern's stands in a traceback.
        const nb::object resolved = nb::handle(self).attr("_resolve")(positional, named);
        const nb::object job = resolved[0];
        const nb::args passed = nb::borrow<nb::args>(nb::object(resolved[1]));
        nb::object result = call_job(TracingJob(job), PackedCall(passed, nb::borrow<nb::kwargs>(named)));
        if (const nb::object waited = resolved[2]; !waited.is_none())
            wait_for_queue(nb::cast<const Queue &>(waited));
        return result;
    }

    static PyObject *call(PyObject *self, PyObject *const *arguments, std::size_t count, PyObject *keywords) noexcept {
#if PY_VERSION_HEX < 0x030C0000
        // See `make`. Someone has set the class's `__call__` since.
        if (PyTypeObject *const type = Py_TYPE(self);
            type->tp_call != PyVectorcall_Call && (type->tp_flags & Py_TPFLAGS_HAVE_VECTORCALL) != 0) {
            type->tp_flags &= ~Py_TPFLAGS_HAVE_VECTORCALL;
            return PyObject_Vectorcall(self, arguments, count, keywords);
        }
#endif
        try {
            const Call given{arguments, count & ~PY_VECTORCALL_ARGUMENTS_OFFSET, keywords};
            for (;;)
                try {
                    return launch(self, given).release().ptr();
                } catch (...) {
                    raise_in_python();
                    const nb::python_error error;
                    // The translator may have found that it must know more of the arguments.
                    const Untraced untraced;
                    const auto [positional, named] = unpacked(given);
                    if (!nb::cast<bool>(nb::handle(self).attr("_adapt")(error.value(), positional, named)))
                        throw nb::python_error(error);
                }
        } catch (...) {
            return raise_in_python();
        }
    }

    static PyObject *make(PyTypeObject *type, PyObject *, PyObject *) {
#if PY_VERSION_HEX < 0x030C0000
        // Later versions do this themselves. Without it, each call of a subclass packs a tuple and a dict.
        if (type->tp_call == PyVectorcall_Call)
            type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
#endif
        PyObject *const self = PyType_GenericAlloc(type, 0);
        if (self != nullptr) {
            of(self).function = call;
            new (&of(self).usual_job) std::optional<TracingJob>();
        }
        return self;
    }

    static PyObject *get_usual(PyObject *self, void *) {
        return Py_NewRef(of(self).usual != nullptr ? of(self).usual : Py_None);
    }

    static int set_usual(PyObject *self, PyObject *job, void *) noexcept {
        const bool is_job = job != nullptr && job != Py_None;
        of(self).usual_job = is_job ? std::optional(TracingJob(job)) : std::nullopt;
        const nb::object old = nb::steal(std::exchange(of(self).usual, is_job ? Py_NewRef(job) : nullptr));
        return 0;
    }

    static int traverse(PyObject *self, visitproc visit, void *arg) {
        Py_VISIT(Py_TYPE(self));
        Py_VISIT(of(self).usual);
        return 0;
    }

    static int clear(PyObject *self) {
        return set_usual(self, nullptr, nullptr);
    }

    static void destroy(PyObject *self) {
        const nb::object type = nb::steal(reinterpret_cast<PyObject *>(Py_TYPE(self)));
        PyObject_GC_UnTrack(self);
        clear(self);
        PyObject_GC_Del(self);
    }
};

} // namespace

void bind_traced_callable(nb::module_ &module) {
    static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(TracedCallable, function), READONLY},
                                    {}};
    static PyGetSetDef attributes[] = {{"_usual", TracedCallable::get_usual, TracedCallable::set_usual}, {}};
    PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void *>(TracedCallable::make)},
                           {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)},
                           {Py_tp_traverse, reinterpret_cast<void *>(TracedCallable::traverse)},
                           {Py_tp_clear, reinterpret_cast<void *>(TracedCallable::clear)},
                           {Py_tp_dealloc, reinterpret_cast<void *>(TracedCallable::destroy)},
                           {Py_tp_members, members},
                           {Py_tp_getset, attributes},
                           {}};
    PyType_Spec spec{"hotkern._core.TracedCallable", sizeof(TracedCallable), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL, slots};
    PyObject *const type = PyType_FromSpec(&spec);
    if (type == nullptr)
        throw nb::python_error();
    module.attr("TracedCallable") = nb::steal(type);
    TracedCallable::passed_types = nb::set().release().ptr();
    module.def("passed_types", [] { return Hinted<"set[type]">(nb::borrow(TracedCallable::passed_types)); });
}

} // namespace hotkern::python
