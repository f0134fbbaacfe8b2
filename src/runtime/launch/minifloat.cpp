#include "runtime/launch/minifloat.hpp"

#include "support/text.hpp"

#include <string>
#include <string_view>

namespace hotkern::runtime {

namespace {

/// Such as "e4m3" for "__nv_fp8_e4m3" and for "float8_e4m3fn", or "e4m3fnuz". Empty if the name tells none.
std::string format_named(std::string_view name) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    for (; name.size() >= 4; name.remove_prefix(1))
        if ((name[0] == 'e' || name[0] == 'E') && is_digit(name[1]) && (name[2] == 'm' || name[2] == 'M') &&
            is_digit(name[3])) {
            std::string format{'e', name[1], 'm', name[3]};
            for (const std::string_view variant : {"b11", "fnuz"})
                if (name.find(variant) != std::string_view::npos)
                    format += variant;
            return format;
        }
    return {};
}

} // namespace

bool is_minifloat(const Type &type) {
    if (type.size != 1 || type.member_count != 1)
        return false;
    const std::string_view member = type.members[0].name;
    return member.starts_with("float") && !format_named(member).empty();
}

bool minifloat_fits(const Type &host, const Parameter &device) {
    if (device.type.size > 1 || device.type.scalar == Scalar::boolean)
        return false;
    const std::string wanted = format_named(device.type_name);
    return wanted.empty() || wanted == format_named(host.members[0].name);
}

std::optional<Float8Format> float8_format_of(const Parameter &device) {
    if (device.type.kind != TypeKind::structure || device.type.size != 1)
        return std::nullopt;
    const std::string wanted = format_named(device.type_name);
    for (const Float8Format format : {Float8Format::e4m3, Float8Format::e5m2, Float8Format::e8m0})
        if (wanted == format_named(type_of(format).name))
            return format;
    return std::nullopt;
}

Scalar short_float_format_of(const Parameter &device) {
    if (device.type.kind != TypeKind::structure || device.type.size != 2)
        return Scalar::none;
    const std::string name = support::lower_case(device.type_name);
    if (support::contains(name, "bfloat") || support::contains(name, "bf16"))
        return Scalar::bf16;
    const bool is_half =
        support::contains(name, "half") || support::contains(name, "float16") || support::contains(name, "fp16");
    return is_half ? Scalar::f16 : Scalar::none;
}

} // namespace hotkern::runtime
