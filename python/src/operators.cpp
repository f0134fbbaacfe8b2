// The compiled part of hotkern/_operators.py.

#include "bindings.hpp"
#include "callable_class.hpp"

#include <span>

namespace hotkern::python {

/// What PyTorch's dispatcher calls: it works out the sizes and launches, with no Python frame of its own.
struct OperatorLaunch {
    nb::object kernel;
    nb::object sizes;                              ///< A dict, or a function that gives one
    std::optional<std::vector<std::size_t>> taken; ///< The arguments that the function takes, if not all
};

} // namespace hotkern::python

HOTKERN_CALLABLE_CLASS(hotkern::python::OperatorLaunch, "OperatorLaunch");

namespace hotkern::python {

namespace {

constexpr std::size_t max_operator_arguments = 256;

nb::object checked_result(PyObject *result) {
    if (result == nullptr)
        throw nb::python_error();
    return nb::steal(result);
}

nb::object sizes_for(const OperatorLaunch &self, const Call &call) {
    if (PyDict_Check(self.sizes.ptr()))
        return self.sizes;
    PyObject *taken[max_operator_arguments];
    for (std::size_t index = 0; self.taken && index < self.taken->size(); ++index)
        taken[index] = call.arguments[(*self.taken)[index]];
    nb::object sizes = checked_result(PyObject_Vectorcall(self.sizes.ptr(), self.taken ? taken : call.arguments,
                                                          self.taken ? self.taken->size() : call.count, nullptr));
    if (!PyDict_Check(sizes.ptr()))
        throw ArgumentError("an operator's function for sizes must return a dict, such as {\"at_least\": n}, not a " +
                            type_name_of(sizes));
    return sizes;
}

nb::object launch_operator(const OperatorLaunch &self, const Call &call) {
    const bool lacks_taken =
        self.taken && (self.taken->size() > max_operator_arguments ||
                       std::ranges::any_of(*self.taken, [&](auto at) { return at >= call.count; }));
    if (lacks_taken || call.keywords != nullptr)
        throw nb::type_error("an operator's launch takes one positional argument for each of the kernel's parameters");
    const nb::object sizes = sizes_for(self, call);
    const Py_ssize_t given = PyDict_Size(sizes.ptr());
    if (call.count + static_cast<std::size_t>(given) > max_operator_arguments)
        throw ArgumentError("an operator has at most " + std::to_string(max_operator_arguments) + " arguments");

    PyObject *values[max_operator_arguments];
    std::size_t count = std::copy_n(call.arguments, call.count, values) - values;
    // CUDA's dynamic shared memory is no parameter, and follows them all.
    static PyObject *const local_name = PyUnicode_InternFromString("local_memory");
    PyObject *const local = PyDict_GetItem(sizes.ptr(), local_name);
    if (local != nullptr)
        values[count++] = local;
    const nb::object names = checked_result(PyTuple_New(given - (local != nullptr ? 1 : 0)));
    Py_ssize_t named = 0;
    for (const auto &[name, value] : nb::borrow<nb::dict>(sizes)) {
        if (!PyUnicode_Check(name.ptr()))
            throw ArgumentError("the keys of an operator's sizes are a launch's keywords, not a " + type_name_of(name));
        if (local != nullptr && PyUnicode_Compare(name.ptr(), local_name) == 0)
            continue;
        values[count + static_cast<std::size_t>(named)] = value.ptr();
        PyTuple_SetItem(names.ptr(), named++, name.inc_ref().ptr());
    }
    checked_result(PyObject_Vectorcall(self.kernel.ptr(), values, count, named != 0 ? names.ptr() : nullptr));
    return nb::none();
}

} // namespace

void bind_operators(nb::module_ &module) {
    callable_class<OperatorLaunch, launch_operator>(module, "hotkern._core.OperatorLaunch",
                                                    "Launches a kernel on an operator's arguments.");
    module.def(
        "operator_launch",
        [](const Anything &kernel, const Anything &sizes, std::optional<std::vector<std::size_t>> taken) {
            return OperatorLaunch{kernel, sizes, std::move(taken)};
        },
        "kernel"_a, "sizes"_a, "taken"_a.none(),
        "`sizes` is a dict, or a function of the arguments at the positions `taken`, or of all.");
    module.def(
        "show_as_call",
        [](const Anything &type, const Anything &function) {
            // Setting the attribute would make every call go through the function.
            const nb::object members = checked_result(PyObject_GenericGetDict(type.ptr(), nullptr));
            members["__call__"] = function;
            PyType_Modified(reinterpret_cast<PyTypeObject *>(type.ptr()));
        },
        "cls"_a, "function"_a,
        "Makes `function` a class's `__call__` for those who look it up, as torch.compile does, but not for calls.");
}

} // namespace hotkern::python
