#include "dialect/shared_builtins.hpp"

#include "dialect/helpers.hpp"
#include "dialect/recipes.hpp"
#include "dialect/scalars.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <utility>
#include <vector>

namespace hotkern::dialect {

namespace {

/// A function, whose texts are a recipe's. In its name, `@` stands for each operation that fits the type.
struct SharedBuiltin {
    enum Overloads : unsigned char { none, by_type, by_space };

    std::string_view name;
    Scalar type; ///< What `$T` is, unless there is one overload for each type
    Overloads overloads;
    std::string_view result;
    std::string_view parameters;
    std::string_view value;
};

constexpr std::string_view one_value = "$T value, $scratch";
constexpr std::string_view two_values = "$T value, $uint other, $scratch";
constexpr std::string_view draw = "$ulong seed, $ulong index, $ulong stream";
constexpr std::string_view half_source = "SPACE const volatile void *place, $long index";
constexpr std::string_view half_target = "SPACE volatile void *place, $long index, float value";

using enum SharedBuiltin::Overloads;
constexpr Scalar any_type = Scalar::none;

// clang-format off
constexpr SharedBuiltin shared_table[] = {
    {"get_max_sub_group_size", any_type, none, "$uint", "void", "32"},
    {"get_sub_group_size", any_type, none, "$uint", "void", "($local_index() | 31) < $local_count() ? 32 : $local_count() & 31"},
    {"get_sub_group_id", any_type, none, "$uint", "void", "$local_index() >> 5"},
    {"get_sub_group_local_id", any_type, none, "$uint", "void", "$local_index() & 31"},
    {"get_num_sub_groups", any_type, none, "$uint", "void", "($local_count() + 31) >> 5"},
    {"sub_group_barrier", any_type, none, "void", "int other, $scratch", "$sub_group_barrier()"},
    {"sub_group_ballot", any_type, none, "$uint", "bool test, $scratch", "$ballot(test, scratch)"},
    {"sub_group_any", any_type, none, "int", "bool test, $scratch", "$ballot(test, scratch) != 0"},
    {"sub_group_all", any_type, none, "int", "bool test, $scratch", "$ballot(!test, scratch) == 0"},
    {"work_group_any", any_type, none, "int", "bool test, $scratch", "$group_any(test, scratch)"},
    {"work_group_all", any_type, none, "int", "bool test, $scratch", "!$group_any(!test, scratch)"},
    {"sub_group_broadcast", any_type, by_type, "$T", two_values, "$shuffle(value, other & 31, true, scratch)"},
    {"sub_group_shuffle", any_type, by_type, "$T", two_values, "$shuffle(value, other & 31, true, scratch)"},
    {"sub_group_shuffle_up", any_type, by_type, "$T", two_values, "$shuffle(value, ($local_index() & 31) - other, true, scratch)"},
    {"sub_group_shuffle_down", any_type, by_type, "$T", two_values, "$shuffle(value, ($local_index() & 31) + other, true, scratch)"},
    {"sub_group_shuffle_xor", any_type, by_type, "$T", two_values, "$shuffle(value, ($local_index() & 31) ^ other, true, scratch)"},
    {"sub_group_reduce_@", any_type, by_type, "$T", one_value, "$sub_group_reduce(value, true, scratch)"},
    {"sub_group_scan_inclusive_@", any_type, by_type, "$T", one_value, "$sub_group_inclusive_scan(value, true, scratch)"},
    {"sub_group_scan_exclusive_@", any_type, by_type, "$T", one_value, "$sub_group_exclusive_scan(value, true, scratch)"},
    {"work_group_reduce_@", any_type, by_type, "$T", one_value, "$group_reduce(value, true, scratch)"},
    {"work_group_scan_inclusive_@", any_type, by_type, "$T", one_value, "$group_inclusive_scan(value, true, scratch)"},
    {"work_group_scan_exclusive_@", any_type, by_type, "$T", one_value, "$group_exclusive_scan(value, true, scratch)"},
    {"fence", any_type, none, "void", "void", "$fence()"},
    {"group_fence", any_type, none, "void", "void", "$group_fence()"},

    {"atomic_fadd", Scalar::f32, by_space, "$T", "SPACE volatile $T *place, $T value", "ADD((SPACE $T *)place, value)"},
    {"atomic_fadd", Scalar::f64, by_space, "$T", "SPACE volatile $T *place, $T value", "ADD((SPACE $T *)place, value)"},
    {"atomic_fadd_half", Scalar::f16, by_space, "float", half_target, "$widen(ADD((SPACE $T *)place + index, $narrow(value)))"},
    {"atomic_fadd_bfloat16", Scalar::bf16, by_space, "float", half_target, "$widen(ADD((SPACE $T *)place + index, $narrow(value)))"},
    {"load_half", Scalar::f16, by_space, "float", half_source, "$widen(((SPACE const $T *)place)[index])"},
    {"load_bfloat16", Scalar::bf16, by_space, "float", half_source, "$widen(((SPACE const $T *)place)[index])"},
    {"store_half", Scalar::f16, by_space, "void", half_target, "((SPACE $T *)place)[index] = $narrow(value)"},
    {"store_bfloat16", Scalar::bf16, by_space, "void", half_target, "((SPACE $T *)place)[index] = $narrow(value)"},

    {"random_bits", any_type, none, "$uint", draw, "$random_bits(seed, index, stream).x"},
    {"random_bits4", any_type, none, "uint4", draw, "$random_bits(seed, index, stream)"},
    {"random_uniform", Scalar::f32, none, "$T", draw, "$random_uniform_float(seed, index, stream).x"},
    {"random_uniform4", Scalar::f32, none, "float4", draw, "$random_uniform_float(seed, index, stream)"},
    {"random_uniform_double", Scalar::f64, none, "$T", draw, "$random_uniform_double(seed, index, stream).x"},
    {"random_uniform_double2", Scalar::f64, none, "$T2", draw, "$random_uniform_double(seed, index, stream)"},
    {"random_normal", Scalar::f32, none, "$T", draw, "$random_normal_float(seed, index, stream).x"},
    {"random_normal4", Scalar::f32, none, "float4", draw, "$random_normal_float(seed, index, stream)"},
    {"random_normal_double", Scalar::f64, none, "$T", draw, "$random_normal_double(seed, index, stream).x"},
    {"random_normal_double2", Scalar::f64, none, "$T2", draw, "$random_normal_double(seed, index, stream)"},
};
// clang-format on

/// The compiler's message names it where a function lacks it.
constexpr std::string_view scratch_name = "hk_from_GROUP_SCRATCH_DECL_or_PARAM";

/// The helpers' own variables. The user's defines precede them, so in a portable source they get a prefix.
constexpr std::string_view variables =
    " active angle at bits block cosine count first found gap high index inverse lane lanes left low next old other "
    "place "
    "radius ratio result right room scratch seed seen shift sine source square stream sum test turn unit value word ";

std::string with_own_names(std::string_view text) {
    std::string result;
    for (std::size_t at = 0; at != text.size();) {
        std::size_t end = at;
        while (end != text.size() && support::is_identifier_character(text[end]))
            ++end;
        const std::string_view token = text.substr(at, end == at ? 1 : end - at);
        const bool is_variable = end != at && support::contains(variables, fmt::format(" {} ", token));
        result += is_variable ? "hk_my_" : token == "global" || token == "local" || token == "private" ? "__" : "";
        result += token;
        at += token.size();
    }
    return result;
}

class SharedWriter {
public:
    explicit SharedWriter(const Dialect &dialect) : dialect_(dialect), helpers_(dialect) {}

