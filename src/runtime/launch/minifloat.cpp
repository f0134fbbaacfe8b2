#include "runtime/launch/minifloat.hpp"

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

bool minifloat_fits(const Type &host, const Parameter &pointer) {
    const Type &device = pointer.type;
    if (device.size > 1 || device.scalar == Scalar::boolean)
        return false;
    const std::string wanted = format_named(pointer.type_name);
    return wanted.empty() || wanted == format_named(host.members[0].name);
}

} // namespace hotkern::runtime
