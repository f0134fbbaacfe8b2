#include "trace/dialect.hpp"

#include "trace/types.hpp"

#include <hotkern/define.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace hotkern::trace {

namespace {

struct Spellings {
    const char *opencl;
    const char *cuda;
};

/// In the order of Scalar.
constexpr Spellings scalar_spellings[] = {
    {"void", "void"},
    {"bool", "bool"},
    {"char", "signed char"},
    {"uchar", "unsigned char"},
    {"short", "short"},
    {"ushort", "unsigned short"},
    {"int", "int"},
    {"uint", "unsigned"},
    {"long", "long long"},
    {"ulong", "unsigned long long"},
    {"ushort", "unsigned short"},
    {"ushort", "unsigned short"},
    {"float", "float"},
    {"double", "double"},
};

/// In the order of Atomic.
constexpr Spellings atomic_spellings[] = {{"add", "Add"}, {"sub", "Sub"},   {"min", "Min"},
                                          {"max", "Max"}, {"and", "And"},   {"or", "Or"},
                                          {"xor", "Xor"}, {"xchg", "Exch"}, {"cmpxchg", "CAS"}};

/// In the order of WorkItem.
constexpr Spellings work_item_spellings[] = {{"global_id", ""},          {"local_id", "threadIdx"},
                                             {"group_id", "blockIdx"},   {"global_size", "gridDim"},
                                             {"local_size", "blockDim"}, {"num_groups", "gridDim"}};

/// OpenCL's name, which is one word and so can be part of others.
std::string short_name(Scalar scalar) {
    return scalar_spellings[static_cast<std::size_t>(scalar == Scalar::boolean ? Scalar::u8 : scalar)].opencl;
}

} // namespace

void Dialect::enable(std::string_view opencl_extension) {
    if (!is_cuda_ && needs(std::string(opencl_extension)))
        pragmas_ += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", opencl_extension);
}

void Dialect::define(const std::string &result, const std::string &head, const std::string &body) {
    definitions_ += fmt::format("{} {} {{\n{}}}\n\n", function(result), head, body);
}

std::string Dialect::declare_struct(const std::string &name, const std::string &members, std::size_t alignment) {
    definitions_ += is_cuda_ ? fmt::format("struct alignas({}) {} {{\n{}}};\n\n", alignment, name, members)
                             : fmt::format("typedef struct __attribute__((aligned({}))) {{\n{}}} {};\n\n", alignment,
                                           members, name);
    return name;
}

std::string Dialect::vector_type(const Type &type) {
    const std::string lane_type = stored_type(type_of(type.scalar));
    const bool is_long = is_cuda_ && (type.scalar == Scalar::i64 || type.scalar == Scalar::u64);
    std::string name = fmt::format("{}{}{}", short_name(type.scalar), is_long ? "long" : "", type.lanes);
    // CUDA's own have OpenCL's layout only in these sizes.
    if (!is_cuda_ || (type.size <= 16 && (type.lanes == 2 || type.lanes == 4)))
        return name;
    name.insert(0, "hk_");
    if (!needs(name))
        return name;
    std::string members = "    " + lane_type;
    for (std::size_t index = 0; index != type.lanes; ++index)
        members += (index == 0 ? " " : ", ") + lane(type, index);
    return declare_struct(name, members + ";\n", type.alignment);
}

std::string Dialect::struct_type(const Type &type) {
    if (const auto known = structs_.find(&type); known != structs_.end())
        return known->second;
    std::vector<Member> members(type.members, type.members + type.member_count);
    std::sort(members.begin(), members.end(), [](const Member &a, const Member &b) { return a.offset < b.offset; });
    std::string text;
    std::size_t end = 0;
    // Gaps are spelled out, so the layout is the host's, and members that were not described are copied too.
    const auto pad_to = [&](std::size_t offset) {
        if (offset != end)
            text += fmt::format("    {} hk_gap{}[{}];\n", this->type(Scalar::u8), end, offset - end);
    };
    for (const Member &member : members) {
        const Type &held = canonical(*member.type);
        if (member.offset < end || member.offset % held.alignment != 0 || held.alignment > type.alignment)
            throw ArgumentError(fmt::format("the member {} of {} overlaps another or is not aligned. A traced kernel "
                                            "takes no packed struct and no union",
                                            member.name, to_string(type)));
        pad_to(member.offset);
        std::string name = stored_type(held);
        if (held.kind == TypeKind::complex && needs(name = "hk_complex_" + short_name(held.scalar)))
            declare_struct(name, fmt::format("    {} x, y;\n", short_name(held.scalar)), held.alignment);
        text += fmt::format("    {} {}", name, safe_name(member.name));
        for (unsigned axis = 0; axis != rank_of(member); ++axis)
            text += fmt::format("[{}]", member.extents[axis]);
        text += ";\n";
        end = member.offset + held.size * member.count();
    }
    pad_to(type.size);
    return structs_[&type] = declare_struct(names_.like(type.name + std::string("_struct")), text, type.alignment);
}

