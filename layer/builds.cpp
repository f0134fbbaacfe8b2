// Decides whether a build goes through the cache or to the driver.

#include "programs.hpp"
#include "report.hpp"
#include "source_name.hpp"

#include <hotkern/cache_settings.hpp>
#include <hotkern/error.hpp>
#include <hotkern/log.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::layer {

namespace {

using Notify = void(CL_CALLBACK *)(cl_program, void *);

/// Empty if the driver must judge the arguments.
std::optional<BuildCall> read_call(BuildCall::Kind kind, cl_context context, cl_uint count, const cl_device_id *devices,
                                   const char *options, Notify notify, void *user_data) {
    if ((count == 0) != (devices == nullptr) || (notify == nullptr && user_data != nullptr))
        return std::nullopt;
    const auto all = query_list<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES);
    BuildCall call{kind};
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
    return call.devices.empty() ? std::nullopt : std::optional(std::move(call));
}

/// A hotkern in the application, or a worker, has its own cache. It marks its builds with this define.
bool is_hotkerns(const BuildCall &call) {
    return call.options && call.options->find("-D__hotkern_") != std::string::npos;
}

/// Throws Error for what hotkern could cache, but not without changing what the application sees.
void require_faithful(const std::string &source, const BuildCall &call, const std::string &name) {
    if (source.find('\0') != std::string::npos)
        throw Error(fmt::format("cannot cache {}: there is a NUL inside its source", name));
    // The scanner would carry these out, where the driver may refuse them. A debugger needs the driver's own files.
    std::string options = " " + call.options.value_or("") + " ";
    std::replace_if(
        options.begin(), options.end(), [](char c) { return c >= '\t' && c <= '\r'; }, ' ');
    for (const std::string_view option : {" -include", " -isystem", " --", " -g "})
        if (options.find(option) != std::string::npos)
            throw Error(fmt::format("cannot cache {}: it has the option {}", name, option.substr(1)));
    if (options.find("-I") != std::string::npos && options.find_first_of("'\\") != std::string::npos)
        throw Error(fmt::format("cannot cache {}: drivers read ' and \\ in an include folder differently", name));
}

NativeProgram through_cache(const NativeBuild &build, const std::string &source, const BuildCall &call) {
    if (call.kind == BuildCall::Kind::build)
        return NativeProgram::build(build, source);
    if (call.kind == BuildCall::Kind::compile)
        return NativeProgram::compile(build, source, call.headers);
    std::vector<NativeProgram> objects;
    objects.reserve(call.objects.size());
    for (const std::shared_ptr<Served> &object : call.objects)
        objects.push_back(object->program);
    return NativeProgram::link(build, objects);
}

std::shared_ptr<Served> serve(cl_context context, const std::string &source, const BuildCall &call) {
    const NativeBuild build{context, {call.devices.begin(), call.devices.end()}, call.options, source_name(source)};
    require_faithful(source, call, build.name);
    const NativeProgram built = through_cache(build, source, call);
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
            if (program_.kernels != 0 || (program_.served && program_.served->call.kind == BuildCall::Kind::link))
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
            earlier->call.run(program_.context, program_.handle);
            set(&SourceProgram::is_drivers, true);
            is_drivers = true;
        }
        earlier.reset();
        try {
            if (is_drivers)
                throw Error(fmt::format("cannot cache {}: the driver holds an earlier build of it",
                                        source_name(program_.source)));
            set(&SourceProgram::is_in_progress, true);
            set(&SourceProgram::served, serve(program_.context, program_.source, call));
            return CL_SUCCESS;
        } catch (const std::exception &error) {
            report_left_to_driver(error.what());
            if (!misses_are_errors())
                return std::nullopt;
            set(&SourceProgram::refusal, fmt::format("hotkern: {}\n", error.what()));
            return call.kind == BuildCall::Kind::build ? CL_BUILD_PROGRAM_FAILURE : CL_COMPILE_PROGRAM_FAILURE;
        }
    }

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

