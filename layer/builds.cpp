// Decides whether a build goes through the cache or to the driver.

#include "programs.hpp"
#include "report.hpp"
#include "source_name.hpp"

#include <hotkern/cache_settings.hpp>
#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::layer {

namespace {

using Notify = void(CL_CALLBACK *)(cl_program, void *);

/// Empty if the driver must judge the arguments.
std::optional<BuildCall> read_call(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
                                   Notify notify, void *user_data) {
    if ((count == 0) != (devices == nullptr) || (notify == nullptr && user_data != nullptr))
        return std::nullopt;
    const auto all = query_list<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES);
    BuildCall call;
    for (cl_device_id device : count == 0 ? all : std::vector(devices, devices + count)) {
        // PoCL lists a context's sub-devices as their parent.
        const std::optional<std::size_t> place = place_among(all, device);
        if (!place)
            return std::nullopt;
        if (std::find(call.devices.begin(), call.devices.end(), all[*place]) == call.devices.end())
            call.devices.push_back(all[*place]);
    }
    if (options != nullptr)
        call.options = options;
    return call;
}

/// A hotkern in the application, or a worker, has its own cache. It marks its builds with this define.
bool is_hotkerns(const BuildCall &call) {
    return call.options && call.options->find("-D__hotkern_") != std::string::npos;
}

/// Throws Error for what hotkern could cache, but not without changing what the application sees.
void require_faithful(const SourceProgram &program, const BuildCall &call, const std::string &name) {
    if (program.source.find('\0') != std::string::npos)
        throw Error(fmt::format("cannot cache {}: there is a NUL inside its source", name));
    // The scanner would carry these out, where the driver may refuse them. A debugger needs the driver's own files.
    const std::string options = " " + call.options.value_or("") + " ";
    for (const std::string_view option : {" -include", " -isystem", " --", " -g "})
        if (options.find(option) != std::string::npos)
            throw Error(fmt::format("cannot cache {}: it has the option {}", name, option.substr(1)));
}

std::shared_ptr<Served> serve(const SourceProgram &program, const BuildCall &call) {
    const NativeBuild build{
        program.context, {call.devices.begin(), call.devices.end()}, call.options, source_name(program.source)};
    require_faithful(program, call, build.name);
    const NativeProgram built = NativeProgram::build(build, program.source);
    if (is_making_bundle())
        for (std::size_t device = 0; device < call.devices.size(); ++device)
            built.binary(device);
    report_served(built, call.devices.size());
    return std::make_shared<Served>(call, built);
}

bool misses_are_errors() {
    try {
        return cache_settings().mode == CacheMode::require;
    } catch (const Error &) {
        return true; // HOTKERN_CACHE is misspelt, and may have meant just that
    }
}

/// One build of one program, from the end of its earlier one to the result.
class Rebuild {
public:
    explicit Rebuild(SourceProgram &program) : program_(program), one_at_a_time_(program.building) {}

    /// Empty if the driver must do it.
    std::optional<cl_int> run(const BuildCall &call) {
        std::shared_ptr<Served> earlier;
        bool is_drivers = false;
        {
            const std::lock_guard lock(programs().mutex);
            if (program_.kernels != 0)
                return CL_INVALID_OPERATION;
            earlier = std::move(program_.served);
            program_.refusal.clear();
            is_drivers = program_.is_drivers;
        }
        if (is_hotkerns(call))
            return std::nullopt;
        // The devices that this call leaves out may keep their earlier build, and only the driver can hold both.
        const auto is_left_out = [&](cl_device_id device) { return !place_among(call.devices, device); };
        if (earlier && std::any_of(earlier->call.devices.begin(), earlier->call.devices.end(), is_left_out)) {
            earlier->call.run(program_.handle);
            hand_to_driver();
            is_drivers = true;
        }
        earlier.reset();
        try {
            if (is_drivers)
                throw Error(fmt::format("cannot cache {}: the driver holds an earlier build of it",
                                        source_name(program_.source)));
            set(&SourceProgram::is_in_progress, true);
            set(&SourceProgram::served, serve(program_, call));
            return CL_SUCCESS;
        } catch (const std::exception &error) {
            report_left_to_driver(error.what());
            if (!misses_are_errors())
                return std::nullopt;
            set(&SourceProgram::refusal, fmt::format("hotkern: {}\n", error.what()));
            return CL_BUILD_PROGRAM_FAILURE;
        }
    }

    void hand_to_driver() { set(&SourceProgram::is_drivers, true); }

    ~Rebuild() { set(&SourceProgram::is_in_progress, false); }

private:
    template <class Member, class Value>
    void set(Member member, Value value) {
        const std::lock_guard lock(programs().mutex);
        program_.*member = std::move(value);
    }

    SourceProgram &program_;
    const std::lock_guard<std::mutex> one_at_a_time_;
};

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options, Notify notify,
                     void *user_data) {
    const std::shared_ptr<SourceProgram> program = find(handle).program;
    const std::optional<BuildCall> call =
        program ? read_call(program->context, count, devices, options, notify, user_data) : std::nullopt;
    // No lock is held while the application is called back.
    if (const std::optional<cl_int> status = call ? Rebuild(*program).run(*call) : std::nullopt) {
        if (notify != nullptr && (*status != CL_INVALID_OPERATION || is_pocl(call->devices[0])))
            notify(handle, user_data);
        return *status;
    }
    const cl_int status = driver.clBuildProgram(handle, count, devices, options, notify, user_data);
    if (program && status == CL_SUCCESS) {
        const std::lock_guard lock(programs().mutex);
        program->is_drivers = true;
    }
    return status;
}

} // namespace

void intercept_builds(cl_icd_dispatch &table) {
    table.clCompileProgram = driver.clCompileProgram;
    table.clLinkProgram = driver.clLinkProgram;
    table.clBuildProgram = Guarded<build_program>::call;
}

} // namespace hotkern::layer
