#include "backend/cuda/nvrtc/standard_headers.hpp"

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

std::string stddef_text() {
    // CCCL's own offsetof is no constant.
    return std::string(constant_addresses) +
           "#undef offsetof\n#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n"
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
    // Only a bit cast gives these as constants, and older compilers have none.
    return "#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203\n"
           "#define __float_from_bits(bits) __builtin_bit_cast(float, bits)\n"
           "#else\n#define __float_from_bits(bits) __int_as_float(bits)\n#endif\n" + defining({
        {"INFINITY", "__float_from_bits(0x7f800000)"}, {"NAN", "__float_from_bits(0x7fc00000)"},
        {"HUGE_VAL", "((double)INFINITY)"}, {"HUGE_VALF", "INFINITY"},
        {"M_E", "2.718281828459045"}, {"M_LOG2E", "1.4426950408889634"}, {"M_LOG10E", "0.4342944819032518"},
        {"M_LN2", "0.6931471805599453"}, {"M_LN10", "2.302585092994046"}, {"M_PI", "3.141592653589793"},
        {"M_PI_2", "1.5707963267948966"}, {"M_PI_4", "0.7853981633974483"}, {"M_1_PI", "0.3183098861837907"},
        {"M_2_PI", "0.6366197723675814"}, {"M_2_SQRTPI", "1.1283791670955126"}, {"M_SQRT2", "1.4142135623730951"},
        {"M_SQRT1_2", "0.7071067811865476"}});
}
// clang-format on

constexpr std::string_view unary_math =
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs "
    "floor lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan "
    "tanh tgamma trunc";
constexpr std::string_view other_math = "atan2 copysign fdim fma fmax fmin fmod frexp hypot ilogb ldexp llrint llround "
                                        "lrint lround modf nan nextafter pow remainder remquo scalbln scalbn";

/// `pattern` once for each name, which stands for {0}.
std::string for_each_name(std::string_view names, std::string_view pattern) {
    std::string text;
    for (const std::string_view name : support::split(support::trim(names), ' '))
        text += support::replace_all(pattern, "{0}", name);
    return text;
}

std::string using_all(std::string_view names) {
    return for_each_name(names, "using ::{0};\n");
}

std::string math_in_std() {
    constexpr std::string_view both = "using ::{0};\nusing ::{0}f;\n";
    return using_all("abs isfinite isinf isnan signbit") + for_each_name(unary_math, both) +
           for_each_name(other_math, both) + "#if __cplusplus >= 201103L\n" +
           for_each_name(unary_math, "template <class _Int, class = decltype(_Int() % 1)>\n"
                                     "__device__ double {0}(_Int __x) { return ::{0}((double)__x); }\n") +
           "#endif\n";
}

/// The names that <cmath> declares in std hide CCCL's, which come by a using-directive.
std::string complex_math_in_std() {
    return for_each_name(
               "abs acos acosh asin asinh atan atanh cos cosh exp log log10 pow sin sinh sqrt tan tanh",
               "template <class _Z, class... _Rest, class = typename _Z::value_type>\n"
               "__device__ auto {0}(const _Z &__z, const _Rest &...__rest)"
               " -> decltype(::cuda::std::{0}(__z, __rest...)) { return ::cuda::std::{0}(__z, __rest...); }\n") +
           "template <class _Real, class = typename ::cuda::std::enable_if<!__is_class(_Real)>::type, class _Part>\n"
           "__device__ auto pow(_Real __x, ::cuda::std::complex<_Part> __z) -> decltype(::cuda::std::pow(__x, __z))"
           " { return ::cuda::std::pow(__x, __z); }\n";
}

struct StandardHeaders {
    StandardHeaders() {
        std::string integers;
        const std::string stdint = stdint_text(integers);
        add_c("assert", "", ""); // NVRTC has `assert` built in
        add_c("float", float_text(), "");
        add_c("inttypes", "#include <cstdint>\n", "");
        add_c("limits", limits_text(), "");
        add_c("math", math_text(), math_in_std());
        add_c("stdbool", "", "");
        add_c("stddef", stddef_text(), using_all("size_t ptrdiff_t"));
        add_c("stdint", stdint, using_all(integers));
        add_c("stdio", "", using_all("size_t printf"));
        add_c("stdlib", "", using_all("size_t malloc free abs labs llabs"));
        add_c("string", "", using_all("size_t memcpy memset"));
        list.push_back({"initializer_list", ""}); // built in too
        list.push_back({"new", ""});
        for (const std::string_view name :
             support::split("algorithm array atomic bit bitset chrono concepts expected functional iterator "
                            "limits mdspan memory numbers numeric optional ranges ratio span string_view tuple "
                            "type_traits utility variant",
                            ' '))
            add_from_cccl(name);
        add_from_cccl("complex");
        list.back().text += "#include <cmath>\nnamespace std {\n" + complex_math_in_std() + "}\n";
    }

    void add_c(const std::string &stem, const std::string &text, const std::string &in_std) {
        list.push_back({stem + ".h", "#pragma once\n" + text});
        list.push_back(
            {'c' + stem, fmt::format("#pragma once\n#include <{}.h>\nnamespace std {{\n{}}}\n", stem, in_std)});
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
