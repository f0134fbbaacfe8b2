#include "build_flags.hpp"

#include <hotkern/async.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace hotkern::cli {

CLI::Option *add_repeated(CLI::App &command, const std::string &name, std::vector<std::string> &values,
                          const std::string &value_name, const std::string &description) {
    const auto keep = [&values](const CLI::results_t &given) {
        values = given;
        return true;
    };
    return command.add_option(name, keep, description)->take_all()->option_text(value_name);
}

CLI::Option *add_jobs_flag(CLI::App &command) {
    const auto apply = [](const unsigned &jobs) {
        JobSettings settings = job_settings();
        settings.jobs = jobs;
        set_job_settings(settings);
    };
    return command
        .add_option_function<unsigned>("-j,--jobs", apply, "Compiles at a time; default: HOTKERN_JOBS, or the cores")
        ->check(CLI::Range(1, 4096))
        ->option_text("N");
}

void BuildFlags::add_to(CLI::App &command) {
    const std::string group = "Build flags";
    add_repeated(command, "-I", options_.include_folders, "DIR", "Look for headers in this folder")->group(group);
    add_repeated(command, "-D", defines_, "NAME[=VALUE]", "Define a macro; its value defaults to 1")->group(group);
    add_repeated(command, "--option", options_.options, "TEXT", "Give this to the compiler, unaltered")->group(group);
    add_repeated(command, "--set", values_, "NAME=VALUE", "A template's value: 16, 0.5, f32, [2,3] or text")
        ->group(group);
    add_repeated(command, "--instance", options_.instances, "NAME", "Build a C++ template kernel: 'scale<float, 4>'")
        ->group(group);
    add_repeated(command, "--link", link_, "FILE", "Link with this source or ready object")->group(group);
    command.add_flag("!--no-lto", options_.lto, "Link without optimising across the sources")->group(group);
    command.add_option("--compiler", options_.compiler, "nvrtc, the default, or nvcc for CUDA files with host code")
        ->check(CLI::IsMember({"nvrtc", "nvcc"}))
        ->option_text("NAME")
        ->group(group);
    command.add_flag("--fast-math", options_.fast_math, "Trade floating-point accuracy for speed")->group(group);
    command.add_flag("!--no-prelude", options_.prelude, "Build a portable source without the prelude")->group(group);
    command.add_option("--keep", options_.keep_folder, "Save the compiler's inputs under this folder")
        ->option_text("DIR")
        ->group(group);
    command.add_option("--language", language_, "opencl, cuda or portable; default by extension: .cl, .cu, .hk")
        ->check(CLI::IsMember({"opencl", "cuda", "portable"}))
        ->option_text("NAME")
        ->group(group);
    command.add_option("--device", device_, "cuda, opencl:1, or part of a name; default: the best for the language")
        ->option_text("CHOICE")
        ->group(group);
}

Source BuildFlags::source(const std::string &file) const {
    for (const Language language : languages())
        if (language_ == to_string(language))
            return Source::file(file, language);
    try {
        return Source::file(file);
    } catch (const Error &) {
        throw Error(fmt::format("cannot tell the language of {}: name the file .cl, .cu or .hk, or give --language "
                                "opencl, cuda or portable",
                                file));
    }
}

BuildOptions BuildFlags::options() const {
    BuildOptions options = options_;
    std::erase(options.options, "");
    for (const std::string &define : defines_) {
        const std::size_t equals = define.find('=');
        if (define.empty() || equals == 0)
            throw UsageError(fmt::format("-D '{}' names no macro: write -D NAME or -D NAME=VALUE", define));
        options.defines.emplace_back(define.substr(0, equals),
                                     equals == std::string::npos ? "1" : define.substr(equals + 1));
    }
    for (const std::string &value : values_) {
        const std::size_t equals = value.find('=');
        if (equals == 0 || equals == std::string::npos)
            throw UsageError(fmt::format("--set '{}' needs a name and a value: write --set NAME=VALUE", value));
        options.values.push_back({value.substr(0, equals), TemplateValue::parse(value.substr(equals + 1))});
    }
    for (const std::string &file : link_) {
        try {
            options.link.push_back(Source::file(file));
        } catch (const Error &) {
            options.link.push_back(source(file));
        }
    }
    return options;
}

std::vector<Device> BuildFlags::devices(Language language) const {
    return choose_devices(device_, language);
}

void add_report(Json &line, const BuildReport &report) {
    line.set("cache", to_string(report.cache)).set("reason", report.reason).set("key", report.key);
    line.set("build_ms", report.milliseconds);
}

std::string describe_milliseconds(double milliseconds) {
    return fmt::format("{:.{}f} ms", milliseconds, milliseconds < 10 ? 2 : milliseconds < 100 ? 1 : 0);
}

std::string describe(const BuildReport &report) {
    const std::string reason = report.reason.empty() ? "" : fmt::format(" ({})", report.reason);
    return fmt::format("{} in {}{}", to_string(report.cache), describe_milliseconds(report.milliseconds), reason);
}

} // namespace hotkern::cli
