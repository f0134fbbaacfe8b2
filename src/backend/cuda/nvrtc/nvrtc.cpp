#include "backend/cuda/nvrtc/nvrtc.hpp"

#include "backend/elf.hpp"
#include "support/deep_stack.hpp"
#include "support/library.hpp"
#include "support/per_process.hpp"
#include "support/signal_guard.hpp"
#include "support/system/scratch_mappings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

namespace hotkern::backend::cuda {

namespace {

constexpr const char *defines_file = "<defines>";

struct LoadedCompilers {
    std::mutex mutex;
    std::map<std::string, std::unique_ptr<Nvrtc>> by_library;
};

support::Library load_nvrtc_library(const Toolkit &toolkit) {
    try {
        const std::optional<support::File> file = support::File::open(toolkit.library);
        if (!file || library_fingerprint(*file) != toolkit.fingerprint)
            throw Error("it was replaced or removed while this process ran. Start the process again");
        // NVRTC later asks for its builtins by their bare name, and may have no path to find them by.
        if (!toolkit.builtins.empty())
            const support::Library builtins(toolkit.builtins);
        return support::Library(toolkit.library);
    } catch (const Error &error) {
        throw DeviceError(fmt::format("cannot load {}: {}", toolkit.description(), error.what()));
    }
}

/// -D also reaches NVRTC's built-in header, which breaks if a word such as `T` or `size` is a macro. The macros that
/// the header tests, such as NDEBUG, are in capitals or reserved.
bool must_follow_built_in_header(std::string_view name) {
    return !name.starts_with('_') &&
           (name.size() <= 2 || std::any_of(name.begin(), name.end(), [](char c) { return c >= 'a' && c <= 'z'; }));
}

/// Adds the options that make the defines. Returns the text of the header that one of them includes, or nothing.
std::string add_defines(const std::vector<Define> &defines, std::vector<std::string> &options) {
    std::string text;
    for (const Define &define : defines) {
        const std::string name = define.name.substr(0, define.name.find('('));
        if (must_follow_built_in_header(name))
            text += fmt::format("#undef {}\n#define {} {}\n\n", name, define.name, define.value);
        else
            options.push_back(fmt::format("-D{}={}", define.name, define.value));
    }
    if (!text.empty())
        options.push_back(std::string("--pre-include=") + defines_file);
    return text;
}

} // namespace

const Nvrtc &Nvrtc::of(const Toolkit &toolkit) {
    auto &loaded = support::per_process<LoadedCompilers>();
    const std::lock_guard lock(loaded.mutex);
    std::unique_ptr<Nvrtc> &nvrtc = loaded.by_library[toolkit.library];
    if (nvrtc == nullptr)
        nvrtc.reset(new Nvrtc(toolkit));
    return *nvrtc;
}

Nvrtc::Nvrtc(const Toolkit &toolkit) {
    const support::Library library = load_nvrtc_library(toolkit);
    const char *missing = nullptr;
#define HOTKERN_NVRTC_RESOLVE(ours, name, ...)                                                                         \
    api.ours = reinterpret_cast<decltype(api.ours)>(library.symbol(#name));                                            \
    missing = api.ours == nullptr ? #name : missing;
    HOTKERN_NVRTC_RESOLVE(error_text, nvrtcGetErrorString, int)
    HOTKERN_NVRTC_FUNCTIONS(HOTKERN_NVRTC_RESOLVE)
    if (missing != nullptr)
        throw DeviceError(fmt::format("cannot load {}: it lacks {}", toolkit.description(), missing));
    HOTKERN_NVRTC_PCH_FUNCTIONS(HOTKERN_NVRTC_RESOLVE)
#undef HOTKERN_NVRTC_RESOLVE
    if (missing != nullptr)
        api.pch_status = nullptr;

    int count = 0;
    require(api.architecture_count(&count));
    architectures.resize(static_cast<std::size_t>(count));
    require(api.architectures(architectures.data()));
    std::sort(architectures.begin(), architectures.end());
}

void Nvrtc::require(int result) const {
    if (result != nvrtc_success)
        throw DeviceError(fmt::format("NVRTC failed with {}", api.error_text(result)));
}

Output Nvrtc::run(const Job &job) const {
    std::vector<std::string> define_options;
    const std::string late_defines = add_defines(job.defines, define_options);
    std::vector<const char *> names{defines_file};
    std::vector<const char *> texts{late_defines.c_str()};
    for (const Job::File &header : job.headers) {
        names.push_back(header.name);
        texts.push_back(header.text);
    }
    std::vector<const char *> options;
    options.reserve(define_options.size() + job.options.size());
    for (const std::string &option : define_options)
        options.push_back(option.c_str());
    for (const std::string &option : job.options)
        options.push_back(option.c_str());

    _nvrtcProgram *program = nullptr;
    require(api.create(&program, job.main.text.c_str(), job.main.name.c_str(), static_cast<int>(names.size()),
                       texts.data(), names.data()));
    const std::unique_ptr<_nvrtcProgram *, decltype(api.destroy)> destroyer(&program, api.destroy);
    for (const std::string &name : job.names)
        require(api.add_name(program, name.c_str()));

    // Left to itself, NVRTC would raise the stack limit of the whole process, which helps only the main thread.
    int result = nvrtc_success;
    support::run_on_deep_stack([&] {
        // NVRTC 13.0 would take SIGINT and SIGTERM during its first compile, and end the process with status 0.
        const support::SignalGuard guard({"nvrtc"});
        const support::ScratchMappings mappings("nvrtc");
        result = api.compile(program, static_cast<int>(options.size()), options.data());
    });

    const auto fetch = [&](auto get_size, auto get) {
        std::size_t size = 0;
        require(get_size(program, &size));
        std::string bytes(size, '\0');
        if (size != 0)
            require(get(program, bytes.data()));
        return bytes;
    };
    Output output;
    output.log = fetch(api.log_size, api.log);
    output.log.resize(std::min(output.log.size(), output.log.find('\0')));
    if (can_precompile() && (output.pch_status = api.pch_status(program)) == nvrtc_pch_heap_exhausted)
        api.pch_heap_needed(program, &output.pch_heap_needed);
    if (result == nvrtc_compilation_failed || result == nvrtc_invalid_option)
        return output;
    if (result != nvrtc_success)
        throw DeviceError(fmt::format("NVRTC failed with {}\n{}", api.error_text(result), output.log));

    output.succeeded = true;
    output.cubin = fetch(api.cubin_size, api.cubin);
    output.lto_ir = fetch(api.lto_ir_size, api.lto_ir);
    output.ptx = fetch(api.ptx_size, api.ptx);
    for (const std::string &name : job.names) {
        const char *lowered = nullptr;
        api.lowered_name(program, name.c_str(), &lowered);
        output.lowered.emplace_back(lowered != nullptr ? lowered : "");
    }
    return output;
}

} // namespace hotkern::backend::cuda
