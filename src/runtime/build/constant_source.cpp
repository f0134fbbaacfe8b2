#include "runtime/build/constant_source.hpp"

#include "dialect/dialect.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

bool is_constant_name(std::string_view name, const dialect::Dialect &language) {
    const auto fits = [&](char c) { return support::is_identifier_character(c) || (c == ':' && language.is_cpp()); };
    return !name.empty() && !support::is_digit(name[0]) && std::all_of(name.begin(), name.end(), fits);
}

} // namespace

std::size_t find_constant(std::span<const ConstantArray> constants, std::string_view name) {
    const auto has_name = [&](const ConstantArray &constant) { return constant.name == name; };
    return std::find_if(constants.begin(), constants.end(), has_name) - constants.begin();
}

void check_constants(std::span<const ConstantArray> constants, const DeviceInfo &device) {
    const dialect::Dialect &language = dialect::of(device.api);
    std::size_t total = 0;
    for (const ConstantArray &constant : constants) {
        const auto refusal = [&](std::string_view problem) {
            return BuildError(fmt::format("the constant array '{}' {}", constant.name, problem));
        };
        if (!is_constant_name(constant.name, language))
            throw refusal("needs a name that is an identifier");
        if (&constants[find_constant(constants, constant.name)] != &constant)
            throw refusal("is declared twice");
        if (constant.type == nullptr || constant.type->size == 0 || constant.size == 0)
            throw refusal("needs an element type, and at least one element");
        const std::size_t alignment = std::max<std::size_t>(constant.type->alignment, 1);
        std::size_t bytes = 0;
        if (__builtin_mul_overflow(constant.size, constant.type->size, &bytes) ||
            __builtin_add_overflow((total + alignment - 1) / alignment * alignment, bytes, &total))
            total = SIZE_MAX;
        if (total > device.constant_memory)
            throw refusal(fmt::format("brings the constant memory to {} bytes, but {} has {}. Pass a large table as "
                                      "an array",
                                      total, device.id.empty() ? device.target : device.id, device.constant_memory));
    }
    if (constants.size() > language.max_constant_arrays())
        throw BuildError(fmt::format("there are {} constant arrays, but {} takes {}. Join some in a struct",
                                     constants.size(), language.title(), language.max_constant_arrays()));
}

std::vector<const Type *> structs_with_constants(const BuildOptions &options) {
    std::vector<const Type *> structs = options.structs;
    for (const ConstantArray &constant : options.constants)
        if (constant.type->name != nullptr)
            structs.push_back(constant.type);
    return structs;
}

std::size_t hidden_parameters(std::span<const ConstantArray> constants, Api api, const Signature &signature) {
    const auto is_hidden = [&](const Parameter &parameter) {
        return dialect::of(api).is_constant_parameter(parameter, constants);
    };
    const std::vector<Parameter> &parameters = signature.parameters;
    return std::find_if_not(parameters.rbegin(), parameters.rend(), is_hidden) - parameters.rbegin();
}

} // namespace hotkern::runtime
