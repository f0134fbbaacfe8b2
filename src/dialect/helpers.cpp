#include "dialect/helpers.hpp"

#include "dialect/scalars.hpp"
#include "dialect/types.hpp"

#include <hotkern/define.hpp>

#include <fmt/core.h>

#include <bit>
#include <cmath>

namespace hotkern::dialect {

namespace {

/// As word_for, but it tells the halves apart.
std::string label_of(Scalar type) {
    return type == Scalar::f16 ? "half" : type == Scalar::bf16 ? "bfloat" : word_for(type);
}

} // namespace

void Helpers::enable(std::string_view pragma) {
    if (needs(pragma))
        pragmas_ += pragma;
}

void Helpers::define(const std::string &result, const std::string &head, const std::string &body) {
    definitions_ +=
        fmt::format("{}{}{} {} {{\n{}}}\n\n", dialect_.function_head(), dialect_.always_inline(), result, head, body);
}

std::string Helpers::declare_struct(const std::string &name, const std::string &members, std::size_t alignment) {
    definitions_ += dialect_.printed_struct(name, members, alignment) + '\n';
    return name;
}

std::string Helpers::scalar(Scalar scalar) {
    if (scalar == Scalar::f64 && !uses_double_) {
        uses_double_ = true;
        enable(dialect_.enable_double());
    }
    return dialect_.printed_scalar(is_half(scalar) ? storage_of(scalar) : scalar);
}

std::string Helpers::vector(const Type &type) {
    const Scalar stored = storage_of(type.scalar);
    const std::string lane_type = scalar(stored);
    if (dialect_.has_host_layout(type))
        return dialect_.vector_name(stored, type.lanes);
    std::string name = "hk_" + vector_word(stored, type.lanes);
    if (!needs(name))
        return name;
    std::string members = "    " + lane_type;
    for (std::size_t index = 0; index != type.lanes; ++index)
        members += (index == 0 ? " " : ", ") + lane(type, index);
    return declare_struct(name, members + ";\n", type.alignment);
}

std::string Helpers::pointer(Space space, const std::string &element, bool is_const) const {
    return fmt::format("{}{}{} *", dialect_.address_space(space), is_const ? "const " : "", element);
}

std::string Helpers::lane(const Type &type, std::size_t index) {
    return type.lanes <= 4 ? std::string(1, "xyzw"[index]) : fmt::format("s{:x}", index);
}

std::string Helpers::constant(Scalar type, std::uint64_t payload) {
    const auto number = static_cast<std::int64_t>(payload);
    const auto real = std::bit_cast<double>(payload);
    const std::string long_suffix = dialect_.long_suffix();
    switch (type) {
    case Scalar::boolean:
        return payload != 0 ? "true" : "false";
    case Scalar::i32:
        return number == INT32_MIN ? "(-2147483647 - 1)" : std::to_string(number);
    case Scalar::u32:
        return std::to_string(payload) + 'u';
    case Scalar::i64:
        return number == INT64_MIN ? "(-9223372036854775807" + long_suffix + " - 1)"
                                   : std::to_string(number) + long_suffix;
    case Scalar::u64:
        return std::to_string(payload) + 'U' + long_suffix;
    case Scalar::f32:
        if (std::isfinite(real))
            return detail::float_literal(static_cast<float>(real));
        return bit_cast(type, Scalar::u32,
                        fmt::format("{:#x}u", std::bit_cast<std::uint32_t>(static_cast<float>(real))));
    case Scalar::f64:
        scalar(type);
        if (std::isfinite(real))
            return detail::float_literal(real);
        return bit_cast(type, Scalar::u64, fmt::format("{:#x}U{}", payload, long_suffix));
    default:
        return fmt::format("({}){}", scalar(type), number);
    }
}

std::string Helpers::bit_cast(Scalar to, Scalar from, const std::string &value) {
    const std::string name = scalar(to);
    return type_of(to).size == 2 ? fmt::format("({})({})", name, value) : dialect_.bit_cast(to, from, value);
}

std::string Helpers::half_conversion(Scalar to, Scalar from) {
    std::string name = fmt::format("hk_{}_to_{}", label_of(from), label_of(to));
    if (!needs(name))
        return name;
    std::string body;
    if (from == Scalar::bf16)
        body = fmt::format("    return {};\n", bit_cast(to, Scalar::u32, '(' + scalar(Scalar::u32) + ")value << 16"));
    else if (to == Scalar::bf16)
        body = fmt::format("    const {} bits = {};\n"
                           "    return value != value ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;\n",
                           scalar(Scalar::u32), bit_cast(Scalar::u32, from, "value"));
    else
        body = dialect_.convert_half(to, from);
    define(scalar(to), fmt::format("{}({} value)", name, scalar(from)), body);
    return name;
}

std::string Helpers::integer_power(Scalar type) {
    std::string name = "hk_power_" + word_for(type);
    if (needs(name))
        define(scalar(type), fmt::format("{0}({1} base, {1} exponent)", name, scalar(type)),
               fmt::format("{0}    {1} result = 1;\n"
                           "    for ({1} square = base; exponent != 0; exponent >>= 1, square *= square)\n"
                           "        if (exponent & 1)\n"
                           "            result *= square;\n"
                           "    return result;\n",
                           is_unsigned(type) ? ""
                                             : "    if (exponent < 0)\n"
                                               "        return base == -1 ? 1 - 2 * (exponent & 1) : base == 1;\n",
                           scalar(unsigned_of_size(type_of(type).size))));
    return name;
}

// The loop compares bits, so a NaN cannot make it spin.
std::string Helpers::exchange_loop(Atomic op, Scalar type, Space space) {
    const Scalar bits = unsigned_of_size(type_of(type).size);
    const std::string number = scalar(type);
    const std::string next = op == Atomic::add        ? "old + value"
                             : op == Atomic::subtract ? "old - value"
                             : op == Atomic::min      ? "value < old ? value : old"
                             : op == Atomic::max      ? "old < value ? value : old"
                             : op == Atomic::exchange
                                 ? "value"
                                 : "seen == " + bit_cast(bits, type, "expected") + " ? value : old";
    return fmt::format("    for ({0} seen = *({1})place;;) {{\n"
                       "        const {2} old = {3};\n"
                       "        const {0} found = {4}(({1})place, seen, {5});\n"
                       "        if (found == seen)\n"
                       "            return old;\n"
                       "        seen = found;\n"
                       "    }}\n",
                       scalar(bits), dialect_.atomic_qualifier() + pointer(space, scalar(bits)), number,
                       bit_cast(type, bits, "seen"), atomic(Atomic::compare_exchange, bits, space),
                       bit_cast(bits, type, next));
}

// Every device that hotkern runs on is little-endian.
std::string Helpers::half_exchange_loop(Atomic op, Scalar type, Space space) {
    const std::string widen = half_conversion(Scalar::f32, type);
    const bool adds = op == Atomic::add || op == Atomic::subtract;
    const std::string next =
        adds ? fmt::format("{0}({1}(old) {2} {1}(value))", half_conversion(type, Scalar::f32), widen,
                           op == Atomic::add ? '+' : '-')
        : op == Atomic::min || op == Atomic::max
            ? fmt::format("{0}(value) {1} {0}(old) ? value : old", widen, op == Atomic::min ? '<' : '>')
        : op == Atomic::exchange ? "value"
                                 : "old == expected ? value : old";
    std::string loop =
        fmt::format("    const int shift = (size_t)place & 2 ? 16 : 0;\n"
                    "    {0}const word = ({0})(place - shift / 16);\n"
                    "    for ({1} seen = *word;;) {{\n"
                    "        const {2} old = ({2})(seen >> shift), next = {3};\n"
                    "        const {1} found = {4}(word, seen, seen ^ ({1})(old ^ next) << shift);\n"
                    "        if (found == seen)\n"
                    "            return old;\n"
                    "        seen = found;\n"
                    "    }}\n",
                    dialect_.atomic_qualifier() + pointer(space, scalar(Scalar::u32)), scalar(Scalar::u32),
                    scalar(type), next, atomic(Atomic::compare_exchange, Scalar::u32, space));
    const std::string_view condition = adds ? dialect_.half_addition_condition(type) : "";
    if (condition.empty())
        return loop;
    return fmt::format(
        "#if {0}\n"
        "    {1} old = ({1})(value{2});\n"
        "    asm volatile(\"atom.add.noftz.{3} %0, [%1], %0;\" : \"+h\"(old) : \"l\"(place) : \"memory\");\n"
        "    return old;\n"
        "#else\n{4}#endif\n",
        condition, scalar(type), op == Atomic::add ? "" : " ^ 0x8000", type == Scalar::f16 ? "f16" : "bf16", loop);
}

std::string Helpers::atomic(Atomic op, Scalar type, Space space) {
    if (!is_floating(type))
        enable(dialect_.enable_atomic(op, type));
    if (std::string own = is_half(type) ? "" : dialect_.atomic_function(op, type); !own.empty())
        return own;

    const bool needs_own_copy = space == Space::shared && *dialect_.address_space(space) != '\0';
    std::string name = fmt::format("hk_atomic_{}_{}{}", word_for(op), label_of(type), needs_own_copy ? "_local" : "");
    if (!needs(name))
        return name;
    const std::string number = scalar(type);
    const std::string body = is_half(type) ? half_exchange_loop(op, type, space) : dialect_.atomic_body(op, type);
    define(number,
           fmt::format("{}({}place, {}{} value)", name, pointer(space, number),
                       op == Atomic::compare_exchange ? number + " expected, " : "", number),
           body.empty() ? exchange_loop(op, type, space) : body);
    return name;
}

std::string Helpers::aliasing_type(const Type &words) {
    std::string own = has_lanes(words) ? vector(words) : scalar(words.scalar);
    if (!dialect_.has_strict_aliasing())
        return own;
    std::string name = "hk_aliasing_" + own;
    if (needs(name))
        definitions_ += fmt::format("typedef {} __attribute__((may_alias)) {};\n\n", own, name);
    return name;
}

std::string Helpers::opaque_int() {
    std::string name = "hk_int";
    // The assembler removes the move. The same text may go to other drivers of the context.
    if (needs(name))
        define("int", fmt::format("{}({} bits)", name, scalar(Scalar::u32)),
               "#ifdef __NV_CL_C_VERSION\n"
               "    int result;\n"
               "    asm(\"mov.b32 %0, %1;\" : \"=r\"(result) : \"r\"(bits));\n"
               "    return result;\n"
               "#else\n"
               "    return (int)bits;\n"
               "#endif\n");
    return name;
}

std::string Helpers::bounds_check() {
    std::string name = "hk_in_bounds";
    if (needs(name))
        define("bool",
               fmt::format("{0}({1}fault, int site, {2} index, {2} extent)", name,
                           pointer(Space::global, scalar(Scalar::i64)), scalar(Scalar::i64)),
               fmt::format("    if (index >= 0 && index < extent)\n"
                           "        return true;\n"
                           "    if ({}(({})fault, 0, site) == 0) {{\n"
                           "        fault[1] = index;\n"
                           "        fault[2] = extent;\n"
                           "    }}\n"
                           "    return false;\n",
                           atomic(Atomic::compare_exchange, Scalar::i32, Space::global),
                           pointer(Space::global, "int")));
    return name;
}

} // namespace hotkern::dialect
