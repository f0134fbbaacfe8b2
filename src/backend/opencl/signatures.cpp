#include "backend/opencl/signatures.hpp"

#include "backend/opencl/types.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace hotkern::backend::opencl {

namespace {

/// PoCL's macros rename whatever is called like a built-in function: `step` becomes `_cl_step`.
std::string name_in_source(const Site &site, const std::string &name) {
    return site.hardware->is_pocl && name.starts_with("_cl_") ? name.substr(4) : name;
}

/// The value's or the pointer's element type, from the name that the driver gives.
std::string element_name(std::string_view declared, bool is_pointer) {
    declared = support::trim(declared);
    if (is_pointer && declared.ends_with('*'))
        declared = support::trim(declared.substr(0, declared.size() - 1));
    // Clang shortens "unsigned " to "u" wherever it stands.
    return support::replace_all(declared, "ulong long", "unsigned long long");
}

Parameter read_parameter(const Site &site, cl_kernel kernel, cl_uint index) {
    const auto get = cl.GetKernelArgInfo;
    const auto space = query<cl_kernel_arg_address_qualifier>(get, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const std::string declared = query_text(get, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    Parameter parameter;
    parameter.name = name_in_source(site, query_text(get, kernel, index, CL_KERNEL_ARG_NAME));
    parameter.type_name = element_name(declared, space != CL_KERNEL_ARG_ADDRESS_PRIVATE);
    if (!support::contains(declared, "*") &&
        query<cl_kernel_arg_access_qualifier>(get, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER) !=
            CL_KERNEL_ARG_ACCESS_NONE &&
        (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || declared.starts_with("image"))) {
        parameter.kind = ParameterKind::image;
    } else if (parameter.type_name == "sampler_t") {
        parameter.kind = ParameterKind::sampler;
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        parameter.kind = ParameterKind::local;
    } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        parameter.kind = ParameterKind::buffer;
        parameter.is_const = space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                             (query<cl_kernel_arg_type_qualifier>(get, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER) &
                              CL_KERNEL_ARG_TYPE_CONST) != 0;
    }
    return parameter;
}

KernelEntry read_kernel(const Site &site, cl_kernel kernel) {
    KernelEntry entry;
    entry.symbol = query_text(cl.GetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    entry.signature.name = name_in_source(site, entry.symbol);
    const auto count = query<cl_uint>(cl.GetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    for (cl_uint index = 0; index < count; ++index)
        entry.signature.parameters.push_back(read_parameter(site, kernel, index));
    return entry;
}

std::vector<Owned<cl_kernel>> all_kernels(cl_program program) {
    cl_uint count = 0;
    check(cl.CreateKernelsInProgram(program, 0, nullptr, &count), "list a program's kernels");
    std::vector<cl_kernel> kernels(count);
    if (count != 0)
        check(cl.CreateKernelsInProgram(program, count, kernels.data(), nullptr), "list a program's kernels");
    return std::vector<Owned<cl_kernel>>(kernels.begin(), kernels.end());
}

std::vector<KernelEntry> read_names(cl_program program) {
    std::vector<KernelEntry> kernels;
    for (const Owned<cl_kernel> &kernel : all_kernels(program)) {
        const std::string symbol = query_text(cl.GetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME);
        kernels.push_back({{symbol, {}}, symbol});
    }
    return kernels;
}

std::vector<KernelEntry> declarations_of(const Site &site, cl_program program) {
    std::vector<KernelEntry> kernels;
    for (const Owned<cl_kernel> &kernel : all_kernels(program))
        kernels.push_back(read_kernel(site, kernel.get()));
    return kernels;
}

/// For a program that could not be built with argument info: reads a twin in which every kernel has a parameter.
std::vector<KernelEntry> read_twin_declarations(const Site &site, cl_program program, const std::string &name,
                                                const TwinBuilder &build_twin) {
    Additions additions{.options = {"-w"}};
    std::set<std::string> parameterless;
    for (const Owned<cl_kernel> &kernel : all_kernels(program))
        if (query<cl_uint>(cl.GetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS) == 0)
            parameterless.insert(query_text(cl.GetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME));
    for (const std::string &symbol : parameterless)
        additions.before += fmt::format("#define {0}(__hotkern_void) {0}(int __hotkern_unused)\n", symbol);
    const Compiled twin = build_twin(additions);
    if (!twin.program)
        throw CompileFailure(fmt::format("{}{}: error: this driver cannot describe a kernel without parameters that "
                                         "other code calls. Give it a parameter\n",
                                         twin.log, name));
    std::vector<KernelEntry> kernels = declarations_of(site, twin.program.get());
    for (KernelEntry &kernel : kernels)
        if (parameterless.contains(kernel.symbol))
            kernel.signature.parameters.clear();
    return kernels;
}

} // namespace

std::vector<KernelEntry> read_declarations(const Site &site, const Compiled &compiled, const std::string &name,
                                           const TwinBuilder &build_twin) {
    cl_program program = compiled.program.get();
    return compiled.has_argument_info ? declarations_of(site, program)
                                      : read_twin_declarations(site, program, name, build_twin);
}

void resolve_types(const Site &site, const CompileRequest &request, std::vector<KernelEntry> &kernels) {
    std::map<std::string_view, std::vector<Parameter *>> unknown;
    for (KernelEntry &kernel : kernels)
        for (Parameter &parameter : kernel.signature.parameters) {
            if (parameter.kind == ParameterKind::image || parameter.kind == ParameterKind::sampler)
                continue;
            const std::string_view name = stored_type(parameter.type_name);
            if (const std::optional<Type> type = built_in_type(name))
                parameter.type = *type;
            else
                unknown[name].push_back(&parameter);
        }
    if (unknown.empty())
        return;

    Probe probe = type_probe(site.hardware->info);
    for (const auto &entry : unknown) {
        protect_names(entry.first, probe);
        probe.queries.push_back(type_query(entry.first));
    }
    const std::vector<ProbeResult> results = reflect(site, request, probe, preferred_method(*site.hardware));
    auto result = results.begin();
    for (const auto &entry : unknown) {
        for (Parameter *const parameter : entry.second) {
            parameter->type = reflected_type(*result);
            if (is_sampler(*result))
                parameter->kind = ParameterKind::sampler;
        }
        ++result;
    }
}

std::vector<KernelEntry> read_kernels(const Site &site, const CompileRequest &request, const Compiled &compiled) {
    if (request.is_verbatim)
        return read_names(compiled.program.get());
    const auto build_twin = [&](const Additions &added) { return try_compile(site, request, added); };
    std::vector<KernelEntry> kernels = read_declarations(site, compiled, request.main.name, build_twin);
    resolve_types(site, request, kernels);
    return kernels;
}

} // namespace hotkern::backend::opencl
