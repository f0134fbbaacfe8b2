#include "backend/opencl/link/linker.hpp"

#include "backend/opencl/build_log.hpp"
#include "backend/opencl/pocl_folder.hpp"
#include "backend/opencl/signatures.hpp"
#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

namespace hotkern::backend::opencl {

namespace {

Owned<cl_program> load_object(const Site &site, const LinkInput &input) {
    const std::size_t size = input.object.binary.view.size();
    const auto *bytes = reinterpret_cast<const unsigned char *>(input.object.binary.view.data());
    cl_device_id device = site.hardware->device;
    return create("load the object of " + input.name, cl.CreateProgramWithBinary, site.context, 1, &device, &size,
                  &bytes, nullptr);
}

/// A failed link gives no program to ask for the log, but the callback is shown one.
struct LinkNotice {
    cl_device_id device;
    std::promise<std::string> log;

    static void CL_CALLBACK receive(cl_program program, void *notice) noexcept {
        const std::unique_ptr<LinkNotice> self(static_cast<LinkNotice *>(notice));
        try {
            self->log.set_value(query_text(cl.GetProgramBuildInfo, program, self->device, CL_PROGRAM_BUILD_LOG));
        } catch (const Error &) {
            self->log.set_value("");
        }
    }
};

/// Whether the text has a function of that name whose declaration says `kernel`.
bool declares_kernel(std::string_view text, std::string_view name) {
    scanner::Lexer tokens(support::contains(text, name) ? text : std::string_view());
    bool says_kernel = false;
    while (const scanner::Lexeme token = tokens.next()) {
        if (says_kernel && token == name)
            return true;
        says_kernel =
            (says_kernel && token != ";" && token != "{") ||
            (token.kind == scanner::TokenKind::name && support::contains(support::lower_case(token.text), "kernel"));
    }
    return false;
}

/// No driver tells which object a kernel came from. An object has its symbols as text, and of those that have this one,
/// any whose source declares the kernel knows its parameters' types.
std::size_t origin_of(const KernelEntry &kernel, const std::vector<LinkInput> &objects) {
    const auto evidence = [&](const LinkInput &input) {
        const auto declares = [&](const Header &file) { return declares_kernel(file.text, kernel.signature.name); };
        const std::vector<Header> &headers = input.source->headers;
        return std::pair(support::contains(input.object.binary.view, kernel.symbol),
                         declares(input.source->main) || std::any_of(headers.begin(), headers.end(), declares));
    };
    const auto best = std::max_element(objects.begin(), objects.end(), [&](const LinkInput &a, const LinkInput &b) {
        return evidence(a) < evidence(b);
    });
    return static_cast<std::size_t>(best - objects.begin());
}

/// A type's name means something only in its own source, so each source is asked about the kernels that it defines.
std::vector<KernelEntry> kernels_of_link(const Site &site, cl_program program, const std::vector<LinkInput> &objects) {
    std::vector<std::vector<KernelEntry>> by_origin(objects.size());
    for (KernelEntry &kernel : read_declarations(site, program)) {
        kernel.origin = origin_of(kernel, objects);
        by_origin[kernel.origin].push_back(std::move(kernel));
    }
    std::vector<KernelEntry> kernels;
    for (std::size_t index = 0; index < objects.size(); ++index) {
        if (by_origin[index].empty())
            continue;
        CompileRequest probe = *objects[index].source;
        probe.objects = objects;
        probe.objects.erase(probe.objects.begin() + static_cast<std::ptrdiff_t>(index));
        resolve_types(site, probe, by_origin[index]);
        kernels.insert(kernels.end(), by_origin[index].begin(), by_origin[index].end());
    }
    return kernels;
}

} // namespace

Compiled link_objects(const Site &site, cl_program first, const CompileRequest &request) {
    const std::vector<LinkInput> &objects = request.objects;
    const std::string options = request.is_verbatim ? load_options_of(request) : "";
    std::vector<Owned<cl_program>> loaded;
    std::vector<cl_program> programs(first != nullptr ? 1 : 0, first);
    programs.reserve(objects.size() + 1);
    check_pocl_folder(site.hardware->pocl_folder);
    for (const LinkInput &input : objects)
        programs.push_back(loaded.emplace_back(load_object(site, input)).get());

    cl_device_id device = site.hardware->device;
    auto *const notice = new LinkNotice{device, {}}; // the callback owns it, since that may come at any time
    std::future<std::string> log = notice->log.get_future();
    cl_int status = CL_SUCCESS;
    const support::SignalGuard guard = guard_signals();
    Owned<cl_program> program(cl.LinkProgram(site.context, 1, &device, options.empty() ? nullptr : options.c_str(),
                                             static_cast<cl_uint>(programs.size()), programs.data(),
                                             LinkNotice::receive, notice, &status));
    abandon_driver_at_exit();
    if (status != CL_SUCCESS && status != CL_LINK_PROGRAM_FAILURE)
        fail("link a program", status);
    // With a callback, success says only that the link has begun.
    const bool has_log = status == CL_SUCCESS || log.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    std::string text = !has_log ? "" : request.is_verbatim ? log.get() : clean_log(log.get());
    if (status == CL_SUCCESS && query<cl_build_status>(cl.GetProgramBuildInfo, program.get(), device,
                                                       CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS)
        return {std::move(program), std::move(text), true};
    return {nullptr, text.empty() ? "error: the OpenCL driver's linker failed, and gives no log\n" : std::move(text)};
}

Artifact build_separately(const Site &site, const CompileRequest &request) {
    const bool is_link = request.stage == Stage::link;
    const Compiled compiled = is_link ? link_objects(site, nullptr, request) : compile_program(site, request);
    if (!compiled.program)
        throw CompileFailure(compiled.log);
    Artifact artifact;
    artifact.format = is_link ? Format::opencl : Format::object;
    artifact.log = compiled.log;
    if (is_link) {
        artifact.kernels = request.is_verbatim ? read_kernels(site, request, compiled)
                                               : kernels_of_link(site, compiled.program.get(), request.objects);
        artifact.load_options = load_options_of(request);
    }
    artifact.binary = SharedBytes::of(binary_of(*site.hardware, compiled.program.get()));
    return artifact;
}

} // namespace hotkern::backend::opencl
