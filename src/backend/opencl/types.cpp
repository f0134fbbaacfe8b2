#include "backend/opencl/types.hpp"

#include "scanner/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::opencl {

namespace {

struct ScalarName {
    std::string_view name;
    Scalar scalar;
    std::uint32_t size;
};

constexpr ScalarName scalar_names[] = {
    {"char", Scalar::i8, 1},  {"uchar", Scalar::u8, 1},  {"short", Scalar::i16, 2},  {"ushort", Scalar::u16, 2},
    {"int", Scalar::i32, 4},  {"uint", Scalar::u32, 4},  {"long", Scalar::i64, 8},   {"ulong", Scalar::u64, 8},
    {"half", Scalar::f16, 2}, {"float", Scalar::f32, 4}, {"double", Scalar::f64, 8},
};

constexpr std::pair<std::string_view, std::uint8_t> lane_suffixes[] = {{"", 1},  {"2", 2}, {"3", 3},
                                                                       {"4", 4}, {"8", 8}, {"16", 16}};

// A type's code is 0 for a struct or the like, this for a sampler, and else its Scalar with its lanes above.
constexpr std::uint32_t sampler_code = 255;

constexpr std::uint32_t type_code(Scalar scalar, std::uint32_t lanes) {
    return lanes << 8 | static_cast<std::uint32_t>(scalar);
}

Type numeric_type(Scalar scalar, std::uint8_t lanes, std::uint32_t size, std::uint32_t alignment) {
    return {lanes == 1 ? TypeKind::scalar : TypeKind::vector, scalar, lanes, size, alignment};
}

} // namespace

std::optional<Type> built_in_type(std::string_view name) {
    if (name == "void")
        return Type{};
    for (const ScalarName &element : scalar_names)
        for (const auto &[suffix, lanes] : lane_suffixes)
            if (name.starts_with(element.name) && name.substr(element.name.size()) == suffix) {
                const std::uint32_t size = element.size * (lanes == 3 ? 4 : lanes);
                return numeric_type(element.scalar, lanes, size, size);
            }
    return std::nullopt;
}

Probe type_probe(const DeviceInfo &device) {
    std::string code;
    const auto add = [&](std::string_view type, std::uint32_t value) {
        code += fmt::format("__builtin_types_compatible_p(__hotkern_t, {}) ? {} : ", type, value);
    };
    for (const ScalarName &element : scalar_names)
        for (const auto &[suffix, lanes] : lane_suffixes) {
            if ((element.scalar == Scalar::f64 && !device.has_double) ||
                (element.scalar == Scalar::f16 && !device.has_half && lanes != 1))
                continue;
            add(fmt::format("{}{}", element.name, suffix), type_code(element.scalar, lanes));
        }
    add("signed char", type_code(Scalar::i8, 1));
    add("_Bool", type_code(Scalar::boolean, 1));
    add("sampler_t", sampler_code);

    Probe probe;
    protect_names(code + "sizeof enum", probe);
    if (device.has_double)
        probe.declarations += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    if (device.has_half)
        probe.declarations += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
    probe.declarations += fmt::format("#define __hotkern_code(__hotkern_t) ({}0)\n", code);
    return probe;
}

void protect_names(std::string_view text, Probe &probe) {
    scanner::Lexer lexer(text, scanner::Lexer::Directives::as_tokens);
    while (const scanner::Lexeme token = lexer.next())
        // Reserved names may be the driver's own macros.
        if (token.kind == scanner::TokenKind::name && !token.text.starts_with("__") &&
            std::find(probe.plain_names.begin(), probe.plain_names.end(), token.text) == probe.plain_names.end())
            probe.plain_names.emplace_back(token.text);
}

ProbeQuery type_query(std::string_view type) {
    return {{fmt::format("__hotkern_code({})", type), fmt::format("sizeof({})", type),
             fmt::format("__alignof__({})", type)}};
}

std::string_view stored_type(std::string_view name) {
    name = support::trim(name.substr(0, name.find('[')));
    constexpr std::string_view atomic = "atomic_";
    constexpr std::string_view standard_atomics[] = {"atomic_int",   "atomic_uint",  "atomic_long",
                                                     "atomic_ulong", "atomic_float", "atomic_double"};
    return std::count(std::begin(standard_atomics), std::end(standard_atomics), name) != 0 ? name.substr(atomic.size())
                                                                                           : name;
}

Type reflected_type(const ProbeResult &result) {
    if (result.values.empty() || is_sampler(result))
        return {};
    const std::uint32_t code = result.values[0];
    if (code == 0)
        return {TypeKind::structure, Scalar::none, 0, result.values[1], result.values[2]};
    return numeric_type(static_cast<Scalar>(code & 255), static_cast<std::uint8_t>(code >> 8), result.values[1],
                        result.values[2]);
}

bool is_sampler(const ProbeResult &result) {
    return !result.values.empty() && result.values[0] == sampler_code;
}

} // namespace hotkern::backend::opencl
