#pragma once

#include "casters.hpp"

#include <hotkern/borrow.hpp>

#include <dlpack/dlpack.h>

// DLPack's devices, types and capsules as hotkern's, and back.

namespace hotkern::python {

DLDevice dlpack_device_of(const Device &device);

/// For messages: "the host", "cuda:1".
std::string name_of_place(DLDevice device);

/// Throws ArgumentError for a type that hotkern lacks.
const Type &type_from_dlpack(DLDataType type);

/// Raises BufferError for a type that DLPack lacks.
DLDataType dlpack_type_of(const Type &type);

/// The result points into `tensor`.
detail::ForeignArray foreign_array_of(const DLTensor &tensor);

/// What a capsule from `__dlpack__` describes, for as long as the capsule lives.
const DLTensor &tensor_in(nb::handle capsule, bool &read_only);

/// A capsule that owns the tensor until a consumer takes it.
nb::object capsule_of(DLManagedTensor *managed);
nb::object capsule_of(DLManagedTensorVersioned *managed);

} // namespace hotkern::python
