#include "tensors.hpp"

#include "lookups.hpp"

namespace hotkern::python {

namespace {

namespace torch {
const Import is_neg("hotkern._tensors", "is_neg"), is_conj("hotkern._tensors", "is_conj"),
    increment_versions("hotkern._tensors", "increment_versions"),
    forbid_backward("hotkern._tensors", "forbid_backward"), is_grad_enabled("torch", "is_grad_enabled"),
    set_frame_hook("torch._C._dynamo.eval_frame", "set_eval_frame");
const Attribute requires_grad("requires_grad"), base("_base"), grad_fn("grad_fn");
} // namespace torch

bool is_changed_tensor(const Loan &loan) {
    return loan.is_written && loan.lender.kind == ForeignKind::torch_tensor;
}

/// A result of recorded operations no longer has the values that its gradient would be for. A leaf is as good as new.
void end_history(nb::handle tensor) {
    if (torch::requires_grad.of(tensor).ptr() != Py_True || torch::is_grad_enabled().ptr() != Py_True)
        return;
    const nb::object base = torch::base.of(tensor);
    const nb::handle whole = base.is_none() ? tensor : nb::handle(base);
    if (torch::grad_fn.of(whole).is_none())
        return;
    const Untraced untraced;
    torch::forbid_backward(whole);
}

} // namespace

Untraced::Untraced() {
    static PyObject *const dynamo = PyUnicode_InternFromString("torch._dynamo.eval_frame");
    if (PyDict_GetItem(PyImport_GetModuleDict(), dynamo) != nullptr)
        hook_ = torch::set_frame_hook(nb::none());
}

Untraced::~Untraced() {
    if (!hook_ || hook_.is_none())
        return;
    const nb::error_scope pending;
    if (!nb::steal(PyObject_CallFunctionObjArgs(torch::set_frame_hook.get().ptr(), hook_.ptr(), nullptr)))
        PyErr_WriteUnraisable(nullptr);
}

bool is_lazy_tensor(nb::handle tensor, const Type &element) {
    return torch::is_neg(tensor).ptr() == Py_True ||
           (element.kind == TypeKind::complex && torch::is_conj(tensor).ptr() == Py_True);
}

nb::object resolved_tensor(nb::handle lazy) {
    return lazy.attr("detach")().attr("resolve_conj")().attr("resolve_neg")();
}

void note_changed_tensors(std::span<const Loan> loans) {
    const Py_ssize_t count = std::count_if(loans.begin(), loans.end(), is_changed_tensor);
    if (count == 0)
        return;
    const nb::object changed = nb::steal(PyTuple_New(count));
    if (!changed)
        throw nb::python_error();
    Py_ssize_t place = 0;
    for (const Loan &loan : loans) {
        if (!is_changed_tensor(loan))
            continue;
        if (loan.lazy)
            loan.lazy.attr("detach")().attr("copy_")(loan.array);
        const nb::object &tensor = loan.lazy ? loan.lazy : loan.array;
        PyTuple_SetItem(changed.ptr(), place++, tensor.inc_ref().ptr());
        end_history(tensor);
    }
    torch::increment_versions(changed);
}

} // namespace hotkern::python