    /// The overloads that have doubles, or the others.
    void add(const SharedBuiltin &builtin, const std::string &name, Combine op, bool with_doubles) {
        for (const Scalar type : {Scalar::i32, Scalar::u32, Scalar::i64, Scalar::u64, Scalar::f32, Scalar::f64}) {
            const Scalar own = builtin.overloads == by_type ? type : builtin.type;
            if ((own == Scalar::f64) == with_doubles && !(is_floating(own) && op >= Combine::bit_and))
                add_overloads(builtin, name, own, op);
            if (builtin.overloads != by_type)
                break;
        }
    }

    std::string scratch_macros(const DriverFaults &faults) {
        return fmt::format(
            "#define GROUP_SCRATCH {0}\n#define GROUP_SCRATCH_PARAM {1}{0}\n#define GROUP_SCRATCH_DECL {2}\n",
            scratch_name, helpers_.scratch_pointer(), helpers_.declare_scratch(scratch_name, faults));
    }

    /// All that was added since the last call.
    std::string take() {
        const std::string helpers = helpers_.take_definitions();
        return helpers + std::exchange(functions_, "");
    }

private:
    void add_overloads(const SharedBuiltin &builtin, const std::string &name, Scalar type, Combine op) {
        for (const Space space : {Space::global, Space::shared}) {
            std::string text =
                fmt::format("{}{} {}({}) {{ {}{}; }}\n", dialect_.overload_head(), builtin.result, name,
                            builtin.parameters, builtin.result == "void" ? "" : "return ", builtin.value);
            text = support::replace_all(text, "SPACE ", dialect_.address_space(space));
            if (support::contains(text, "ADD("))
                text = support::replace_all(text, "ADD(", helpers_.atomic(Atomic::add, type, space) + '(');
            text = helpers_.fill_in(text, type, op);
            functions_ += text;
            // `long` is a type of its own beside `long long`.
            if (builtin.overloads == by_type && support::contains(helpers_.scalar(type), "long long"))
                functions_ += support::replace_all(text, "long long value", "long value");
            if (builtin.overloads != by_space || *dialect_.address_space(space) == '\0')
                break;
        }
    }

