#include "dlpack_types.hpp"

#include <charconv>
#include <string>
#include <utility>

namespace hotkern::python {

namespace {

struct ScalarCode {
    Scalar scalar;
    DLDataTypeCode code;
    unsigned bits;
};

constexpr ScalarCode scalar_codes[] = {
    {Scalar::f32, kDLFloat, 32},   {Scalar::bf16, kDLBfloat, 16}, {Scalar::f16, kDLFloat, 16},
    {Scalar::f64, kDLFloat, 64},   {Scalar::i32, kDLInt, 32},     {Scalar::i64, kDLInt, 64},
    {Scalar::boolean, kDLBool, 8}, {Scalar::u8, kDLUInt, 8},      {Scalar::i8, kDLInt, 8},
    {Scalar::i16, kDLInt, 16},     {Scalar::u16, kDLUInt, 16},    {Scalar::u32, kDLUInt, 32},
    {Scalar::u64, kDLUInt, 64}};

/// The formats that fill one byte.
struct MinifloatCode {
    const char *name;
    DLDataTypeCode code;
    unsigned bits = 8;
};

constexpr MinifloatCode minifloat_codes[] = {{"float8_e3m4", kDLFloat8_e3m4},
                                             {"float8_e4m3", kDLFloat8_e4m3},
                                             {"float8_e4m3b11fnuz", kDLFloat8_e4m3b11fnuz},
                                             {"float8_e4m3fn", kDLFloat8_e4m3fn},
                                             {"float8_e4m3fnuz", kDLFloat8_e4m3fnuz},
                                             {"float8_e5m2", kDLFloat8_e5m2},
                                             {"float8_e5m2fnuz", kDLFloat8_e5m2fnuz},
                                             {"float8_e8m0fnu", kDLFloat8_e8m0fnu},
                                             {"float4_e2m1fn_x2", kDLFloat4_e2m1fn, 4}};

DLDataType data_type(DLDataTypeCode code, unsigned bits, unsigned lanes) {
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(bits), static_cast<std::uint16_t>(lanes)};
}

bool operator==(DLDataType a, DLDataType b) {
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

const Type &look_up_dlpack_type(DLDataType type) {
    for (const auto &[scalar, code, bits] : scalar_codes)
        if (type.code == code && type.bits == bits && (type.lanes == 1 || detail::is_lane_count(type.lanes)) &&
            type.lanes != 3)
            return type_of(scalar, type.lanes);
    if (type == data_type(kDLComplex, 64, 1) || type == data_type(kDLComplex, 128, 1))
        return complex_type_of(type.bits == 64 ? Scalar::f32 : Scalar::f64);
    for (const auto &[name, code, bits] : minifloat_codes)
        if (type == data_type(code, bits, 8 / bits))
            return type_from(imported("hotkern._types", "dtype_named")(name));
    throw ArgumentError("hotkern has no type for DLPack's code " + std::to_string(type.code) + " with " +
                        std::to_string(type.lanes) + " x " + std::to_string(type.bits) + " bits");
}

std::vector<std::pair<DLDataType, const Type *>> dlpack_types_met; ///< Guarded by the GIL

template <class Managed>
constexpr const char *capsule_name = std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

/// Null if the capsule is of the other kind, or a consumer has taken the tensor.
template <class Managed>
Managed *managed_in(PyObject *capsule) {
    const bool is_fresh = PyCapsule_IsValid(capsule, capsule_name<Managed>) != 0;
    return is_fresh ? static_cast<Managed *>(PyCapsule_GetPointer(capsule, capsule_name<Managed>)) : nullptr;
}

template <class Managed>
nb::object owning_capsule(Managed *managed) {
    PyObject *const made = PyCapsule_New(managed, capsule_name<Managed>, [](PyObject *capsule) {
        if (Managed *const left = managed_in<Managed>(capsule); left != nullptr && left->deleter != nullptr)
            left->deleter(left);
    });
    if (made == nullptr)
        throw nb::python_error();
    return nb::steal(made);
}

} // namespace

DLDevice dlpack_device_of(const Device &device) {
    const DeviceInfo &info = device.info();
    if (info.api == Api::cuda)
        return {kDLCUDA, device.native().as<int>()};
    int number = 0;
    std::from_chars(info.id.data() + info.id.find(':') + 1, info.id.data() + info.id.size(), number);
    return {kDLOpenCL, number};
}

std::string name_of_place(DLDevice device) {
    const std::string number = std::to_string(device.device_id);
    switch (device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
        return "the host";
    case kDLCUDA:
    case kDLCUDAManaged:
        return "cuda:" + number;
    case kDLOpenCL:
        return "an OpenCL device";
    default:
        return "device " + number + " of DLPack's kind " + std::to_string(device.device_type);
    }
}

const Type &type_from_dlpack(DLDataType type) {
    for (const auto &[met, found] : dlpack_types_met)
        if (met == type)
            return *found;
    const Type &found = look_up_dlpack_type(type);
    dlpack_types_met.emplace_back(type, &found);
    return found;
}

DLDataType dlpack_type_of(const Type &type) {
    if (type.kind == TypeKind::complex)
        return data_type(kDLComplex, 8 * type.size, 1);
    for (const auto &[scalar, code, bits] : scalar_codes)
        if (type.scalar == scalar && type.kind != TypeKind::structure && type.lanes != 3)
            return data_type(code, bits, type.lanes);
    for (const auto &[name, code, bits] : minifloat_codes)
        if (type.size == 1 && type.member_count == 1 && std::string_view(type.members[0].name) == name)
            return data_type(code, bits, 8 / bits);
    throw nb::buffer_error(("DLPack cannot describe " + to_string(type) + ". Lend `array.view(numpy.uint8)`").c_str());
}

detail::ForeignArray foreign_array_of(const DLTensor &tensor) {
    const auto rank = static_cast<std::size_t>(tensor.ndim);
    return {.memory = tensor.data,
            .offset = tensor.byte_offset,
            .type = &type_from_dlpack(tensor.dtype),
            .shape = {tensor.shape, rank},
            .strides = {tensor.strides, tensor.strides != nullptr ? rank : 0},
            .is_address = tensor.device.device_type != kDLOpenCL};
}

const DLTensor &tensor_in(nb::handle capsule, bool &read_only) {
    if (const auto *const plain = managed_in<DLManagedTensor>(capsule.ptr())) {
        read_only = false;
        return plain->dl_tensor;
    }
    const auto *const versioned = managed_in<DLManagedTensorVersioned>(capsule.ptr());
    if (versioned == nullptr || versioned->version.major != DLPACK_MAJOR_VERSION)
        throw ArgumentError("the array's library gave no unused capsule of DLPack 0 or 1");
    // What a kernel writes to a copy would be lost.
    read_only = (versioned->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
    return versioned->dl_tensor;
}

nb::object capsule_of(DLManagedTensor *managed) {
    return owning_capsule(managed);
}

nb::object capsule_of(DLManagedTensorVersioned *managed) {
    return owning_capsule(managed);
}

} // namespace hotkern::python
