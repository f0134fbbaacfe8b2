#include "runtime/build/constant_source.hpp"

#include "dialect/device_type.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

constexpr std::string_view constants_marker = "hotkern_constants";

/// What OpenCL promises for CL_DEVICE_MAX_CONSTANT_ARGS, and hardly a driver exceeds.
constexpr std::size_t most_constant_parameters = 8;

bool is_constant_name(std::string_view name, Language language) {
    const auto fits = [&](char c) {
        return support::is_identifier_character(c) || (c == ':' && language == Language::cuda);
    };
    return !name.empty() && !support::is_digit(name[0]) && std::all_of(name.begin(), name.end(), fits);
}

} // namespace

std::size_t find_constant(std::span<const ConstantArray> constants, std::string_view name) {
    const auto has_name = [&](const ConstantArray &constant) { return constant.name == name; };
    return std::find_if(constants.begin(), constants.end(), has_name) - constants.begin();
}

void check_constants(std::span<const ConstantArray> constants, const DeviceInfo &device, Language language) {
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
    if (language == Language::opencl && constants.size() > most_constant_parameters)
        throw BuildError(fmt::format("there are {} constant arrays, but OpenCL takes {}. Join some in a struct",
                                     constants.size(), most_constant_parameters));
}

std::vector<const Type *> structs_with_constants(const BuildOptions &options) {
    std::vector<const Type *> structs = options.structs;
    for (const ConstantArray &constant : options.constants)
        if (constant.type->name != nullptr)
            structs.push_back(constant.type);
    return structs;
}

std::string declare_constants(std::span<const ConstantArray> constants, Language language) {
    if (constants.empty())
        return "";
    std::string variables;
    std::string parameters;
    for (const ConstantArray &constant : constants) {
        const std::string type = dialect::device_type_name(*constant.type, language);
        parameters += fmt::format(", __constant {} *{}", type, constant.name);
        variables += fmt::format("__constant__ {} {}[{}];\n", type, constant.name, constant.size);
    }
    if (language == Language::opencl)
        return fmt::format("#define CONSTANT_ARGS {}\n", parameters);
    return fmt::format("{0}{1}struct {2} {{ char hk_unused; }};\n#define CONSTANT_ARGS , {2}\n",
                       dialect::cuda_headers_for(variables), variables, constants_marker);
}

std::size_t hidden_parameters(std::span<const ConstantArray> constants, Language language, const Signature &signature) {
    const auto is_hidden = [&](const Parameter &parameter) {
        if (language == Language::cuda)
            return parameter.type_name == constants_marker;
        return parameter.is_const && find_constant(constants, parameter.name) != constants.size();
    };
    const std::vector<Parameter> &parameters = signature.parameters;
    return std::find_if_not(parameters.rbegin(), parameters.rend(), is_hidden) - parameters.rbegin();
}

} // namespace hotkern::runtime
