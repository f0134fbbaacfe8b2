#include "backend/opencl/link/linker.hpp"

#include "backend/opencl/build_log.hpp"
#include "backend/opencl/link/symbols.hpp"
#include "backend/opencl/pocl_folder.hpp"
#include "backend/opencl/signatures.hpp"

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

/// A failed link gives no program to ask for the log, but PoCL shows one to the callback.
struct LinkNotice {
    cl_device_id device;
    std::promise<std::string> log;

    static void CL_CALLBACK receive(cl_program program, void *notice) noexcept {
        const std::unique_ptr<LinkNotice> self(static_cast<LinkNotice *>(notice));
        try {
            self->log.set_value(program != nullptr
                                    ? query_text(cl.GetProgramBuildInfo, program, self->device, CL_PROGRAM_BUILD_LOG)
                                    : "");
        } catch (const Error &) {
            self->log.set_value("");
        }
    }
};

/// The log of a failure is empty if the driver gives none.
Compiled link_programs(const Site &site, cl_program first, const std::vector<Owned<cl_program>> &others,
                       const CompileRequest &request, bool with_options = true) {
    // A driver may take the rules of arithmetic from the link's options. NVIDIA's takes them all, and PoCL none.
    const std::string options = with_options ? load_options_of(request) : "";
    std::vector<cl_program> programs(first != nullptr ? 1 : 0, first);
    programs.reserve(others.size() + 1);
    for (const Owned<cl_program> &other : others)
        programs.push_back(other.get());
    cl_device_id device = site.hardware->device;
    auto *const notice = new LinkNotice{device, {}}; // the callback owns it, since that may come at any time
    std::future<std::string> log = notice->log.get_future();
    cl_int status = CL_SUCCESS;
    const support::SignalGuard guard = guard_signals();
    Owned<cl_program> program(cl.LinkProgram(site.context, 1, &device, options.empty() ? nullptr : options.c_str(),
                                             static_cast<cl_uint>(programs.size()), programs.data(),
                                             LinkNotice::receive, notice, &status));
    abandon_driver_at_exit();
    const bool refuses_options = status == CL_INVALID_LINKER_OPTIONS || status == CL_INVALID_BUILD_OPTIONS;
    if (refuses_options && !options.empty() && !request.is_verbatim)
        return link_programs(site, first, others, request, false);
    if (status != CL_SUCCESS && status != CL_LINK_PROGRAM_FAILURE)
        fail("link a program", status);
    // With a callback, success says only that the link has begun.
    const bool has_log = status == CL_SUCCESS || log.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    std::string text = !has_log ? "" : request.is_verbatim ? log.get() : clean_log(log.get());
    if (status == CL_SUCCESS && query<cl_build_status>(cl.GetProgramBuildInfo, program.get(), device,
                                                       CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS)
        return {std::move(program), std::move(text), true};
    return {nullptr, std::move(text)};
}

/// Compiles the objects' sources again, with additions.
Compiled link_sources(const Site &site, cl_program first, const CompileRequest &request, const Additions &additions) {
    std::vector<Owned<cl_program>> programs;
    for (const LinkInput &input : request.objects) {
        Compiled compiled = try_compile(site, *input.source, additions);
        if (!compiled.program)
            return compiled;
        programs.push_back(std::move(compiled.program));
    }
    Compiled linked = link_programs(site, first, programs, request);
    linked.has_argument_info = additions.argument_info;
    return linked;
}

/// A type's name means something only in its own source, so each source is asked about the kernels that it defines.
std::vector<KernelEntry> kernels_of_link(const Site &site, const CompileRequest &request, const Compiled &linked) {
    const std::vector<LinkInput> &objects = request.objects;
    const auto build_twin = [&](const Additions &added) { return link_sources(site, nullptr, request, added); };
    std::vector<std::vector<KernelEntry>> by_origin(objects.size());
    for (KernelEntry &kernel : read_declarations(site, linked, request.main.name, build_twin)) {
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
    check_pocl_folder(site.hardware->pocl_folder);
    std::vector<Owned<cl_program>> loaded;
    loaded.reserve(objects.size());
    for (const LinkInput &input : objects)
        loaded.push_back(load_object(site, input));
    Compiled linked = link_programs(site, first, loaded, request);
    if (linked.program || !linked.log.empty() || request.is_verbatim)
        return linked;
    // NVIDIA's linker never gives a log, and fails on the argument info of a kernel that has no parameter.
    linked = link_sources(site, first, request, {.argument_info = false});
    if (!linked.program)
        linked.log = explain_link_failure(objects);
    return linked;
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
        artifact.kernels =
            request.is_verbatim ? read_kernels(site, request, compiled) : kernels_of_link(site, request, compiled);
        artifact.load_options = load_options_of(request);
    }
    artifact.binary = SharedBytes::of(binary_of(*site.hardware, compiled.program.get()));
    return artifact;
}

} // namespace hotkern::backend::opencl
