// Turning recipes into one language's functions.

#include "dialect/recipes.hpp"

#include "dialect/helpers.hpp"
#include "dialect/scalars.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>

namespace hotkern::dialect {

namespace {

constexpr Recipe memory_table[] = {
    // OpenCL C 1.2 has no fence for the device, and NVIDIA's mem_fence is for the group alone.
    {"fence", Recipe::never, "void", "", R"(#if defined(__x86_64__) || defined(__aarch64__) || defined(__AMDGCN__)
    __sync_synchronize();
#elif __OPENCL_C_VERSION__ == 200 || (defined(__opencl_c_atomic_scope_device) && defined(__opencl_c_atomic_order_seq_cst))
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
#else
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
)",
     "    asm volatile(\"membar.gl;\" ::: \"memory\");\n"},
    {"group_fence", Recipe::never, "void", "", "    $fence();\n",
     "    asm volatile(\"membar.cta;\" ::: \"memory\");\n"},

    {"two_bfloats", Recipe::never, "$uint", "float low, float high", R"(#if __CUDA_ARCH__ >= 800
    $uint word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
#else
    return ($uint)$to_bfloat(high) << 16 | $to_bfloat(low);
#endif
)"},
};

const Recipe *find_recipe(std::string_view name) {
    for (const std::span<const Recipe> table : {memory_recipes(), group_recipes(), random_recipes()})
        for (const Recipe &recipe : table)
            if (recipe.name == name)
                return &recipe;
    return nullptr;
}

/// As Helpers::constant takes it.
std::uint64_t identity_of(Combine op, Scalar type) {
    if (is_floating(type)) {
        const double infinity = std::numeric_limits<double>::infinity();
        return std::bit_cast<std::uint64_t>(op == Combine::min        ? infinity
                                            : op == Combine::max      ? -infinity
                                            : op == Combine::multiply ? 1.0
                                                                      : 0.0);
    }
    const std::uint64_t most = UINT64_MAX >> ((has_64_bits(type) ? 0 : 32) + (is_unsigned(type) ? 0 : 1));
    switch (op) {
    case Combine::min:
        return most;
    case Combine::max:
        return is_unsigned(type) ? 0 : ~most;
    case Combine::bit_and:
        return is_unsigned(type) ? most : UINT64_MAX;
    default:
        return op == Combine::multiply;
    }
}

/// The term of a power series in `square`: that of atanh(x) / x, sin(x) / x or cos(x).
double coefficient(std::string_view series, int term) {
    if (series == "atanh_series")
        return 1.0 / (2 * term + 1);
    double factorial = 1;
    for (int factor = 2; factor <= 2 * term + (series == "sine_series"); ++factor)
        factorial *= factor;
    return (term % 2 == 0 ? 1 : -1) / factorial;
}

} // namespace

std::span<const Recipe> memory_recipes() {
    return memory_table;
}

bool Helpers::has_recipe(std::string_view name) {
    return find_recipe(name) != nullptr;
}

std::string Helpers::recipe(std::string_view name, Scalar type, Combine op) {
    const Recipe *const found = find_recipe(name);
    if (found == nullptr)
        throw std::logic_error(fmt::format("there is no recipe {}", name));
    std::string function = fmt::format("hk_{}", name);
    if (found->varies == Recipe::by_type_and_operation)
        (function += '_') += word_for(op);
    if (found->varies != Recipe::never)
        (function += '_') += word_for(type);
    if (!needs(function))
        return function;

    // What a body calls is defined while it is filled in, and so stands before it.
    const auto filled = [&](std::string_view text) { return fill_in(text, type, op); };
    const std::string_view condition = dialect_.warp_condition();
    const bool has_two_paths = !found->warp_body.empty() && !condition.empty();
    std::string body = filled(found->warp_body.empty() ? found->body : found->warp_body);
    if (has_two_paths && !found->body.empty())
        body = fmt::format("#if {}\n{}#else\n{}#endif\n", condition, body, filled(found->body));
    const std::string parameters = found->parameters.empty() ? "void" : filled(found->parameters);
    const bool is_conditional = has_two_paths && found->body.empty();
    const std::string result = filled(found->result);
    definitions_ += is_conditional ? fmt::format("#if {}\n", condition) : "";
    define(result, fmt::format("{}({})", function, parameters), body);
    definitions_ += is_conditional ? "#endif\n" : "";
    return function;
}

std::string Helpers::fill_in(std::string_view text, Scalar type, Combine op) {
    std::string result;
    for (std::size_t at = 0; at != text.size();) {
        if (text[at] != '$') {
            result += text[at++];
            continue;
        }
        const std::size_t start = ++at;
        while (at != text.size() && support::is_identifier_character(text[at]))
            ++at;
        const std::string_view name = text.substr(start, at - start);
        result += has_recipe(name) ? recipe(name, type, op) : word(name, type, op);
    }
    return result;
}

