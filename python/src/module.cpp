#include "bindings.hpp"
#include "call.hpp"
#include "interpreter.hpp"

#include <hotkern/trace/location.hpp>
#include <hotkern/version.hpp>

namespace hotkern::python {

namespace {

/// The classes are Python's own, in _errors.py.
nb::object python_exception(const Error &error) {
    const auto make = [&](const char *name) { return imported("hotkern._errors", name)(text_of(error.what())); };
    if (const auto *failure = dynamic_cast<const DeviceError *>(&error)) {
        nb::object exception = make("DeviceError");
        exception.attr("code") = failure->code();
        return exception;
    }
    const auto located = [&](const char *name, const auto &failure) {
        return imported("hotkern._translate", "with_frame")(make(name), text_of(failure.file()), failure.line());
    };
    if (const auto *failure = dynamic_cast<const TraceError *>(&error))
        return located("TraceError", *failure);
    if (const auto *failure = dynamic_cast<const BoundsError *>(&error))
        return located("BoundsError", *failure);
    if (dynamic_cast<const ArgumentError *>(&error) != nullptr)
        return make("ArgumentError");
    return make(dynamic_cast<const BuildError *>(&error) != nullptr ? "BuildError" : "Error");
}

/// What Python code raised at the bottom of a chain of nested exceptions, or null.
nb::object python_cause(const std::exception &error) {
    if (const auto *failure = dynamic_cast<const CallbackFailure *>(&error))
        return nb::borrow(failure->exception.get());
    try {
        std::rethrow_if_nested(error);
    } catch (const std::exception &inner) {
        return python_cause(inner);
    }
    return {};
}

void translate_exception(const std::exception_ptr &thrown, void *) {
    nb::object exception;
    try {
        std::rethrow_exception(thrown);
    } catch (const CallbackFailure &failure) {
        exception = python_cause(failure);
    } catch (const Error &error) {
        const nb::object cause = python_cause(error);
        if (cause && !nb::isinstance(cause, PyExc_Exception)) {
            exception = cause; // such as KeyboardInterrupt
        } else {
            exception = python_exception(error);
            if (cause)
                exception.attr("__cause__") = cause;
        }
    }
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

} // namespace

PyObject *raise_in_python() noexcept {
    try {
        try {
            translate_exception(std::current_exception(), nullptr);
        } catch (nb::python_error &error) {
            error.restore();
        } catch (const nb::builtin_exception &error) {
            PyErr_SetString(error.type() == nb::exception_type::type_error ? PyExc_TypeError : PyExc_ValueError,
                            error.what());
        }
    } catch (const std::bad_alloc &) {
        PyErr_NoMemory();
    } catch (const std::exception &error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
}

} // namespace hotkern::python

NB_MODULE(_core, module) {
    using namespace hotkern::python;
    nanobind::set_leak_warnings(false); // objects may outlive the interpreter, as they may outlive `main`
    nanobind::register_exception_translator(translate_exception);
    module.doc() = "The compiled part of hotkern. Import `hotkern` instead.";
    module.def("version", hotkern::version, "The loaded library's version.");
    bind_interpreter(module);
    bind_types(module);
    bind_memory_pool(module);
    bind_devices(module);
    bind_queues(module);
    bind_arrays(module);
    bind_tensor_maps(module);
    bind_kernels(module);
    bind_tracing(module);
    bind_algorithms(module);
    bind_programs(module);
    bind_templates(module);
    bind_batches(module);
    bind_cache(module);
    bind_sequences(module);
    bind_multi(module);
    bind_copying(module);
    bind_exchange(module);
    bind_operators(module);
    bind_search(module);
    bind_tuned(module);
    prepare_calls();
}
