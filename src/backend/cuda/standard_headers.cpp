#include "backend/cuda/standard_headers.hpp"

#include "support/forever.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

using Macros = std::initializer_list<std::pair<const char *, const char *>>;

/// A macro that the user or CCCL has defined already stays as it is.
std::string defining(std::string_view name, std::string_view value) {
    return fmt::format("#ifndef {}\n#define {} {}\n#endif\n", name.substr(0, name.find('(')), name, value);
}

std::string defining(Macros macros) {
    std::string text;
    for (const auto &[name, value] : macros)
        text += defining(name, value);
    return text;
}

std::string in_std(std::string_view names) {
    std::string text = "namespace std {\n";
    for (const std::string_view name : support::split(support::trim(names), ' '))
        text += fmt::format("using ::{};\n", name);
    return text + "}\n";
}

std::string stddef_text() {
    return defining("offsetof(type, member)", "((size_t)__INTADDR__(&((type *)0)->member))") +
           "#if __cplusplus >= 201103L\nnamespace std { typedef decltype(nullptr) nullptr_t; }\n#endif\n";
}

/// The types are the ones that CCCL picks under NVRTC, so that both may declare them.
std::string stdint_text(std::string &names) {
    struct Width {
        const char *bits, *type, *max, *unsigned_max, *suffix, *unsigned_suffix;
    };
    constexpr Width widths[] = {
        {"8", "char", "127", "255", "", ""},
        {"16", "short", "32767", "65535", "", ""},
        {"32", "int", "2147483647", "4294967295U", "", "##U"},
        {"64", "long long", "9223372036854775807LL", "18446744073709551615ULL", "##LL", "##ULL"}};
    std::string text;
    const auto add = [&](const std::string &stem, const Width &width, bool has_literals) {
        const std::string type = support::lower_case(stem) + "_t";
        names += fmt::format("{0} u{0} ", type);
        text += fmt::format("typedef signed {0} {1};\ntypedef unsigned {0} u{1};\n", width.type, type);
        text += defining(stem + "_MAX", width.max) + defining(stem + "_MIN", fmt::format("(-{} - 1)", width.max)) +
                defining('U' + stem + "_MAX", width.unsigned_max);
        if (has_literals)
            text += defining(stem + "_C(x)", std::string("x") + width.suffix) +
                    defining('U' + stem + "_C(x)", std::string("x") + width.unsigned_suffix);
    };
    for (const Width &width : widths)
        for (const std::string family : {"INT", "INT_LEAST", "INT_FAST"})
            add(family + width.bits, width, family == "INT");
    add("INTPTR", widths[3], false);
    add("INTMAX", widths[3], true);
    return text + defining({{"PTRDIFF_MIN", "INT64_MIN"}, {"PTRDIFF_MAX", "INT64_MAX"}, {"SIZE_MAX", "UINT64_MAX"}});
}

// clang-format off
std::string limits_text() {
    return defining({
        {"CHAR_BIT", "8"}, {"SCHAR_MIN", "(-128)"}, {"SCHAR_MAX", "127"}, {"UCHAR_MAX", "255"},
        {"CHAR_MIN", "('\\xff' > 0 ? 0 : SCHAR_MIN)"}, {"CHAR_MAX", "('\\xff' > 0 ? UCHAR_MAX : SCHAR_MAX)"},
        {"SHRT_MIN", "(-32768)"}, {"SHRT_MAX", "32767"}, {"USHRT_MAX", "65535"},
        {"INT_MIN", "(-2147483647 - 1)"}, {"INT_MAX", "2147483647"}, {"UINT_MAX", "4294967295U"},
        {"LONG_MIN", "(-9223372036854775807L - 1)"}, {"LONG_MAX", "9223372036854775807L"},
        {"ULONG_MAX", "18446744073709551615UL"}, {"LLONG_MIN", "(-9223372036854775807LL - 1)"},
        {"LLONG_MAX", "9223372036854775807LL"}, {"ULLONG_MAX", "18446744073709551615ULL"}});
}

