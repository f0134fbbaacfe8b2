#include "dialect/builtins.hpp"

#include "dialect/shared_builtins.hpp"

#include "support/hash.hpp"
#include "support/serial.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace hotkern::dialect {

namespace {

/// Raise it when the choice of built-ins changes, or what else is done to a portable source at its compile.
constexpr std::string_view builtins_revision = "2";

/// What hk_divergent says.
constexpr std::string_view divergence_message =
    "#define hk_divergence \"hotkern: only some work-items may reach this operation of a sub-group or group. Move it "
    "out \" "
    "\"of the branch or loop, and before any return, and give the others a neutral value\"\n";

struct Constant {
    std::string_view name;
    std::string_view value;
};

// Each is defined only where the compiler has not. A $ stands for the suffix of int64_t.
// clang-format off
constexpr Constant limits[] = {
    {"CHAR_BIT", "8"}, {"CHAR_MIN", "(-128)"}, {"CHAR_MAX", "127"}, {"SCHAR_MIN", "(-128)"}, {"SCHAR_MAX", "127"},
    {"UCHAR_MAX", "255"}, {"SHRT_MIN", "(-32768)"}, {"SHRT_MAX", "32767"}, {"USHRT_MAX", "65535"},
    {"INT_MIN", "(-2147483647 - 1)"}, {"INT_MAX", "2147483647"}, {"UINT_MAX", "4294967295U"},
    {"LONG_MIN", "(-9223372036854775807L - 1)"}, {"LONG_MAX", "9223372036854775807L"},
    {"ULONG_MAX", "18446744073709551615UL"},
    {"INT8_MIN", "(-128)"}, {"INT8_MAX", "127"}, {"UINT8_MAX", "255"},
    {"INT16_MIN", "(-32768)"}, {"INT16_MAX", "32767"}, {"UINT16_MAX", "65535"},
    {"INT32_MIN", "(-2147483647 - 1)"}, {"INT32_MAX", "2147483647"}, {"UINT32_MAX", "4294967295U"},
    {"INT64_MIN", "(-9223372036854775807$ - 1)"}, {"INT64_MAX", "9223372036854775807$"},
    {"UINT64_MAX", "18446744073709551615U$"}, {"SIZE_MAX", "18446744073709551615U$"},
    {"LLONG_MIN", "(-9223372036854775807$ - 1)"}, {"LLONG_MAX", "9223372036854775807$"},
    {"ULLONG_MAX", "18446744073709551615U$"},
    {"FLT_RADIX", "2"}, {"FLT_DIG", "6"}, {"FLT_MANT_DIG", "24"}, {"FLT_MIN_EXP", "(-125)"}, {"FLT_MAX_EXP", "128"},
    {"FLT_MIN_10_EXP", "(-37)"}, {"FLT_MAX_10_EXP", "38"}, {"FLT_MIN", "1.17549435e-38f"},
    {"FLT_MAX", "3.40282347e+38f"}, {"MAXFLOAT", "3.40282347e+38f"}, {"FLT_EPSILON", "1.19209290e-7f"},
    {"DBL_DIG", "15"}, {"DBL_MANT_DIG", "53"}, {"DBL_MIN_EXP", "(-1021)"}, {"DBL_MAX_EXP", "1024"},
    {"DBL_MIN_10_EXP", "(-307)"}, {"DBL_MAX_10_EXP", "308"}, {"DBL_MIN", "2.2250738585072014e-308"},
    {"DBL_MAX", "1.7976931348623157e+308"}, {"DBL_EPSILON", "2.2204460492503131e-16"}};

/// Each is there as a double, and with _F after its name as a float.
constexpr Constant reals[] = {
    {"M_E", "2.718281828459045"}, {"M_LOG2E", "1.4426950408889634"}, {"M_LOG10E", "0.4342944819032518"},
    {"M_LN2", "0.6931471805599453"}, {"M_LN10", "2.302585092994046"}, {"M_PI", "3.141592653589793"},
    {"M_PI_2", "1.5707963267948966"}, {"M_PI_4", "0.7853981633974483"}, {"M_1_PI", "0.3183098861837907"},
    {"M_2_PI", "0.6366197723675814"}, {"M_2_SQRTPI", "1.1283791670955126"}, {"M_SQRT2", "1.4142135623730951"},
    {"M_SQRT1_2", "0.7071067811865476"}};
// clang-format on

class Choice {
public:
    explicit Choice(const NamesInUse &names) : names_(names), pastes_(names.mentioned.contains("##")) {
        has_vectors_ = needs_operators_ = names.is_incomplete || pastes_;
        for (const std::string &name : names.mentioned) {
            // Pairs of reals have their arithmetic from the prelude. What their comparisons give needs a further name.
            const bool is_pair = name.ends_with("float2") || name.ends_with("double2");
            has_vectors_ |= may_make_vector(name);
            needs_operators_ |=
                (may_make_vector(name) && !is_pair) || name == "any" || name == "all" || name == "select";
        }
    }

