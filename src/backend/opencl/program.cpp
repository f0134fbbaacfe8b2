#include "backend/opencl/program.hpp"

#include "backend/binary_check.hpp"
#include "backend/opencl/build_log.hpp"
#include "backend/opencl/link/linker.hpp"
#include "backend/opencl/pocl_code.hpp"
#include "backend/opencl/pocl_folder.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::opencl {

namespace {

/// Keeps Clang from printing "1 warning generated." to standard error. PoCL passes on only the options that it knows,
/// but it splits them at spaces, and Clang's side of it at tabs too.
constexpr std::string_view quiet_pocl_option = " -D__hotkern_quiet\t-fno-caret-diagnostics";

/// NVIDIA's driver appears to keep `-w` for the rest of the process, so a pragma stands in for it. Under -Werror the
/// option itself stays: there a warning that the pragma misses would fail the build.
bool silences_by_pragma(const CompileRequest &request, const Additions &additions) {
    const auto is_silent = [](const std::vector<std::string> &options) {
        return std::find(options.begin(), options.end(), "-w") != options.end();
    };
    return !request.is_verbatim && (is_silent(request.options) || is_silent(additions.options)) &&
           !support::contains(support::join(request.options, " "), "-Werror");
}

/// The options that decide the code, each behind a space.
std::string code_options(const CompileRequest &request, const Additions &additions, bool drops_w) {
    std::string options = request.fast_math ? " -cl-fast-relaxed-math" : "";
    for (const std::vector<std::string> *list : {&request.options, &additions.options})
        for (const std::string &option : *list)
            if (option != "-w" || !drops_w)
                options.append(" ").append(option);
    return options;
}

std::string build_options(const Site &site, const CompileRequest &request, const Additions &additions,
                          const Staging &staging) {
    // PoCL gives argument info to a build that has no options, and this one has some of hotkern's.
    const bool argument_info =
        request.is_verbatim ? site.hardware->is_pocl && request.options.empty() : additions.argument_info;
    std::string options = (argument_info ? "-cl-kernel-arg-info " : "") + staging.options();
    if (site.hardware->is_pocl)
        options += quiet_pocl_option;
    return options + code_options(request, additions, silences_by_pragma(request, additions));
}

/// ROCm answers a bad option with the code that the specification has for clCompileProgram.
bool refuses_options(cl_int status) {
    return status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
           status == CL_INVALID_LINKER_OPTIONS;
}

/// NVIDIA gives CL_INVALID_BINARY for what its assembler refuses, such as too much local memory.
bool refuses_source(cl_int status) {
    return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
           status == CL_LINK_PROGRAM_FAILURE || status == CL_INVALID_BINARY;
}

/// Without headers, the driver has seen the user's very text. With them, the traces of the staging are taken out.
std::string verbatim_log(const Site &site, const CompileRequest &request, const Staging &staging, std::string log) {
    if (request.headers.empty())
        return log;
    log = support::replace_all(staging.translate(std::move(log)), "In file included from <staging>:1:\n", "");
    return site.hardware->is_nvidia ? support::replace_all(log, request.main.name + ":", "<kernel>:") : log;
}

/// The log of a failure is empty if the driver gives none.
Compiled compile_once(const Site &site, const CompileRequest &request, const Additions &additions) {
    Additions staged = additions;
    if (silences_by_pragma(request, additions))
        staged.before.insert(0, "#pragma clang diagnostic ignored \"-Weverything\"\n");
    if (site.hardware->is_pocl && !request.is_verbatim)
        staged.before.insert(0, unmerged_barriers);
    const Staging staging(request, staged);
    const char *text = staging.source().c_str();
    const std::size_t length = staging.source().size();
    Owned<cl_program> program =
        create("make an OpenCL program", cl.CreateProgramWithSource, site.context, 1, &text, &length);
    cl_device_id device = site.hardware->device;
    const std::string options = build_options(site, request, additions, staging);
    check_pocl_folder(site.hardware->pocl_folder);
    const cl_int status = [&] {
        const support::SignalGuard guard = guard_signals();
        if (request.stage == Stage::object)
            return cl.CompileProgram(program.get(), 1, &device, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr);
        return cl.BuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
    }();
    abandon_driver_at_exit();

    if (status != CL_SUCCESS)
        check_pocl_folder(site.hardware->pocl_folder);
    if (status != CL_SUCCESS && !refuses_source(status) && !refuses_options(status))
        fail("build " + request.main.name, status);
    std::string log = query_text(cl.GetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG);
    log = request.is_verbatim ? verbatim_log(site, request, staging, std::move(log))
                              : clean_log(staging.translate(std::move(log)));
    if (status == CL_SUCCESS && !request.objects.empty()) // a probe of one source of a linked program
        return link_objects(site, program.get(), request);
    if (status == CL_SUCCESS)
        return {std::move(program), std::move(log), additions.argument_info, staging.is_repeatable()};
    if (refuses_options(status))
        log +=
            fmt::format("error: the OpenCL driver refuses the options \"{}\"\n", support::join(request.options, " "));
    return {nullptr, std::move(log)};
}

} // namespace