std::string float_text() {
    return defining({
        {"FLT_RADIX", "2"}, {"FLT_ROUNDS", "1"}, {"FLT_EVAL_METHOD", "0"},
        {"FLT_MANT_DIG", "24"}, {"FLT_DIG", "6"}, {"FLT_DECIMAL_DIG", "9"},
        {"FLT_MIN_EXP", "(-125)"}, {"FLT_MAX_EXP", "128"}, {"FLT_MIN_10_EXP", "(-37)"}, {"FLT_MAX_10_EXP", "38"},
        {"FLT_MIN", "1.17549435e-38F"}, {"FLT_MAX", "3.40282347e+38F"},
        {"FLT_EPSILON", "1.19209290e-7F"}, {"FLT_TRUE_MIN", "1.40129846e-45F"},
        {"DBL_MANT_DIG", "53"}, {"DBL_DIG", "15"}, {"DBL_DECIMAL_DIG", "17"},
        {"DBL_MIN_EXP", "(-1021)"}, {"DBL_MAX_EXP", "1024"}, {"DBL_MIN_10_EXP", "(-307)"}, {"DBL_MAX_10_EXP", "308"},
        {"DBL_MIN", "2.2250738585072014e-308"}, {"DBL_MAX", "1.7976931348623157e+308"},
        {"DBL_EPSILON", "2.2204460492503131e-16"}, {"DBL_TRUE_MIN", "4.9406564584124654e-324"}});
}

std::string math_text() {
    return defining({
        {"INFINITY", "(__builtin_huge_valf())"}, {"NAN", "(__builtin_nanf(\"\"))"},
        {"HUGE_VAL", "(__builtin_huge_val())"}, {"HUGE_VALF", "(__builtin_huge_valf())"},
        {"M_E", "2.718281828459045"}, {"M_LOG2E", "1.4426950408889634"}, {"M_LOG10E", "0.4342944819032518"},
        {"M_LN2", "0.6931471805599453"}, {"M_LN10", "2.302585092994046"}, {"M_PI", "3.141592653589793"},
        {"M_PI_2", "1.5707963267948966"}, {"M_PI_4", "0.7853981633974483"}, {"M_1_PI", "0.3183098861837907"},
        {"M_2_PI", "0.6366197723675814"}, {"M_2_SQRTPI", "1.1283791670955126"}, {"M_SQRT2", "1.4142135623730951"},
        {"M_SQRT1_2", "0.7071067811865476"}});
}
// clang-format on

std::string math_names() {
    std::string names = "abs isfinite isinf isnan signbit";
    for (const std::string_view name : support::split(
             "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim "
             "floor "
             "fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround "
             "modf nan nearbyint nextafter pow remainder remquo rint round scalbln scalbn sin sinh sqrt tan tanh "
             "tgamma "
             "trunc",
             ' '))
        names += fmt::format(" {0} {0}f", name);
    return names;
}

struct StandardHeaders {
    StandardHeaders() {
        std::string integers;
        const std::string stdint = stdint_text(integers);
        add_c("assert", "", ""); // NVRTC has `assert` built in
        add_c("float", float_text(), "");
        add_c("inttypes", "#include <cstdint>\n", "");
        add_c("limits", limits_text(), "");
        add_c("math", math_text(), math_names());
        add_c("stdbool", "", "");
        add_c("stddef", stddef_text(), "size_t ptrdiff_t");
        add_c("stdint", stdint, integers);
        add_c("stdio", "", "size_t printf");
        add_c("stdlib", "", "size_t malloc free abs labs llabs");
        add_c("string", "", "size_t memcpy memset");
        list.push_back({"initializer_list", ""}); // built in too
        list.push_back({"new", ""});
        for (const std::string_view name :
             support::split("algorithm array atomic bit bitset chrono complex concepts expected functional iterator "
                            "limits mdspan memory numbers numeric optional ranges ratio span string_view tuple "
                            "type_traits utility variant",
                            ' '))
            add_from_cccl(name);
    }

    void add_c(const std::string &stem, const std::string &text, const std::string &names) {
        list.push_back({stem + ".h", "#pragma once\n" + text});
        list.push_back({'c' + stem, fmt::format("#pragma once\n#include <{}.h>\n{}", stem, in_std(names))});
    }

    void add_from_cccl(std::string_view name) {
        list.push_back({std::string(name), fmt::format(R"(#pragma once
#if __has_include(<cuda/std/{0}>)
#include <cuda/std/{0}>
#elif __has_include(<cuda/std/__{0}_>)
#include <cuda/std/__{0}_>
#else
#error <{0}> comes from CCCL under NVRTC, and no <cuda/std/{0}> is installed. Install a current CCCL beside NVRTC.
#endif
namespace std {{ using namespace ::cuda::std; }}
)",
                                                       name)});
    }

    std::vector<Header> list;
};

} // namespace

const std::vector<Header> &standard_headers() {
    return support::forever<StandardHeaders>().list;
}

bool is_standard_header(std::string_view name) {
    const std::vector<Header> &headers = standard_headers();
    return std::any_of(headers.begin(), headers.end(), [&](const Header &header) { return header.name == name; });
}

} // namespace hotkern::backend::cuda
