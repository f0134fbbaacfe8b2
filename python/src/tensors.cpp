#include "tensors.hpp"

#include "lookups.hpp"

namespace hotkern::python {

namespace {

namespace torch {
const Import forbid_backward("hotkern._tensors", "forbid_backward"), is_grad_enabled("torch", "is_grad_enabled"),
    increment_version("torch.autograd.graph", "increment_version"),
    set_frame_hook("torch._C._dynamo.eval_frame", "set_eval_frame");
const Attribute requires_grad("requires_grad"), base("_base"), grad_fn("grad_fn");
} // namespace torch

/// Asks PyTorch about tensors: through its C++ library where hotkern/_tensors.py finds that, else through Python.
class TensorCalls {
public:
    static const TensorCalls &get() {
        static TensorCalls calls; // filled under the GIL, since importing may release that
        if (!calls.is_known_) [[unlikely]] {
            const Untraced untraced;
            calls.take(nb::cast<std::vector<std::uintptr_t>>(imported("hotkern._tensors", "compiled_functions")()));
        }
        return calls;
    }

    bool is_neg(nb::handle tensor) const { return ask(is_neg_, "is_neg", tensor); }
    bool is_conj(nb::handle tensor) const { return ask(is_conj_, "is_conj", tensor); }

    bool requires_grad(nb::handle tensor) const {
        return requires_grad_ != nullptr ? requires_grad_(*inner(tensor))
                                         : torch::requires_grad.of(tensor).ptr() == Py_True;
    }

    void increment_version(nb::handle tensor) const {
        if (ask(is_inference_, "is_inference", tensor)) // it has no version
            return;
        if (bump_version_ != nullptr)
            bump_version_(inner(tensor));
        else
            torch::increment_version(tensor);
    }

private:
    using Question = bool (*)(const void *);

    void take(const std::vector<std::uintptr_t> &found) {
        is_known_ = true;
        if (found.empty())
            return;
        offset_ = found.at(0);
        is_neg_ = reinterpret_cast<Question>(found.at(1));
        is_conj_ = reinterpret_cast<Question>(found.at(2));
        is_inference_ = reinterpret_cast<Question>(found.at(3));
        bump_version_ = reinterpret_cast<void (*)(const void *)>(found.at(4));
        requires_grad_ = reinterpret_cast<Question>(found.at(5));
    }

    /// The at::Tensor, which is one pointer to its implementation.
    const void *const *inner(nb::handle tensor) const {
        return reinterpret_cast<const void *const *>(reinterpret_cast<const char *>(tensor.ptr()) + offset_);
    }

    bool ask(Question compiled, const char *method, nb::handle tensor) const {
        return compiled != nullptr ? compiled(inner(tensor)) : tensor.attr(method)().ptr() == Py_True;
    }

    bool is_known_ = false;
    std::size_t offset_ = 0;
    Question is_neg_ = nullptr;
    Question is_conj_ = nullptr;
    Question is_inference_ = nullptr;
    Question requires_grad_ = nullptr;
    void (*bump_version_)(const void *) = nullptr;
};

/// A result of recorded operations no longer has the values that its gradient would be for. A leaf is as good as new.
void end_history(nb::handle tensor) {
    if (!TensorCalls::get().requires_grad(tensor) || torch::is_grad_enabled().ptr() != Py_True)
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
    const TensorCalls &calls = TensorCalls::get();
    return calls.is_neg(tensor) || (element.kind == TypeKind::complex && calls.is_conj(tensor));
}

nb::object resolved_tensor(nb::handle lazy) {
    return lazy.attr("detach")().attr("resolve_conj")().attr("resolve_neg")();
}

void note_changed_tensors(std::span<const Loan> loans) {
    for (const Loan &loan : loans) {
        if (!loan.is_written || loan.lender.kind != ForeignKind::torch_tensor)
            continue;
        if (loan.lazy)
            loan.lazy.attr("detach")().attr("copy_")(loan.array);
        const nb::object &tensor = loan.lazy ? loan.lazy : loan.array;
        TensorCalls::get().increment_version(tensor);
        end_history(tensor);
    }
}

} // namespace hotkern::python