std::string Dialect::type(const Type &type) {
    if (type.kind == TypeKind::structure)
        return struct_type(type);
    if (has_lanes(type))
        return vector_type(type);
    if (type.scalar == Scalar::f64 && !std::exchange(uses_double_, true))
        enable("cl_khr_fp64");
    const Spellings &names = scalar_spellings[static_cast<std::size_t>(type.scalar)];
    return word(names.opencl, names.cuda);
}

std::string Dialect::stored_type(const Type &type) {
    return this->type(&type == &type_of(Scalar::boolean) ? type_of(Scalar::u8) : type);
}

std::string Dialect::pointer(Space space, const std::string &element, bool is_const) const {
    const char *const qualifier = space == Space::global ? "global " : space == Space::shared ? "local " : "private ";
    return word(qualifier, "") + (is_const ? "const " : "") + element + " *";
}

std::string Dialect::lane(const Type &type, std::size_t index) {
    return type.lanes <= 4 ? std::string(1, "xyzw"[index]) : fmt::format("s{:x}", index);
}

std::string Dialect::constant(Scalar scalar, std::uint64_t payload) {
    const auto number = static_cast<std::int64_t>(payload);
    const auto real = std::bit_cast<double>(payload);
    const std::string long_suffix = word("L", "LL");
    switch (scalar) {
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
        return bit_cast(scalar, Scalar::u32,
                        fmt::format("{:#x}u", std::bit_cast<std::uint32_t>(static_cast<float>(real))));
    case Scalar::f64:
        type(scalar);
        if (std::isfinite(real))
            return detail::float_literal(real);
        return bit_cast(scalar, Scalar::u64, fmt::format("{:#x}U{}", payload, long_suffix));
    default:
        return fmt::format("({}){}", type(scalar), number);
    }
}

std::string Dialect::zero(const Type &type) {
    if (is_scalar(type))
        return constant(type.scalar, 0);
    if (is_cuda_)
        return "{}";
    return has_lanes(type) ? compose(type, "0") : "{0}";
}

std::string Dialect::compose(const Type &type, const std::string &lanes) {
    return is_cuda_ ? this->type(type) + '{' + lanes + '}' : '(' + this->type(type) + ")(" + lanes + ')';
}

std::string Dialect::bit_cast(Scalar to, Scalar from, const std::string &value) {
    if (type_of(to).size == 2)
        return fmt::format("({})({})", type(to), value);
    if (!is_cuda_)
        return fmt::format("as_{}({})", type(to), value);
    if (to == Scalar::f32)
        return fmt::format("__{}_as_float({})", short_name(from), value);
    if (to == Scalar::f64)
        return fmt::format("__longlong_as_double((long long)({}))", value);
    if (from == Scalar::f32)
        return fmt::format("__float_as_{}({})", short_name(to), value);
    return fmt::format("({})__double_as_longlong({})", type(to), value);
}

std::string Dialect::work_item(WorkItem what, std::size_t dimension, const Type &type) {
    const Spellings &names = work_item_spellings[static_cast<std::size_t>(what)];
    const std::string cast = '(' + this->type(type) + ')';
    if (!is_cuda_)
        return fmt::format("{}get_{}({})", cast, names.opencl, dimension);
    const char axis = "xyz"[dimension];
    if (what != WorkItem::global_id && what != WorkItem::global_size)
        return fmt::format("{}{}.{}", cast, names.cuda, axis);
    const std::string sum = what == WorkItem::global_id
                                ? fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0}", axis)
                                : fmt::format("gridDim.{0} * blockDim.{0}", axis);
    return type.size == 4 ? cast + '(' + sum + ')' : '(' + cast + sum + ')';
}

std::string Dialect::math(const std::string &function, Scalar operands) const {
    if (!is_cuda_)
        return function;
    const bool is_wide = type_of(operands).size == 8;
    if (function == "mul_hi")
        return fmt::format("__{}mul{}hi", is_unsigned(operands) ? "u" : "", is_wide ? "64" : "");
    if (!is_floating(operands))
        return (function == "clz" ? "__clz" : "__popc") + std::string(is_wide ? "ll" : "");
    return is_wide || function.starts_with("is") || function == "signbit" ? function : function + 'f';
}

std::string Dialect::half_conversion(Scalar to, Scalar from) {
    const auto label = [](Scalar scalar) {
        return scalar == Scalar::f16 ? "half" : scalar == Scalar::bf16 ? "bfloat" : short_name(scalar);
    };
    std::string name = fmt::format("hk_{}_to_{}", label(from), label(to));
    if (!needs(name))
        return name;
    std::string body;
    if (from == Scalar::bf16)
        body = fmt::format("    return {};\n", bit_cast(to, Scalar::u32, '(' + type(Scalar::u32) + ")value << 16"));
    else if (to == Scalar::bf16)
        body = fmt::format("    const {} bits = {};\n"
                           "    return value != value ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;\n",
                           type(Scalar::u32), bit_cast(Scalar::u32, from, "value"));
    else if (!is_cuda_ && from == Scalar::f16)
        body = "    return vload_half(0, (private const half *)&value);\n";
    else if (!is_cuda_)
        body = "    ushort result;\n    vstore_half_rte(value, 0, (private half *)&result);\n    return result;\n";
    else {
        const char *const instruction = from == Scalar::f16 ? R"("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value))"
                                        : from == Scalar::f32
                                            ? R"("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(value))"
                                            : R"("cvt.rn.f16.f64 %0, %1;" : "=h"(result) : "d"(value))";
        body = fmt::format("    {} result;\n    asm({});\n    return result;\n", type(to), instruction);
    }
    define(type(to), fmt::format("{}({} value)", name, type(from)), body);
    return name;
}