std::string Helpers::word(std::string_view name, Scalar type, Combine op) {
    const bool is_wide = has_64_bits(type);
    const Scalar bits = is_wide ? Scalar::u64 : Scalar::u32;
    const auto real = [&](double number) { return constant(type, std::bit_cast<std::uint64_t>(number)); };
    const auto item = [&](WorkItem what, std::size_t dimension) {
        return dialect_.work_item(what, dimension, Scalar::i32);
    };
    if (name == "T" || name == "T2")
        return scalar(type) + std::string(name.substr(1));
    if (name == "U" || name == "S")
        return scalar(name == "U" ? bits : is_wide ? Scalar::i64 : Scalar::i32);
    if (name == "uint" || name == "ulong" || name == "long")
        return scalar(name == "uint" ? Scalar::u32 : name == "ulong" ? Scalar::u64 : Scalar::i64);
    if (name.starts_with("make_"))
        return dialect_.vector_constructor(name == "make_T2" ? word("T2", type, op) : std::string(name.substr(5)));
    if (name == "scratch")
        return scratch_pointer() + "scratch";
    if (name == "barrier")
        return dialect_.barrier();
    if (name == "local_index_formula")
        return fmt::format("({} * {} + {}) * {} + {}", item(WorkItem::local_id, 2), item(WorkItem::local_size, 1),
                           item(WorkItem::local_id, 1), item(WorkItem::local_size, 0), item(WorkItem::local_id, 0));
    if (name == "local_count_formula")
        return fmt::format("{} * {} * {}", item(WorkItem::local_size, 0), item(WorkItem::local_size, 1),
                           item(WorkItem::local_size, 2));
    if (name == "bits_of_value")
        return is_floating(type) ? bit_cast(bits, type, "value") : '(' + scalar(bits) + ")value";
    if (name == "value_of_bits")
        return is_floating(type) ? bit_cast(type, bits, '(' + scalar(bits) + ")bits") : '(' + scalar(type) + ")bits";
    if (name == "identity")
        return constant(type, identity_of(op, type));
    if (name == "operation" && (op == Combine::min || op == Combine::max))
        return is_floating(type) ? dialect_.math(fmt::format("f{}", word_for(op)), type) + "(left, right)"
                                 : fmt::format("right {} left ? right : left", op == Combine::min ? '<' : '>');
    if (name == "operation")
        return fmt::format("left {} right", "+*  &|^"[static_cast<std::size_t>(op)]);
    if (name == "to_bfloat")
        return half_conversion(Scalar::bf16, Scalar::f32);
    if (name == "widen" || name == "narrow")
        return name == "widen" ? half_conversion(Scalar::f32, type) : half_conversion(type, Scalar::f32);
    if (name == "fma")
        return dialect_.math("fma", type);
    if (name == "digits")
        return is_wide ? "53" : "24";
    if (name == "two_log_two")
        return real(2 * std::numbers::ln2);
    if (name == "angle_unit")
        return real(std::ldexp(std::numbers::pi, is_wide ? -65 : -33));
    if (!name.ends_with("_series"))
        throw std::logic_error(fmt::format("a recipe has the unknown word {}", name));
    // The terms that are left out are below half a unit in the last place.
    int term = name == "atanh_series" ? (is_wide ? 10 : 4) : (is_wide ? 8 : 5);
    std::string sum = real(coefficient(name, term));
    while (term-- != 0)
        sum = fmt::format("{}({}, square, {})", word("fma", type, op), sum, real(coefficient(name, term)));
    return sum;
}

std::string Helpers::scratch_pointer() {
    return dialect_.atomic_qualifier() + pointer(Space::shared, scalar(Scalar::u64));
}

std::string Helpers::declare_scratch(std::string_view name, const DriverFaults &faults) {
    const std::string_view condition = dialect_.warp_condition();
    if (!condition.empty() && needs("hk_scratch_size"))
        definitions_ += fmt::format("#if {}\n#define hk_scratch_size 32\n#else\n#define hk_scratch_size {}\n#endif\n\n",
                                    condition, faults.largest_group);
    return fmt::format("{}{}{} {}[{}]", dialect_.shared_qualifier(), dialect_.atomic_qualifier(), scalar(Scalar::u64),
                       name, condition.empty() ? "32" : "hk_scratch_size");
}

std::string Helpers::sub_group_number(WorkItem what) {
    if (what == WorkItem::sub_group_count)
        return fmt::format("(({}() + 31) >> 5)", recipe("local_count"));
    return fmt::format("({}() {})", recipe("local_index"), what == WorkItem::sub_group_id ? ">> 5" : "& 31");
}

} // namespace hotkern::dialect
