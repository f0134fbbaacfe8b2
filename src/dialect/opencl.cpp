// OpenCL C 1.2.

#include "dialect/dialect.hpp"
#include "dialect/preludes.hpp"
#include "dialect/scalars.hpp"
#include "dialect/types.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::dialect {

namespace {

class OpenCl final : public Dialect {
public:
    Api api() const override { return Api::opencl; }
    Language language() const override { return Language::opencl; }
    const char *name() const override { return "opencl"; }
    const char *title() const override { return "OpenCL"; }
    const char *extension() const override { return ".cl"; }
    bool is_cpp() const override { return false; }

    std::string scalar_name(Scalar scalar) const override {
        return scalar == Scalar::bf16 ? "" : scalar == Scalar::f16 ? "half" : word_for(scalar);
    }

    std::string vector_name(Scalar scalar, unsigned lanes) const override {
        return scalar == Scalar::bf16 ? "" : scalar_name(scalar) + std::to_string(lanes);
    }

    bool pads_three_lanes() const override { return true; }
    bool has_half_members() const override { return false; }
    std::string vector_alignment(std::size_t) const override { return ""; }

    std::string declare_struct(const std::string &name, const std::string &members, const Type &type) const override {
        return fmt::format("typedef struct __attribute__((aligned({1}))) {0} {{\n{2}}} {0};\n", name, type.alignment,
                           members);
    }

    std::string includes_for(std::string_view) const override { return ""; }
    const char *long_suffix() const override { return "L"; }
    std::string vector_constructor(const std::string &type) const override { return '(' + type + ')'; }

    std::string_view prelude() const override { return opencl_prelude; }
    std::vector<Define> language_flags() const override {
        return {Define("HOTKERN_OPENCL"), Define("GRUNNUR_OPENCL_API")};
    }

    const char *compiler_macro() const override { return "__OPENCL_VERSION__"; }
    std::span<const Builtin> builtins() const override { return opencl_builtins(); }
    std::string enclose_builtins(const std::string &definitions, bool) const override { return definitions; }

    std::string_view volatile_local_memory(const NameSet &mentioned) const override {
        for (const std::string &name : mentioned)
            if (name.starts_with("vload") || name.starts_with("vstore") || name.starts_with("async_work_group"))
                return "";
        return R"(#pragma clang diagnostic ignored "-Wincompatible-pointer-types-discards-qualifiers"
#pragma clang diagnostic ignored "-Wduplicate-decl-specifier"
#undef LOCAL_MEM
#undef LOCAL_MEM_DECL
#undef LOCAL_MEM_DYNAMIC
#undef LOCAL_MEM_ARG
#define LOCAL_MEM volatile __local
#define LOCAL_MEM_DECL LOCAL_MEM
#define LOCAL_MEM_DYNAMIC LOCAL_MEM
#define LOCAL_MEM_ARG(T) LOCAL_MEM T *
)";
    }

    const char *overload_head() const override {
        return "static __attribute__((overloadable, always_inline, unused)) ";
    }
    const char *double_condition() const override {
        return "defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)";
    }

    /// Clang gives it 128 bits, so products that should wrap would not.
    bool has_long_long() const override { return false; }

    /// Without it, NVIDIA's 21.0f / 7.0f is a little over 3. A CPU has only the one division.
    std::string_view rounding_option(const DeviceInfo &device) const override {
        return device.type != DeviceType::cpu && device.has_exact_division ? exact_option() : "";
    }

    bool loosens_arithmetic(const std::vector<std::string> &options) const override {
        return has_any_option(
            options, "-cl-fast-relaxed-math -cl-unsafe-math-optimizations -cl-denorms-are-zero -cl-mad-enable");
    }

    std::string sincos(Scalar, std::string_view angle, std::string_view sine, std::string_view cosine) const override {
        return fmt::format("{} = sincos({}, &{});", sine, angle, cosine);
    }

    bool constants_are_variables() const override { return false; }

    /// What OpenCL promises for CL_DEVICE_MAX_CONSTANT_ARGS. Hardly a driver has more.
    std::size_t max_constant_arrays() const override { return 8; }

    std::string declare_constants(std::span<const ConstantArray> constants) const override {
        std::string parameters;
        for (const ConstantArray &constant : constants)
            parameters += fmt::format(", __constant {} *{}", type_name(*constant.type, *this), constant.name);
        return fmt::format("#define CONSTANT_ARGS {}\n", parameters);
    }

