// Sources, options, programs and kernels.

#include "handles.hpp"

#include <fmt/core.h>

using namespace hotkern;
using namespace hotkern::c;

hotkern_status hotkern_source_from_file(const char *path, hotkern_language language, hotkern_source **source) {
    return create(source, [&] {
        if (language == HOTKERN_LANGUAGE_BY_EXTENSION)
            return Source::file(HOTKERN_GIVEN(path));
        return Source::file(HOTKERN_GIVEN(path), enumerator<Language::portable>(language, "hotkern_language"));
    });
}

hotkern_status hotkern_source_from_text(const char *text, hotkern_language language, const char *name,
                                        hotkern_source **source) {
    return create(source, [&] {
        return Source::text(HOTKERN_GIVEN(text), enumerator<Language::portable>(language, "language of a text"),
                            name != nullptr ? name : "");
    });
}

hotkern_status hotkern_source_from_object(const void *bytes, size_t size, const char *name, hotkern_source **source) {
    return create(source,
                  [&] { return Source::object(std::string(bytes_at(bytes, size)), name != nullptr ? name : ""); });
}

void hotkern_source_release(hotkern_source *source) {
    delete source;
}

hotkern_status hotkern_options_create(hotkern_options **options) {
    return create(options, [] { return BuildOptions(); });
}

hotkern_status hotkern_options_define(hotkern_options *options, const char *name, const char *value) {
    return guarded(
        [&] { HOTKERN_GIVEN(options)->defines.emplace_back(HOTKERN_GIVEN(name), value != nullptr ? value : "1"); });
}

hotkern_status hotkern_options_add_include_folder(hotkern_options *options, const char *path) {
    return guarded([&] { HOTKERN_GIVEN(options)->include_folders.emplace_back(HOTKERN_GIVEN(path)); });
}

hotkern_status hotkern_options_add_header(hotkern_options *options, const char *name, const char *text) {
    return guarded([&] { HOTKERN_GIVEN(options)->headers.push_back({HOTKERN_GIVEN(name), HOTKERN_GIVEN(text)}); });
}

hotkern_status hotkern_options_add_option(hotkern_options *options, const char *option) {
    return guarded([&] { HOTKERN_GIVEN(options)->options.emplace_back(HOTKERN_GIVEN(option)); });
}

hotkern_status hotkern_options_add_instance(hotkern_options *options, const char *instance) {
    return guarded([&] { HOTKERN_GIVEN(options)->instances.emplace_back(HOTKERN_GIVEN(instance)); });
}

hotkern_status hotkern_options_set_fast_math(hotkern_options *options, int on) {
    return guarded([&] { HOTKERN_GIVEN(options)->fast_math = on != 0; });
}

hotkern_status hotkern_options_set_target(hotkern_options *options, const char *target) {
    return guarded([&] { HOTKERN_GIVEN(options)->target = HOTKERN_GIVEN(target); });
}

hotkern_status hotkern_options_add_link(hotkern_options *options, const hotkern_source *source) {
    return guarded([&] { HOTKERN_GIVEN(options)->link.push_back(*HOTKERN_GIVEN(source)); });
}

hotkern_status hotkern_options_set_lto(hotkern_options *options, int on) {
    return guarded([&] { HOTKERN_GIVEN(options)->lto = on != 0; });
}

hotkern_status hotkern_options_set_compiler(hotkern_options *options, const char *compiler) {
    return guarded([&] { HOTKERN_GIVEN(options)->compiler = HOTKERN_GIVEN(compiler); });
}

hotkern_status hotkern_options_set_cache_folder(hotkern_options *options, const char *path) {
    return guarded([&] { HOTKERN_GIVEN(options)->cache_folder = HOTKERN_GIVEN(path); });
}

hotkern_status hotkern_options_set_cache_mode(hotkern_options *options, hotkern_cache_mode mode) {
    return guarded(
        [&] { HOTKERN_GIVEN(options)->cache_mode = enumerator<CacheMode::require>(mode, "hotkern_cache_mode"); });
}

void hotkern_options_release(hotkern_options *options) {
    delete options;
}

hotkern_status hotkern_program_build(const hotkern_context *context, const hotkern_source *source,
                                     const hotkern_options *options, hotkern_program **program) {
    return create(program,
                  [&] { return Program(*HOTKERN_GIVEN(context), *HOTKERN_GIVEN(source), or_defaults(options)); });
}

hotkern_status hotkern_program_get_report(const hotkern_program *program, size_t device, hotkern_build_report *report) {
    return guarded([&] {
        const BuildReport &built = HOTKERN_GIVEN(program)->report(device);
        fill(report, {.cache = static_cast<hotkern_cache_result>(built.cache),
                      .reason = built.reason.c_str(),
                      .key = built.key.c_str(),
                      .log = program->log(device).c_str(),
                      .milliseconds = built.milliseconds});
    });
}

hotkern_status hotkern_program_get_native(const hotkern_program *program, size_t device, hotkern_native *native) {
    return guarded([&] { *HOTKERN_GIVEN(native) = HOTKERN_GIVEN(program)->native(device).as<hotkern_native>(); });
}

hotkern_status hotkern_program_get_kernel(const hotkern_program *program, const char *name, hotkern_kernel **kernel) {
    return create(kernel, [&] { return HOTKERN_GIVEN(program)->kernel(HOTKERN_GIVEN(name)); });
}

void hotkern_program_release(hotkern_program *program) {
    delete program;
}

hotkern_status hotkern_kernel_get_info(const hotkern_kernel *kernel, size_t device, hotkern_kernel_info *info) {
    return guarded([&] {
        const KernelLimits &limits = HOTKERN_GIVEN(kernel)->limits(device);
        const std::size_t *const required = limits.required_local_size;
        fill(info, {.name = kernel->name().c_str(),
                    .parameter_count = kernel->signature(device).parameters.size(),
                    .max_local_size = limits.max_local_size,
                    .required_local_size = {required[0], required[1], required[2]},
                    .local_memory = limits.local_memory,
                    .registers = limits.registers});
    });
}

hotkern_status hotkern_kernel_get_parameter(const hotkern_kernel *kernel, size_t device, size_t index,
                                            hotkern_parameter *parameter) {
    return guarded([&] {
        const Signature &signature = HOTKERN_GIVEN(kernel)->signature(device);
        if (index >= signature.parameters.size())
            throw ArgumentError(fmt::format("{} has no parameter {}", to_string(signature), index));
        const Parameter &found = signature.parameters[index];
        fill(parameter, {.name = found.name.c_str(),
                         .type_name = found.type_name.c_str(),
                         .kind = static_cast<hotkern_parameter_kind>(found.kind),
                         .is_const = found.is_const,
                         .scalar = static_cast<hotkern_scalar>(found.type.scalar),
                         .lanes = found.type.lanes,
                         .bytes = found.type.size});
    });
}

hotkern_status hotkern_kernel_get_native(const hotkern_kernel *kernel, size_t device, hotkern_native *native) {
    return guarded([&] { *HOTKERN_GIVEN(native) = HOTKERN_GIVEN(kernel)->native(device).as<hotkern_native>(); });
}

void hotkern_kernel_release(hotkern_kernel *kernel) {
    delete kernel;
}
