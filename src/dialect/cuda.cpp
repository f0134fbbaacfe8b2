// CUDA C++.

#include "dialect/dialect.hpp"
#include "dialect/preludes.hpp"
#include "dialect/scalars.hpp"
#include "dialect/types.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <cstdint>

namespace hotkern::dialect {

namespace {

/// The type of the empty last parameter that marks a kernel which reads the constant arrays.
constexpr std::string_view constants_marker = "hotkern_constants";

const char *atomic_suffix(Atomic op) {
    static constexpr const char *suffixes[] = {"Add", "Sub", "Min", "Max", "And", "Or", "Xor", "Exch", "CAS"};
    static_assert(std::size(suffixes) == static_cast<std::size_t>(Atomic::compare_exchange) + 1);
    return suffixes[static_cast<std::size_t>(op)];
}

class Cuda final : public Dialect {
public:
    Api api() const override { return Api::cuda; }
    Language language() const override { return Language::cuda; }
    const char *name() const override { return "cuda"; }
    const char *title() const override { return "CUDA"; }
    const char *extension() const override { return ".cu"; }
    bool is_cpp() const override { return true; }

    std::string scalar_name(Scalar scalar) const override {
        static constexpr const char *names[] = {
            "void",           "bool",          "signed char",  "unsigned char", "short",
            "unsigned short", "int",           "unsigned int", "long long",     "unsigned long long",
            "__half",         "__nv_bfloat16", "float",        "double"};
        static_assert(std::size(names) == static_cast<std::size_t>(Scalar::f64) + 1);
        return names[static_cast<std::size_t>(scalar)];
    }

    std::string vector_name(Scalar scalar, unsigned lanes) const override {
        if (is_half(scalar))
            return lanes == 2 ? scalar_name(scalar) + "2" : "";
        if (lanes > 4 || scalar == Scalar::boolean)
            return "";
        return vector_word(scalar, lanes);
    }

    bool pads_three_lanes() const override { return false; }
    bool has_half_members() const override { return true; }
    std::string vector_alignment(std::size_t bytes) const override { return fmt::format("__align__({}) ", bytes); }

    std::string declare_struct(const std::string &name, const std::string &members, const Type &type) const override {
        return fmt::format("{}struct __align__({}) {} {{\n{}}};\n", includes_for(members), device_alignment(type), name,
                           members);
    }

    std::string includes_for(std::string_view text) const override {
        return fmt::format("{}{}", support::contains(text, "__half") ? "#include <cuda_fp16.h>\n" : "",
                           support::contains(text, "__nv_bfloat16") ? "#include <cuda_bf16.h>\n" : "");
    }

    const char *long_suffix() const override { return "LL"; }
    std::string vector_constructor(const std::string &type) const override { return "make_" + type; }

    std::string_view prelude() const override { return cuda_prelude; }
    std::vector<Define> language_flags() const override { return {Define("HOTKERN_CUDA"), Define("GRUNNUR_CUDA_API")}; }

    const char *compiler_macro() const override { return "__CUDACC__"; }
    std::span<const Builtin> builtins() const override { return cuda_builtins(); }

    /// The warnings are of comparing an unsigned number with zero, and of the vectors that CUDA 13 deprecates. The
    /// last is of a macro's redefinition: CCCL spells the limits in its own way.
    std::string enclose_builtins(const std::string &definitions, bool has_includes) const override {
        return "#pragma nv_diagnostic push\n#pragma nv_diag_suppress 186, 1215, 1444\n" + definitions +
               "#pragma nv_diagnostic pop\n" + (has_includes ? "#pragma nv_diag_suppress 47\n" : "");
    }

    std::string_view volatile_local_memory(const NameSet &) const override { return ""; }
    const char *overload_head() const override { return "HK_FUNCTION "; }
    const char *double_condition() const override { return "1"; }
    bool has_long_long() const override { return true; }
    std::string_view rounding_option(const DeviceInfo &) const override { return ""; }

    bool loosens_arithmetic(const std::vector<std::string> &options) const override {
        return has_any_option(options, "-use_fast_math -ftz=true -prec-div=false -prec-sqrt=false -fmad=true");
    }

    std::string sincos(Scalar real, std::string_view angle, std::string_view sine,
                       std::string_view cosine) const override {
        return fmt::format("{}({}, &{}, &{});", math("sincos", real), angle, sine, cosine);
    }

    bool constants_are_variables() const override { return true; }
    std::size_t max_constant_arrays() const override { return SIZE_MAX; }

    std::string declare_constants(std::span<const ConstantArray> constants) const override {
        std::string variables;
        for (const ConstantArray &constant : constants)
            variables += fmt::format("__constant__ {} {}[{}];\n", type_name(*constant.type, *this), constant.name,
                                     constant.size);
        return fmt::format("{0}{1}struct {2} {{ char hk_unused; }};\n#define CONSTANT_ARGS , {2}\n",
                           includes_for(variables), variables, constants_marker);
    }

    bool is_constant_parameter(const Parameter &parameter, std::span<const ConstantArray>) const override {
        return parameter.type_name == constants_marker;
    }

    std::string printed_scalar(Scalar scalar) const override {
        return scalar == Scalar::u32 ? "unsigned" : scalar_name(scalar);
    }

    bool has_host_layout(const Type &vector) const override {
        return vector.size <= 16 && (vector.lanes == 2 || vector.lanes == 4);
    }

