#include "command.hpp"
#include "console.hpp"
#include "exec_process.hpp"
#include "exec_summary.hpp"

#include <hotkern/cache_folder.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

namespace hotkern::cli {

namespace {

constexpr const char *exec_footer =
    R"(Put the program and its arguments last, after --. The exit status is the program's.
Its child processes go through the cache too. HOTKERN_LOG=info gives the reason for each miss.

Examples:
  hotkern exec -- ./solver input.dat
  hotkern exec --summary -- python simulate.py
  hotkern exec --save-bundle solver.bundle -- ./solver small.dat
  hotkern exec --bundle solver.bundle -- ./solver input.dat)";

struct ExecRequest {
    bool wants_summary = false;
    std::vector<std::string> bundles;
    std::string bundle_to_save;
};

/// A hit in a bundle leaves nothing in the cache folder, so the bundles that the run had go into the new one whole.
void save_bundle_of_run(const RunSummary &summary, const ExecRequest &request) {
    const std::string &file = request.bundle_to_save;
    const CacheSettings settings = cache_settings();
    const CacheFolder folder(settings);
    std::vector<std::string> keys;
    for (const CacheEntry &entry : folder.list())
        if (summary.keys.contains(entry.key))
            keys.push_back(entry.key);
    std::vector<Bundle> parts;
    if (!keys.empty())
        parts.push_back(folder.export_bundle(keys));
    if (keys.size() < summary.keys.size())
        for (const std::vector<std::string> *paths : {&request.bundles, &settings.bundles})
            for (const std::string &path : *paths)
                parts.push_back(Bundle::file(path));
    const Bundle bundle = Bundle::merge(parts);
    std::set<std::string> missing = summary.keys;
    for (const CacheEntry &entry : bundle.list())
        missing.erase(entry.key);
    if (summary.keys.empty() || !missing.empty())
        throw Error(fmt::format("{} was not written: {}", file,
                                summary.keys.empty() ? "the program built nothing through the cache"
                                                     : "the cache folder has not kept all that the program built. "
                                                       "Check HOTKERN_CACHE and HOTKERN_CACHE_MAX_SIZE"));
    bundle.save(file);
    print_message(fmt::format("wrote {} {} to {}", bundle.size(), bundle.size() == 1 ? "entry" : "entries", file));
    if (!summary.left_to_driver.empty()) {
        print_message("it lacks the builds that were left to the driver:");
        summary.print_reasons();
    }
}

/// Returns the status as `run_to_end` does.
int run_and_report(const ExecRequest &request, const Invocation &invocation) {
    const TemporaryFile report;
    const char *const inherited = std::getenv("HOTKERN_LAYER_REPORT");
    const std::string outer_report = inherited != nullptr ? inherited : "";
    set_variable("HOTKERN_LAYER_REPORT", report.path());
    const int status = run_to_end(invocation.program);
    // An `exec` around this one counts these builds too. Each line is one write, since others append at the same time.
    if (std::error_code error; std::filesystem::exists(outer_report, error)) {
        std::ifstream own(report.path());
        std::ofstream outer(outer_report, std::ios::app);
        for (std::string line; std::getline(own, line);)
            outer << line + '\n' << std::flush;
    }
    const RunSummary summary = RunSummary::read(report.path());
    if (request.wants_summary || invocation.json || !summary.was_loaded)
        summary.print(invocation.json);
    if (!request.bundle_to_save.empty() && status != 0)
        print_message(fmt::format("{} was not written, since the program failed", request.bundle_to_save));
    else if (!request.bundle_to_save.empty())
        save_bundle_of_run(summary, request);
    return status;
}

void install_layer() {
    // The first layer is the nearest to the driver, so the others see the application's own calls.
    add_to_list_variable("OPENCL_LAYERS", installed_library("libhotkern_layer.so"));
    if (!default_loader_lacks_layers())
        return;
    const std::string stand_in = installed_library("libhotkern_preload.so");
    if (stand_in.find(' ') != std::string::npos)
        throw Error(fmt::format("this machine's OpenCL loader has no layers, and LD_PRELOAD cannot take {}, whose path "
                                "has a space. Install ocl-icd 2.3 or later, or move hotkern",
                                stand_in));
    add_to_list_variable("LD_PRELOAD", stand_in);
}

std::string absolute_path(const std::string &path) {
    return std::filesystem::absolute(expand_home(path));
}

/// The program and its children may change their working folder before they build.
void set_cache_paths(const std::vector<std::string> &given_bundles) {
    const CacheSettings settings = cache_settings(); // refuses a misspelt mode
    if (!settings.folder.empty())
        set_variable("HOTKERN_CACHE_DIR", absolute_path(settings.folder));
    for (const std::string &path : given_bundles)
        Bundle::file(path); // the layer would only warn
    std::vector<std::string> bundles = given_bundles;
    bundles.insert(bundles.end(), settings.bundles.begin(), settings.bundles.end());
    ::unsetenv("HOTKERN_BUNDLES");
    for (auto path = bundles.rbegin(); path != bundles.rend(); ++path)
        add_to_list_variable("HOTKERN_BUNDLES", absolute_path(*path));
}

void exec_program(const ExecRequest &request, const Invocation &invocation) {
    if (invocation.program.empty())
        throw UsageError("a program is needed, as in `hotkern exec -- ./solver input.dat`");
    install_layer();
    set_cache_paths(request.bundles);
    if (!request.bundle_to_save.empty()) {
        as_usage([&] {
            require_replaceable(request.bundle_to_save, Bundle::format);
            require_writable(expand_home(request.bundle_to_save));
        });
        set_variable("HOTKERN_LAYER_BINARIES", "1");
    }
    if (!request.wants_summary && !invocation.json && request.bundle_to_save.empty())
        become(invocation.program);
    end_like(run_and_report(request, invocation));
}

} // namespace

int take_program_words(int count, char **words, Invocation &invocation) {
    const auto word = [&](int index) { return std::string_view(index < count ? words[index] : ""); };
    int index = word(1) == "--json" ? 2 : 1;
    if (word(index++) != "exec")
        return count;
    while (word(index).starts_with('-') && word(index) != "--")
        index += word(index) == "--bundle" || word(index) == "--save-bundle" ? 2 : 1;
    index = std::min(index, count);
    invocation.program.assign(words + index + (word(index) == "--" ? 1 : 0), words + count);
    return index;
}

void add_exec_command(CLI::App &app, Invocation &invocation) {
    const auto request = std::make_shared<ExecRequest>();
    CLI::App &command =
        add_command(app, invocation, "exec", "Run an unchanged OpenCL program, with its builds going through the cache",
                    exec_footer);
    command.add_flag("--summary", request->wants_summary, "End with the hits, the misses and the time saved");
    command.add_option("--bundle", request->bundles, "Look into this bundle too")
        ->option_text("FILE")
        ->allow_extra_args(false);
    command.add_option("--save-bundle", request->bundle_to_save, "Write a bundle of all that the program builds")
        ->option_text("FILE");
    command.callback([request, &invocation] { exec_program(*request, invocation); });
}

} // namespace hotkern::cli