    bool is_constant_parameter(const Parameter &parameter, std::span<const ConstantArray> constants) const override {
        const auto has_its_name = [&](const ConstantArray &constant) { return constant.name == parameter.name; };
        return parameter.is_const && std::any_of(constants.begin(), constants.end(), has_its_name);
    }

    std::string printed_scalar(Scalar scalar) const override {
        return scalar == Scalar::boolean ? "bool" : scalar_name(scalar);
    }

    bool has_host_layout(const Type &) const override { return true; }

    std::string printed_struct(const std::string &name, const std::string &members,
                               std::size_t alignment) const override {
        return fmt::format("typedef struct __attribute__((aligned({}))) {{\n{}}} {};\n", alignment, members, name);
    }

    const char *address_space(Space space) const override {
        return space == Space::global ? "global " : space == Space::shared ? "local " : "private ";
    }

    bool has_strict_aliasing() const override { return true; }
    const char *shared_qualifier() const override { return "local "; }
    std::string declare_dynamic_memory(std::string_view) const override { return ""; }
    const char *kernel_head() const override { return "kernel void "; }
    const char *function_head() const override { return "static "; }
    const char *always_inline() const override { return "__attribute__((always_inline)) "; }
    std::string_view enable_double() const override { return "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"; }

    std::string zero(const Type &type, const std::string &name) const override {
        return has_lanes(type) ? compose(name, "0") : "{0}";
    }

    std::string compose(const std::string &type, const std::string &lanes) const override {
        return vector_constructor(type) + '(' + lanes + ')';
    }

    std::string bit_cast(Scalar to, Scalar, const std::string &value) const override {
        return fmt::format("as_{}({})", scalar_name(to), value);
    }

    std::string work_item(WorkItem what, std::size_t dimension, Scalar index) const override {
        static constexpr const char *functions[] = {"global_id",   "local_id",   "group_id",
                                                    "global_size", "local_size", "num_groups"};
        static_assert(std::size(functions) == static_cast<std::size_t>(WorkItem::group_count) + 1);
        return fmt::format("({})get_{}({})", scalar_name(index), functions[static_cast<std::size_t>(what)], dimension);
    }

    std::string math(const std::string &function, Scalar) const override { return function; }

    std::string convert_half(Scalar, Scalar from) const override {
        if (from == Scalar::f16)
            return "    return vload_half(0, (private const half *)&value);\n";
        return "    ushort result;\n    vstore_half_rte(value, 0, (private half *)&result);\n    return result;\n";
    }

    const char *barrier() const override { return "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"; }

    std::string_view warp_condition() const override { return "defined(__NV_CL_C_VERSION)"; }

    /// Later versions are taken to have a fault too, until one is seen not to.
    void add_faults(const DeviceInfo &device, DriverFaults &faults) const override {
        faults.largest_group = std::max(faults.largest_group, device.max_local_size);
        faults.lacks_warps |= device.platform != "NVIDIA CUDA";
        faults.widens_sums |= device.platform == "NVIDIA CUDA";
        if (device.platform != "Portable Computing Language" || device.type != DeviceType::cpu)
            return;
        std::string_view version = device.driver;
        std::size_t major = 0;
        faults.mixes_up_branches = faults.shares_local_arrays = true;
        faults.reads_again |= !support::take_number(version, major) || major >= 7;
    }

    const char *long_modifier() const override { return "l"; }
    bool branches_around_tests() const override { return false; }
    std::string_view exact_pragma() const override { return "#pragma OPENCL FP_CONTRACT OFF\n"; }
    const char *exact_option() const override { return "-cl-fp32-correctly-rounded-divide-sqrt"; }
    const std::string &code_of(const NativeCode &native) const override { return native.opencl; }
    const std::string &preamble_of(const NativeCode &native) const override { return native.opencl_preamble; }

    std::string_view enable_atomic(Atomic op, Scalar scalar) const override {
        if (!has_64_bits(scalar))
            return "";
        return op >= Atomic::min && op <= Atomic::bit_xor
                   ? "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
                   : "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
    }

    std::string atomic_function(Atomic op, Scalar scalar) const override {
        return is_floating(scalar) ? "" : fmt::format("{}_{}", has_64_bits(scalar) ? "atom" : "atomic", word_for(op));
    }

    std::string atomic_body(Atomic, Scalar) const override { return ""; }
    std::string_view half_addition_condition(Scalar) const override { return ""; }
    const char *atomic_qualifier() const override { return "volatile "; }
};

} // namespace

const Dialect &opencl() {
    static constexpr OpenCl dialect;
    return dialect;
}

} // namespace hotkern::dialect
