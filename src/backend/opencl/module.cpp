#include "backend/opencl/module.hpp"

#include "backend/native_program.hpp"
#include "backend/opencl/function.hpp"
#include "backend/opencl/pocl_folder.hpp"
#include "support/file.hpp"

namespace hotkern::backend::opencl {

namespace {

void check_binary(const Site &site, cl_int status) {
    if (status == CL_SUCCESS)
        return;
    check_pocl_folder(site.hardware->pocl_folder);
    if (status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES)
        fail("load a program", status);
    throw RejectedBinary("the OpenCL driver rejects the binary: " + status_name(status), status);
}

CompileRequest request_from(const RequestSource &request) {
    if (!request)
        throw RejectedBinary("the artifact cannot be loaded without its source");
    return request();
}

/// `site` stands for all the devices in messages. Without options, the program is made but not built.
Owned<cl_program> build_binaries(const Site &site, std::span<const cl_device_id> devices,
                                 std::span<const SharedBytes> binaries, const std::optional<std::string> &options) {
    std::vector<std::size_t> sizes(binaries.size());
    std::vector<const unsigned char *> bytes(binaries.size());
    for (std::size_t index = 0; index < binaries.size(); ++index) {
        sizes[index] = binaries[index].view.size();
        bytes[index] = reinterpret_cast<const unsigned char *>(binaries[index].view.data());
    }
    const auto count = static_cast<cl_uint>(devices.size());
    std::vector<cl_int> binary_statuses(count, CL_SUCCESS);
    cl_int status = CL_SUCCESS;
    Owned<cl_program> program(cl.CreateProgramWithBinary(site.context, count, devices.data(), sizes.data(),
                                                         bytes.data(), binary_statuses.data(), &status));
    check_binary(site, status);
    for (const cl_int binary_status : binary_statuses)
        check_binary(site, binary_status);
    if (options)
        check_binary(site, cl.BuildProgram(program.get(), count, devices.data(),
                                           options->empty() ? nullptr : options->c_str(), nullptr, nullptr));
    return program;
}

std::shared_ptr<ClModule> load_binary(const Site &site, const Artifact &artifact, const std::string &options) {
    return std::make_shared<ClModule>(site,
                                      build_binaries(site, {&site.hardware->device, 1}, {&artifact.binary, 1}, options),
                                      PoclCode::Origin::binary, artifact);
}

class BareProgram final : public Module {
public:
    explicit BareProgram(Owned<cl_program> program) : program_(std::move(program)) {
        native = to_native(program_.get());
    }

    std::unique_ptr<Function> function(const KernelEntry &) override { return nullptr; }
    std::shared_ptr<Memory> variable(const std::string &, std::size_t &) override { return nullptr; }

private:
    Owned<cl_program> program_;
};

/// PoCL finds the unpacked files in its cache, and so only preprocesses the source.
std::shared_ptr<ClModule> load_snapshot(const Site &site, const Artifact &artifact, const CompileRequest &request) {
    try {
        unpack_snapshot(artifact.binary.view, site.hardware->pocl_folder);
    } catch (const support::FileError &) {
        // The build meets the same fault and names it, or else does without the files.
    }
    Compiled compiled = try_compile(site, request);
    if (!compiled.program)
        throw RejectedBinary("PoCL refuses the source of a snapshot:\n" + compiled.log);
    return ClModule::of_compiled(site, std::move(compiled), artifact);
}

} // namespace

ClModule::ClModule(const Site &site, Owned<cl_program> program, PoclCode::Origin origin, const Artifact &artifact)
    : site_(site), program_(std::move(program)) {
    native = to_native(program_.get());
    domain = to_native(site.context);
    if (site.hardware->is_pocl)
        late_code = std::make_shared<PoclCode>(*site.hardware, program_.get(), origin, artifact);
}

ClModule::~ClModule() {
    if (late_code)
        late_code->on_variant = nullptr; // it may own `late_code`
}

std::shared_ptr<ClModule> ClModule::of_compiled(const Site &site, Compiled compiled, const Artifact &artifact) {
    const auto origin = compiled.is_repeatable ? PoclCode::Origin::repeatable_source : PoclCode::Origin::source;
    return std::make_shared<ClModule>(site, std::move(compiled.program), origin, artifact);
}

std::shared_ptr<ClModule> ClModule::load(const Site &site, const Artifact &artifact, const RequestSource &request) {
    if (artifact.format == Format::snapshot && site.hardware->is_pocl)
        return load_snapshot(site, artifact, request_from(request));
    if (artifact.format != Format::opencl || artifact.binary.view.empty())
        check_binary(site, CL_INVALID_BINARY);

    const std::string options = artifact.load_options ? *artifact.load_options : load_options_of(request_from(request));
    // PoCL does not notice when it cannot unpack a binary into its folder, and aborts at the first launch.
    for (int attempt = 0; attempt < 4; ++attempt) {
        std::shared_ptr<ClModule> module = load_binary(site, artifact, options);
        if (module->pocl_code() == nullptr || module->pocl_code()->has_files())
            return module;
        check_pocl_folder(site.hardware->pocl_folder);
    }
    throw RejectedBinary("PoCL does not unpack the binary into " + site.hardware->pocl_folder);
}

Owned<cl_kernel> ClModule::make_kernel(const std::string &symbol) const {
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = cl.CreateKernel(program_.get(), symbol.c_str(), &status);
    if (status != CL_SUCCESS)
        fail("load the kernel " + symbol, status);
    return Owned<cl_kernel>(kernel);
}

std::unique_ptr<Function> ClModule::function(const KernelEntry &kernel) {
    return make_function(shared_from_this(), kernel);
}

std::size_t ClModule::unreported_local_memory(const std::string &symbol) {
    return hardware().hides_local_memory ? pocl_code()->static_local_memory(symbol) : 0;
}

std::shared_ptr<Memory> ClModule::variable(const std::string &, std::size_t &) {
    return nullptr; // OpenCL gives the host no access to a program's variables
}

} // namespace hotkern::backend::opencl

namespace hotkern::backend {

bool searches_working_folder_first(const Hardware &hardware) {
    const auto &own = static_cast<const opencl::ClHardware &>(hardware);
    return own.is_pocl || own.is_nvidia;
}

std::shared_ptr<Module> load_binaries(std::span<const std::shared_ptr<Device>> devices,
                                      std::span<const SharedBytes> binaries, const Artifact &like) {
    std::vector<cl_device_id> handles;
    handles.reserve(devices.size());
    for (const std::shared_ptr<Device> &device : devices)
        handles.push_back(opencl::from_native<cl_device_id>(device->hardware->native));
    const opencl::Site site{opencl::from_native<cl_context>(devices[0]->native),
                            static_cast<const opencl::ClHardware *>(devices[0]->hardware)};
    return std::make_shared<opencl::BareProgram>(opencl::build_binaries(site, handles, binaries, like.load_options));
}

} // namespace hotkern::backend
