#include <hotkern/build_options.hpp>
#include <hotkern/device.hpp>
#include <hotkern/error.hpp>
#include <hotkern/shape.hpp>
#include <hotkern/signature.hpp>
#include <hotkern/version.hpp>

#include "support/text.hpp"

#include <fmt/core.h>

// How the public types read in messages.

namespace hotkern {

const char *version() {
    static const std::string &text =
        *new std::string(fmt::format("{}.{}.{}", HOTKERN_VERSION_MAJOR, HOTKERN_VERSION_MINOR, HOTKERN_VERSION_PATCH));
    return text.c_str();
}

const char *to_string(DeviceType type) {
    return type == DeviceType::gpu ? "gpu" : type == DeviceType::cpu ? "cpu" : "other";
}

const char *to_string(CacheResult result) {
    return result == CacheResult::hit ? "hit" : result == CacheResult::miss ? "miss" : "bypass";
}

std::string to_string(const Shape &shape) {
    std::vector<std::string> extents;
    for (const std::size_t extent : shape.extents())
        extents.push_back(std::to_string(extent));
    return "(" + support::join(extents, ", ") + ")";
}

std::string to_string(const Parameter &parameter) {
    std::string text = parameter.type_name.empty() ? to_string(parameter.type) : parameter.type_name;
    if (parameter.kind == ParameterKind::buffer || parameter.kind == ParameterKind::local)
        return fmt::format("{}{}{} *{}", parameter.kind == ParameterKind::local ? "local " : "",
                           parameter.is_const ? "const " : "", text, parameter.name);
    return parameter.name.empty() ? text : text + " " + parameter.name;
}

std::string to_string(const Signature &signature) {
    std::vector<std::string> parameters;
    parameters.reserve(signature.parameters.size());
    for (const Parameter &parameter : signature.parameters)
        parameters.push_back(to_string(parameter));
    return fmt::format("{}({})", signature.name, support::join(parameters, ", "));
}

#ifdef _GLIBCXX_DEBUG
void detail::needs_hotkern_built_with_glibcxx_debug_or_its_c_interface() {}
#endif

void detail::throw_empty_handle() {
    throw ArgumentError("an empty hotkern object was used: it was default-made or moved from, and never assigned");
}

} // namespace hotkern