    const Dialect &dialect_;
    Helpers helpers_;
    std::string functions_;
};

} // namespace

std::string shared_builtins_for(const Dialect &dialect, const DriverFaults &faults,
                                detail::Callback<bool(std::string_view, bool)> wants) {
    struct Wanted {
        const SharedBuiltin &builtin;
        std::string function;
        Combine op;
    };
    std::vector<Wanted> wanted;
    std::string macros;
    for (const SharedBuiltin &builtin : shared_table) {
        const bool takes_scratch = builtin.parameters.ends_with("$scratch");
        const int last = builtin.name.ends_with('@') ? static_cast<int>(Combine::bit_xor) : 0;
        for (int number = 0; number <= last; ++number) {
            const auto op = static_cast<Combine>(number);
            const std::string name = support::replace_all(builtin.name, "@", word_for(op));
            const bool is_in_prelude = name == "atomic_fadd" && support::contains(dialect.prelude(), name);
            if (is_in_prelude || !wants(name, takes_scratch))
                continue;
            // A macro stands before each, since the compiler may have a function of that name.
            wanted.push_back({builtin, "hk_portable_" + name, op});
            macros += fmt::format("#undef {0}\n#define {0}(...) hk_portable_{0}(__VA_ARGS__{1})\n", name,
                                  takes_scratch ? ", GROUP_SCRATCH" : "");
        }
    }
    SharedWriter writer(dialect);
    if (wants("GROUP_SCRATCH_DECL", true) || wants("GROUP_SCRATCH_PARAM", true) ||
        support::contains(macros, "GROUP_SCRATCH"))
        macros += writer.scratch_macros(faults);
    std::string text;
    for (const bool with_doubles : {false, true}) {
        for (const Wanted &each : wanted)
            writer.add(each.builtin, each.function, each.op, with_doubles);
        if (const std::string part = writer.take(); !part.empty())
            text += with_doubles ? fmt::format("#if {}\n{}#endif\n", dialect.double_condition(), part) : part;
    }
    return with_own_names(text + macros);
}

std::string shared_builtin_texts() {
    std::string all(variables);
    for (const SharedBuiltin &builtin : shared_table)
        for (const std::string_view text : {builtin.name, builtin.result, builtin.parameters, builtin.value})
            all += text;
    for (const std::span<const Recipe> table : {memory_recipes(), group_recipes(), random_recipes()})
        for (const Recipe &recipe : table)
            for (const std::string_view text :
                 {recipe.name, recipe.result, recipe.parameters, recipe.body, recipe.warp_body})
                all += text;
    return all;
}

} // namespace hotkern::dialect