    std::string printed_struct(const std::string &name, const std::string &members,
                               std::size_t alignment) const override {
        return fmt::format("struct alignas({}) {} {{\n{}}};\n", alignment, name, members);
    }

    const char *address_space(Space) const override { return ""; }
    bool has_strict_aliasing() const override { return false; }
    const char *shared_qualifier() const override { return "__shared__ "; }

    std::string declare_dynamic_memory(std::string_view name) const override {
        return fmt::format("extern __shared__ uint4 {}[]", name);
    }

    const char *kernel_head() const override { return "extern \"C\" __global__ void "; }
    const char *function_head() const override { return "static __device__ "; }
    const char *always_inline() const override { return ""; }
    std::string_view enable_double() const override { return ""; }
    std::string zero(const Type &, const std::string &) const override { return "{}"; }

    std::string compose(const std::string &type, const std::string &lanes) const override {
        return type + '{' + lanes + '}';
    }

    std::string bit_cast(Scalar to, Scalar from, const std::string &value) const override {
        if (to == Scalar::f32)
            return fmt::format("__{}_as_float({})", word_for(from), value);
        if (to == Scalar::f64)
            return fmt::format("__longlong_as_double((long long)({}))", value);
        if (from == Scalar::f32)
            return fmt::format("__float_as_{}({})", word_for(to), value);
        return fmt::format("({})__double_as_longlong({})", printed_scalar(to), value);
    }

    std::string work_item(WorkItem what, std::size_t dimension, Scalar index) const override {
        const std::string cast = '(' + printed_scalar(index) + ')';
        const auto built_in = [&](const char *variable) { return fmt::format("{}.{}", variable, "xyz"[dimension]); };
        // A wide index is cast before it is multiplied.
        const auto computed = [&](const std::string &formula) {
            return has_64_bits(index) ? '(' + cast + formula + ')' : cast + '(' + formula + ')';
        };
        switch (what) {
        case WorkItem::global_id:
            return computed(built_in("blockIdx") + " * " + built_in("blockDim") + " + " + built_in("threadIdx"));
        case WorkItem::global_size:
            return computed(built_in("gridDim") + " * " + built_in("blockDim"));
        case WorkItem::local_id:
            return cast + built_in("threadIdx");
        case WorkItem::group_id:
            return cast + built_in("blockIdx");
        case WorkItem::local_size:
            return cast + built_in("blockDim");
        default:
            break;
        }
        return cast + built_in("gridDim");
    }

    std::string math(const std::string &function, Scalar operands) const override {
        const bool is_wide = has_64_bits(operands);
        if (function == "mul_hi")
            return fmt::format("__{}mul{}hi", is_unsigned(operands) ? "u" : "", is_wide ? "64" : "");
        if (!is_floating(operands))
            return (function == "clz" ? "__clz" : "__popc") + std::string(is_wide ? "ll" : "");
        return is_wide || function.starts_with("is") || function == "signbit" ? function : function + 'f';
    }

    std::string convert_half(Scalar to, Scalar from) const override {
        const char *const instruction = from == Scalar::f16 ? R"("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value))"
                                        : from == Scalar::f32
                                            ? R"("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(value))"
                                            : R"("cvt.rn.f16.f64 %0, %1;" : "=h"(result) : "d"(value))";
        return fmt::format("    {} result;\n    asm({});\n    return result;\n", printed_scalar(storage_of(to)),
                           instruction);
    }

    const char *barrier() const override { return "__syncthreads();"; }
    std::string_view warp_condition() const override { return ""; }
    void add_faults(const DeviceInfo &, DriverFaults &) const override {}
    const char *long_modifier() const override { return "ll"; }

    /// NVRTC does so if the test reads a lane or a member, which costs a tight loop 5%.
    bool branches_around_tests() const override { return true; }

    std::string_view exact_pragma() const override { return ""; }
    const char *exact_option() const override { return "--fmad=false"; }
    const std::string &code_of(const NativeCode &native) const override { return native.cuda; }
    const std::string &preamble_of(const NativeCode &native) const override { return native.cuda_preamble; }

    std::string_view enable_atomic(Atomic, Scalar) const override { return ""; }

    std::string atomic_function(Atomic op, Scalar scalar) const override {
        const bool is_built_in = is_floating(scalar) ? op == Atomic::add
                                                     : !has_64_bits(scalar) || op == Atomic::min || op == Atomic::max ||
                                                           (is_unsigned(scalar) && op != Atomic::subtract);
        return is_built_in ? fmt::format("atomic{}", atomic_suffix(op)) : "";
    }

    std::string atomic_body(Atomic op, Scalar scalar) const override {
        const bool subtracts = op == Atomic::subtract;
        if (is_floating(scalar))
            return subtracts ? "    return atomicAdd(place, -value);\n" : "";
        return fmt::format("    return atomic{}((unsigned long long *)place, {}{}value);\n",
                           atomic_suffix(subtracts ? Atomic::add : op),
                           op == Atomic::compare_exchange ? "expected, " : "", subtracts ? "0ULL - " : "");
    }

    std::string_view half_addition_condition(Scalar half) const override {
        return half == Scalar::f16 ? "__CUDA_ARCH__ >= 700" : "__CUDA_ARCH__ >= 900";
    }

    const char *atomic_qualifier() const override { return ""; }
};

} // namespace

const Dialect &cuda() {
    static constexpr Cuda dialect;
    return dialect;
}

} // namespace hotkern::dialect
