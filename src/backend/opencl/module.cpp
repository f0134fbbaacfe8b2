#include "backend/opencl/module.hpp"

#include "backend/opencl/function.hpp"

#include <algorithm>

namespace hotkern::backend::opencl {

namespace {

void check_binary(cl_int status) {
    if (status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES)
        fail("load a program", status);
    if (status != CL_SUCCESS)
        throw RejectedBinary("the OpenCL driver rejects the binary: " + status_name(status), status);
}

} // namespace

ClModule::ClModule(const Site &site, Owned<cl_program> program, std::vector<std::string> variants)
    : site_(site), program_(std::move(program)), variants_(std::move(variants)) {
    native = to_native(program_.get());
    domain = to_native(site.context);
    compiles_late = site.hardware->is_pocl;
}

std::shared_ptr<ClModule> ClModule::load(const Site &site, const Artifact &artifact) {
    const std::size_t size = artifact.binary.view.size();
    if (artifact.format != Format::opencl || size == 0)
        check_binary(CL_INVALID_BINARY);
    const auto *bytes = reinterpret_cast<const unsigned char *>(artifact.binary.view.data());
    cl_int binary_status = CL_SUCCESS;
    cl_int status = CL_SUCCESS;
    Owned<cl_program> program(
        cl.CreateProgramWithBinary(site.context, 1, &site.hardware->device, &size, &bytes, &binary_status, &status));
    check_binary(status);
    check_binary(binary_status);
    check_binary(cl.BuildProgram(program.get(), 1, &site.hardware->device, nullptr, nullptr, nullptr));
    return std::make_shared<ClModule>(site, std::move(program), artifact.variants);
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

std::shared_ptr<Memory> ClModule::variable(const std::string &, std::size_t &) {
    return nullptr; // OpenCL gives the host no access to a program's variables
}

std::string ClModule::fetch_binary() {
    if (is_frozen_.exchange(true) && request_)
        return binary_of(compile_program(site_, *request_).program.get());
    return binary_of(program_.get());
}

bool ClModule::add_variant(const std::string &variant) {
    const std::lock_guard lock(mutex_);
    if (std::find(variants_.begin(), variants_.end(), variant) != variants_.end())
        return false;
    variants_.push_back(variant);
    return true;
}

} // namespace hotkern::backend::opencl
