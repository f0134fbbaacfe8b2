#include "runtime/launch/refusal.hpp"

#include <fmt/core.h>

namespace hotkern::runtime {

void refuse(const DeviceKernel &kernel, std::string_view problem) {
    throw ArgumentError(fmt::format("kernel '{}': {}", kernel.name, problem));
}

void refuse(const DeviceKernel &kernel, std::size_t parameter, std::string_view problem) {
    Parameter unnamed = kernel.signature->parameters[parameter];
    const std::string name = std::exchange(unnamed.name, {});
    std::string type = to_string(unnamed);
    const std::string resolved = to_string(unnamed.type);
    const bool is_built_in = unnamed.type.kind != TypeKind::untyped && unnamed.type.kind != TypeKind::structure;
    if (is_built_in && !unnamed.type_name.empty() && unnamed.type_name != resolved)
        type += fmt::format(" ({})", resolved);
    refuse(kernel, fmt::format("parameter {}{} is {}, but {}", parameter, name.empty() ? "" : " '" + name + "'", type,
                               problem));
}

std::string size_remark(const Type &host, const Type &device) {
    const bool has_struct = host.kind == TypeKind::structure || device.kind == TypeKind::structure;
    if (host.size == device.size || !(has_struct || (host.scalar == device.scalar && host.lanes == device.lanes)))
        return "";
    return fmt::format(" ({} bytes on the host, {} on the device)", host.size, device.size);
}

} // namespace hotkern::runtime