/// `call` is empty if the driver must judge the arguments. `in_driver` passes them on as they came.
template <class InDriver>
cl_int build_or_pass_on(const std::shared_ptr<SourceProgram> &program, const std::optional<BuildCall> &call,
                        Notify notify, void *user_data, InDriver in_driver) {
    // No lock is held while the application is called back.
    if (const std::optional<cl_int> status = call ? Rebuild(*program).run(*call) : std::nullopt) {
        if (notify != nullptr && (*status != CL_INVALID_OPERATION || is_pocl(call->devices[0])))
            notify(program->handle, user_data);
        return *status;
    }
    const cl_int status = in_driver();
    if (program && status == CL_SUCCESS) {
        std::shared_ptr<Served> outdated; // outlives the lock
        const std::lock_guard lock(programs().mutex);
        program->is_drivers = true;
        if (program->kernels == 0)
            outdated = std::move(program->served);
    }
    return status;
}

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options, Notify notify,
                     void *user_data) {
    const std::shared_ptr<SourceProgram> program = find(handle).program;
    std::optional<BuildCall> call;
    if (program)
        call = read_call(BuildCall::Kind::build, program->context, count, devices, options, notify, user_data);
    return build_or_pass_on(program, call, notify, user_data,
                            [&] { return driver.clBuildProgram(handle, count, devices, options, notify, user_data); });
}

/// False if one of them is not a source that the layer knows.
bool read_headers(cl_uint count, const cl_program *headers, const char **names, BuildCall &call) {
    if ((count == 0) != (headers == nullptr) || (count == 0) != (names == nullptr))
        return false;
    for (cl_uint index = 0; index < count; ++index) {
        const Found header = find(headers[index]);
        if (!header.program || names[index] == nullptr)
            return false;
        call.headers.push_back({names[index], header.program->source});
    }
    return true;
}

cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                       cl_uint header_count, const cl_program *headers, const char **names, Notify notify,
                       void *user_data) {
    const std::shared_ptr<SourceProgram> program = find(handle).program;
    std::optional<BuildCall> call;
    if (program)
        call = read_call(BuildCall::Kind::compile, program->context, count, devices, options, notify, user_data);
    if (call && !read_headers(header_count, headers, names, *call))
        call.reset();
    return build_or_pass_on(program, call, notify, user_data, [&] {
        return driver.clCompileProgram(handle, count, devices, options, header_count, headers, names, notify,
                                       user_data);
    });
}

/// Throws Error if the link cannot come through the cache.
cl_program serve_link(cl_context context, const BuildCall &call, cl_uint input_count) {
    if (call.objects.size() < input_count)
        throw Error("cannot cache a link: one of its inputs is a library, a binary or the driver's own");
    if (call.options.value_or("").find("-create-library") != std::string::npos)
        throw Error("cannot cache the link of a library");
    std::shared_ptr<Served> served = serve(context, "", call);
    cl_program handle = driver_program(context, "\n");
    if (handle == nullptr)
        throw Error("cannot cache a link: the driver makes no program to stand for it");
    const std::shared_ptr<SourceProgram> program = add_program(handle, context, "");
    const std::lock_guard lock(programs().mutex);
    program->served = std::move(served);
    return handle;
}

cl_program CL_API_CALL link_program(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
                                    cl_uint input_count, const cl_program *inputs, Notify notify, void *user_data,
                                    cl_int *status) try {
    std::optional<BuildCall> call =
        read_call(BuildCall::Kind::link, context, count, devices, options, notify, user_data);
    std::vector<cl_program> for_driver(inputs, inputs != nullptr ? inputs + input_count : inputs);
    for (cl_program &input : for_driver)
        if (const Found found = find(input); found.served) {
            input = found.served->hidden;
            if (call && found.program->context == context)
                call->objects.push_back(found.served);
        }
    cl_program linked = nullptr;
    bool is_refused = false;
    try {
        linked = call && !call->objects.empty() ? serve_link(context, *call, input_count) : nullptr;
    } catch (const Error &error) {
        report_left_to_driver(error.what());
        is_refused = misses_are_errors();
        if (is_refused) // there is no program whose log could say it
            log_message(LogLevel::warn, error.what());
    }
    // A link that fails is done again here, since each driver has its own way to tell of that.
    if (linked == nullptr && !is_refused)
        return driver.clLinkProgram(context, count, devices, options, input_count,
                                    for_driver.empty() ? inputs : for_driver.data(), notify, user_data, status);
    if (status != nullptr)
        *status = is_refused ? CL_LINK_PROGRAM_FAILURE : CL_SUCCESS;
    if (notify != nullptr && !is_refused)
        notify(linked, user_data);
    return linked;
} catch (const std::exception &) {
    if (status != nullptr)
        *status = CL_OUT_OF_HOST_MEMORY;
    return nullptr;
}

} // namespace

void intercept_builds(cl_icd_dispatch &table) {
    table.clBuildProgram = Guarded<build_program>::call;
    table.clCompileProgram = Guarded<compile_program>::call;
    table.clLinkProgram = link_program;
}

} // namespace hotkern::layer