    bool wants(std::string_view name) const { return is_used(name) && !names_.defined.contains(name); }

    bool wants(const Builtin &builtin, const std::string &name) const {
        if (names_.defined.contains(name) || (builtin.when != Builtin::named && !has_vectors_))
            return false;
        if (builtin.when == Builtin::with_vectors)
            return needs_operators_;
        // `convert_##T` may come to any name of its family.
        const std::string_view stem = builtin.name.substr(0, builtin.name.find('$'));
        return is_used(name) || (pastes_ && !stem.empty() && is_used(stem));
    }

private:
    /// Such as "float4", "vload2" or "convert_int3_sat".
    static bool may_make_vector(std::string_view name) {
        for (const std::string_view stem : {"char", "short", "int", "long", "float", "double", "vload"})
            if (const std::size_t at = name.rfind(stem); at != std::string_view::npos) {
                const std::string_view rest = name.substr(at + stem.size());
                if (!rest.empty() && support::is_digit(rest[0]) && !rest.ends_with("_t"))
                    return true;
            }
        return false;
    }

    bool is_used(std::string_view name) const { return names_.is_incomplete || names_.mentioned.contains(name); }

    const NamesInUse &names_;
    bool pastes_;
    bool has_vectors_ = false;
    bool needs_operators_ = false;
};

std::string constants_for(const Dialect &dialect, const Choice &choice) {
    std::string text;
    const auto add = [&](std::string_view name, std::string_view value) {
        if (choice.wants(name))
            text += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name,
                                support::replace_all(value, "$", dialect.long_suffix()));
    };
    for (const auto &[name, value] : limits)
        add(name, value);
    for (const auto &[name, value] : reals) {
        add(name, value);
        add(fmt::format("{}_F", name), fmt::format("{}f", value));
    }
    return text;
}

} // namespace

std::string builtins_for(const Dialect &dialect, const NamesInUse &names, const DriverFaults &faults) {
    const Choice choice(names);
    const std::span<const Builtin> table = dialect.builtins();
    std::string text;
    // From last to first, since a helper stands before those that use it.
    for (auto builtin = table.rbegin(); builtin != table.rend(); ++builtin)
        for (const std::string_view word : support::split(builtin->words, ' ')) {
            const std::string name = support::replace_all(builtin->name, "$", word);
            if (builtin->when == Builtin::helper ? !support::contains(text, name) : !choice.wants(*builtin, name))
                continue;
            // A helper without a `$` is one text, which each of its words asks for.
            if (const std::string definition = support::replace_all(builtin->text, "$", word) + '\n';
                !text.starts_with(definition))
                text.insert(0, definition);
        }
    if (support::contains(text, "hk_divergence"))
        text += divergence_message;
    // Text that could not be read may well have a `random_uniform` of its own, so it is no reason to define one.
    const bool has_scratch = names.mentioned.contains("GROUP_SCRATCH_DECL");
    text.insert(0, shared_builtins_for(dialect, faults, [&](std::string_view name, bool takes_scratch) {
                    return choice.wants(name) &&
                           (names.mentioned.contains(name) || name == "atomic_fadd" || (takes_scratch && has_scratch));
                }));
    if (faults.shares_local_arrays && !names.defined.contains("FUNCTION"))
        text +=
            fmt::format("#undef FUNCTION\n#define FUNCTION {}{}\n", dialect.function_head(), dialect.always_inline());
    text.insert(0, constants_for(dialect, choice));
    return text.empty() ? "" : dialect.enclose_builtins(text, names.has_includes);
}

std::string builtins_digest(const Dialect &dialect) {
    support::Writer all;
    all.text(builtins_revision).text(dialect.enclose_builtins("", true)).text(dialect.volatile_local_memory({}));
    for (const std::span<const Constant> table : {std::span<const Constant>(limits), {reals}})
        for (const auto &[name, value] : table)
            all.text(name).text(value);
    for (const Builtin &builtin : dialect.builtins())
        all.number(builtin.when).text(builtin.name).text(builtin.words).text(builtin.text);
    all.text(divergence_message).text(shared_builtin_texts());
    return support::hash(all.bytes()).hex();
}

} // namespace hotkern::dialect
