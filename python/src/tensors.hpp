#pragma once

#include "loans.hpp"

// What PyTorch's tensors need beyond DLPack, which knows nothing of lazy views or of autograd.

namespace hotkern::python {

/// Whether the tensor stands for the negatives or the conjugates of what its memory holds.
bool is_lazy_tensor(nb::handle tensor, const Type &element);

/// A copy whose memory holds the values.
nb::object resolved_tensor(nb::handle lazy);

/// Within a function that torch.compile has compiled, each new Python frame is traced too. This stops that for a scope,
/// since hotkern's own code, and the functions that it translates, must run as they are written.
class Untraced {
public:
    Untraced();
    Untraced(const Untraced &) = delete;
    ~Untraced();

private:
    nb::object hook_;
};

/// Tells autograd which tensors a launch may have written, and writes copies back to their lazy tensors.
void note_changed_tensors(std::span<const Loan> loans);

} // namespace hotkern::python