std::string load_options_of(const CompileRequest &request) {
    // With no options at all PoCL gives argument info, and with any it must be asked to.
    const std::string options = code_options(request, {}, true);
    return options.empty() || request.is_verbatim ? options : "-cl-kernel-arg-info" + options;
}

Compiled try_compile(const Site &site, const CompileRequest &request, const Additions &additions) {
    // PoCL fails in silence when two processes write one program into its own cache at the same moment.
    constexpr int attempts = 4;
    for (int attempt = 0; attempt < attempts; ++attempt)
        if (Compiled compiled = compile_once(site, request, additions); compiled.program || !compiled.log.empty())
            return compiled;
    return {nullptr, fmt::format("{}: error: the OpenCL driver failed {} times, and gives no log\n", request.main.name,
                                 attempts)};
}

Compiled compile_program(const Site &site, const CompileRequest &request) {
    if (!request.instances.empty())
        throw CompileFailure(fmt::format("{}: error: cannot build the instance \"{}\": C++ template instances are "
                                         "CUDA's, and OpenCL C has none. Use defines, or choose a CUDA device",
                                         request.main.name, request.instances.front()));
    Compiled compiled = try_compile(site, request);
    // Asked for argument info, NVIDIA's compiler makes malformed PTX of a kernel that has no parameter.
    if (!compiled.program && support::contains(compiled.log, "ptxas") &&
        support::contains(compiled.log, "Parsing error"))
        compiled = try_compile(site, request, {.argument_info = false});
    if (!compiled.program)
        throw CompileFailure(compiled.log);
    return compiled;
}

std::string binary_of(const ClHardware &hardware, cl_program program) {
    check_pocl_folder(hardware.pocl_folder);
    const support::SignalGuard guard = guard_signals();
    std::vector<std::size_t> sizes(query<cl_uint>(cl.GetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
    check(
        cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof(std::size_t), sizes.data(), nullptr),
        "fetch a program's binary");
    // Only one device has a binary. Its place is not that in CL_PROGRAM_DEVICES on PoCL, which leaves out the others.
    const auto largest = std::max_element(sizes.begin(), sizes.end());
    if (largest == sizes.end() || *largest == 0)
        throw DeviceError("cannot fetch a program's binary: the OpenCL driver gives none");
    // Every device gets room, since some drivers write even where the pointer is null.
    std::vector<std::string> binaries(sizes.size());
    std::vector<char *> places;
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        binaries[index].resize(sizes[index]);
        places.push_back(binaries[index].data());
    }
    check(cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char *), places.data(), nullptr),
          "fetch a program's binary");
    std::string &binary = binaries[largest - sizes.begin()];
    if (is_broken_binary(binary)) {
        check_pocl_folder(hardware.pocl_folder);
        throw DeviceError(fmt::format("cannot fetch a program's binary: PoCL's files for it were removed from {}",
                                      hardware.pocl_folder));
    }
    return std::move(binary);
}

} // namespace hotkern::backend::opencl