std::string Dialect::integer_power(Scalar scalar) {
    std::string name = "hk_power_" + short_name(scalar);
    if (needs(name))
        define(type(scalar), fmt::format("{0}({1} base, {1} exponent)", name, type(scalar)),
               fmt::format("{0}    {1} result = 1;\n"
                           "    for ({1} square = base; exponent != 0; exponent >>= 1, square *= square)\n"
                           "        if (exponent & 1)\n"
                           "            result *= square;\n"
                           "    return result;\n",
                           is_unsigned(scalar) ? ""
                                               : "    if (exponent < 0)\n"
                                                 "        return base == -1 ? 1 - 2 * (exponent & 1) : base == 1;\n",
                           type(unsigned_of_size(type_of(scalar).size))));
    return name;
}

std::string Dialect::compare_exchange(Scalar bits) {
    return atomic(Atomic::compare_exchange, bits, Space::global);
}

std::string Dialect::atomic(Atomic op, Scalar scalar, Space space) {
    const Spellings &names = atomic_spellings[static_cast<std::size_t>(op)];
    const bool is_wide = type_of(scalar).size == 8;
    const bool is_extremum = op == Atomic::min || op == Atomic::max;
    const bool is_sum = op == Atomic::add || op == Atomic::subtract;
    if (is_wide && !is_floating(scalar))
        enable(op >= Atomic::min && op <= Atomic::bit_xor ? "cl_khr_int64_extended_atomics"
                                                          : "cl_khr_int64_base_atomics");
    if (!is_cuda_ && !is_floating(scalar))
        return (is_wide ? "atom_" : "atomic_") + std::string(names.opencl);
    const bool is_built_in = is_floating(scalar)
                                 ? op == Atomic::add
                                 : !is_wide || is_extremum || (is_unsigned(scalar) && op != Atomic::subtract);
    if (is_cuda_ && is_built_in)
        return "atomic" + std::string(names.cuda);

    std::string name = fmt::format("hk_atomic_{}_{}{}", names.opencl, short_name(scalar),
                                   word(space == Space::shared ? "_local" : "", ""));
    if (!needs(name))
        return name;
    const Scalar bits = unsigned_of_size(type_of(scalar).size);
    const std::string bits_pointer = word("volatile ", "") + pointer(space, type(bits));
    const bool compares = op == Atomic::compare_exchange;
    std::string body;
    if (!is_floating(scalar)) {
        body = fmt::format("    return atomic{}(({})place, {}{}value);\n", is_sum ? "Add" : names.cuda, bits_pointer,
                           compares ? "expected, " : "", op == Atomic::subtract ? "0ULL - " : "");
    } else if (is_cuda_ && is_sum) {
        body = "    return atomicAdd(place, -value);\n";
    } else {
        const std::string next = is_sum ? (op == Atomic::add ? "old + value" : "old - value")
                                 : is_extremum
                                     ? (op == Atomic::min ? "value < old ? value : old" : "old < value ? value : old")
                                 : compares ? "seen == " + bit_cast(bits, scalar, "expected") + " ? value : old"
                                            : "value";
        body = fmt::format("    for ({0} seen = *({1})place;;) {{\n"
                           "        const {2} old = {3};\n"
                           "        const {0} found = {4}(({1})place, seen, {5});\n"
                           "        if (found == seen)\n"
                           "            return old;\n"
                           "        seen = found;\n"
                           "    }}\n",
                           type(bits), bits_pointer, type(scalar), bit_cast(scalar, bits, "seen"),
                           compare_exchange(bits), bit_cast(bits, scalar, next));
    }
    define(type(scalar),
           fmt::format("{}({}place, {}{} value)", name, pointer(space, type(scalar)),
                       compares ? type(scalar) + " expected, " : "", type(scalar)),
           body);
    return name;
}

std::string Dialect::bounds_check() {
    std::string name = "hk_in_bounds";
    if (needs(name))
        define("bool",
               fmt::format("{0}({1}fault, int site, {2} index, {2} extent)", name,
                           pointer(Space::global, type(Scalar::i64)), type(Scalar::i64)),
               fmt::format("    if (index >= 0 && index < extent)\n"
                           "        return true;\n"
                           "    if ({}(({})fault, 0, site) == 0) {{\n"
                           "        fault[1] = index;\n"
                           "        fault[2] = extent;\n"
                           "    }}\n"
                           "    return false;\n",
                           compare_exchange(Scalar::i32), pointer(Space::global, "int")));
    return name;
}

} // namespace hotkern::trace
