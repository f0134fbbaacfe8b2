#include "build_flags.hpp"
#include "cache_report.hpp"
#include "command.hpp"
#include "console.hpp"
#include "progress.hpp"

#include <hotkern/cache_folder.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>

namespace hotkern::cli {

namespace {

constexpr const char *cache_footer = R"(The folder is HOTKERN_CACHE_DIR, by default ~/.cache/hotkern.
All of these are safe while other programs use it.

Examples:
  hotkern cache list
  hotkern cache show 3fa9 --source
  hotkern cache prune --max-size 500M --max-age 7d
  hotkern cache export kernels.bundle)";

constexpr const char *export_footer = R"(Use the bundle with HOTKERN_BUNDLES=FILE, or copy it into a cache with import.
Without NVRTC, only HOTKERN_BUNDLES serves CUDA programs.

Examples:
  hotkern cache export all.bundle
  hotkern cache export two.bundle 3fa9 07c1
  hotkern cache export app.bundle --compile kernels/*.cu --target sm_80,sm_90 -I include)";

void add_bundle_flag(CLI::App &command, std::string &bundle) {
    command.add_option("--bundle", bundle, "Look into this bundle, not the cache folder")->option_text("FILE");
}

/// A word that cannot be a key is wrong usage, while a key that no entry has is a failure.
template <class LookUp>
auto by_key(const LookUp &look_up) {
    try {
        return look_up();
    } catch (const ArgumentError &error) {
        throw UsageError(error.what());
    }
}

void add_cache_stats(CLI::App &cache, Invocation &invocation) {
    add_command(cache, invocation, "stats", "Show the folder, what it holds and its caps").callback([&invocation] {
        const CacheFolder folder;
        print_stats(folder.path(), folder.stats(), cache_settings(), invocation.json);
    });
}

void add_cache_list(CLI::App &cache, Invocation &invocation) {
    const auto bundle = std::make_shared<std::string>();
    CLI::App &command = add_command(cache, invocation, "list", "List the entries, the most recently used first");
    add_bundle_flag(command, *bundle);
    command.callback([bundle, &invocation] {
        print_entries(bundle->empty() ? CacheFolder().list() : Bundle::file(*bundle).list(), invocation.json);
    });
}

void add_cache_show(CLI::App &cache, Invocation &invocation) {
    struct Request {
        std::string key;
        std::string bundle;
        bool source = false;
        bool log = false;
        bool binary = false;
    };
    const auto request = std::make_shared<Request>();
    CLI::App &command = add_command(cache, invocation, "show", "Show what an entry was built from, or what it holds");
    command.add_option("KEY", request->key, "A key, or its first digits")->required();
    CLI::Option *source = command.add_flag("--source", request->source, "Print only the text that the compiler got");
    CLI::Option *log = command.add_flag("--log", request->log, "Print only the compiler's log")->excludes(source);
    command.add_flag("--binary", request->binary, "Print only the binary")->excludes(source, log);
    add_bundle_flag(command, request->bundle);
    command.callback([request, &invocation] {
        if (request->binary && invocation.json)
            throw UsageError("--binary prints raw bytes, so it cannot go with --json");
        const CacheEntryContent content = by_key([&] {
            return request->bundle.empty() ? CacheFolder().show(request->key)
                                           : Bundle::file(request->bundle).show(request->key);
        });
        if (invocation.json || !(request->source || request->log || request->binary))
            print_content(content, invocation.json);
        else
            print_bytes(request->source ? content.source : request->log ? content.log : content.binary);
    });
}

void add_cache_verify(CLI::App &cache, Invocation &invocation) {
    struct Request {
        std::string bundle;
        bool remove = false;
    };
    const auto request = std::make_shared<Request>();
    CLI::App &command = add_command(cache, invocation, "verify", "Check every entry",
                                    "Exits with status 1 if a damaged entry is left.");
    add_bundle_flag(command, request->bundle);
    command.add_flag("--remove", request->remove, "Remove the damaged ones")->excludes("--bundle");
    command.callback([request, &invocation] {
        const CacheVerification result =
            request->bundle.empty() ? CacheFolder().verify(request->remove) : Bundle::file(request->bundle).verify();
        print_verification(result, invocation.json);
        for (const CacheVerification::Damage &damage : result.damaged)
            invocation.failed = invocation.failed || !damage.removed;
    });
}

void add_cache_prune(CLI::App &cache, Invocation &invocation) {
    struct Request {
        std::optional<double> size;
        std::optional<std::uint64_t> entries;
        std::optional<double> age;
    };
    std::map<std::string, double> sizes{{"b", 1}};
    for (double factor = 1024; const std::string letter : {"k", "m", "g", "t"}) {
        sizes[letter] = sizes[letter + "b"] = sizes[letter + "ib"] = factor;
        factor *= 1024;
    }
    const std::map<std::string, double> times{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    // The settings take 0 for no cap, which nobody who asks for a prune to 0 means.
    const CLI::Validator positive(
        [](const std::string &text) {
            double number = 0;
            const bool fits = CLI::detail::lexical_cast(text, number) && number >= 1 && number < 0x1p63;
            return fits ? "" : "it takes a number of at least 1; `hotkern cache clear` removes everything";
        },
        "");

    const auto request = std::make_shared<Request>();
    CLI::App &command = add_command(cache, invocation, "prune", "Remove the least recently used, down to the caps");
    command.add_option("--max-size", request->size, "Such as 500M; default: HOTKERN_CACHE_MAX_SIZE")
        ->transform(CLI::AsNumberWithUnit(sizes))
        ->check(positive)
        ->option_text("SIZE");
    command.add_option("--max-entries", request->entries, "Default: HOTKERN_CACHE_MAX_ENTRIES")
        ->check(positive)
        ->option_text("N");
    command.add_option("--max-age", request->age, "Since last use, such as 12h or 7d; default: HOTKERN_CACHE_MAX_AGE")
        ->transform(CLI::AsNumberWithUnit(times))
        ->check(positive)
        ->option_text("TIME");
    command.callback([request, &invocation] {
        CacheSettings settings = cache_settings();
        if (request->size)
            settings.max_size = static_cast<std::uint64_t>(*request->size);
        settings.max_entries = request->entries.value_or(settings.max_entries);
        settings.max_age_seconds = request->age.value_or(settings.max_age_seconds);
        print_removal(CacheFolder(settings).prune(), invocation.json);
    });
}

void add_cache_clear(CLI::App &cache, Invocation &invocation) {
    add_command(cache, invocation, "clear", "Remove every entry").callback([&invocation] {
        print_removal(CacheFolder().clear(), invocation.json);
    });
}

struct ExportRequest {
    std::string file;
    std::vector<std::string> keys;
    std::vector<std::string> sources;
    std::vector<std::string> targets;
    BuildFlags flags;
};

/// With FILE forgotten, a source takes its place.
void check_holds_nothing_else(const std::string &file) {
    constexpr std::string_view bundle_mark = "HKBUNDL";
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored))
        return;
    std::string start(bundle_mark.size(), '\0');
    std::ifstream stream(file, std::ios::binary);
    start.resize(static_cast<std::size_t>(stream.read(start.data(), std::ssize(start)).gcount()));
    if (!bundle_mark.starts_with(start))
        throw UsageError(fmt::format(
            "{} is not a bundle, and would be lost. Give the bundle's name first, or remove that file", file));
}

Bundle bundle_to_export(const ExportRequest &request) {
    if (request.sources.empty())
        return by_key([&] { return CacheFolder().export_bundle(request.keys); });
    std::vector<Source> sources;
    sources.reserve(request.sources.size());
    for (const std::string &file : request.sources)
        sources.push_back(request.flags.source(file));
    Progress progress(1);
    progress.next(request.file);
    return Bundle::compile(sources, request.targets, request.flags.options());
}

void print_transfer(const char *verb, const char *direction, const Bundle &bundle, const std::string &file, bool json) {
    if (json)
        Json::object().set("file", file).set("entries", bundle.size()).print();
    else
        print_line(fmt::format("{} {} {} {}", verb, count_of_entries(bundle.size()), direction, file));
}

void add_cache_export(CLI::App &cache, Invocation &invocation) {
    const auto request = std::make_shared<ExportRequest>();
    CLI::App &command =
        add_command(cache, invocation, "export", "Write a bundle: of the cache, or compiled ahead", export_footer);
    command.add_option("FILE", request->file, "The bundle to write")->required();
    CLI::Option *keys = command.add_option("KEY", request->keys, "Only these entries")->option_text("...");
    CLI::Option *compile =
        command.add_option("--compile", request->sources, "Only these sources, compiled with no GPU")
            ->option_text("SOURCE...")
            ->excludes(keys);
    CLI::Option *target = add_repeated(command, "--target", request->targets, "ARCH",
                                       "A CUDA architecture to compile for, such as sm_90; may be repeated");
    compile->needs(target->delimiter(',')->needs(compile));
    const std::size_t own_flags = command.get_options().size();
    request->flags.add_to(command);
    for (std::size_t index = own_flags; index < command.get_options().size(); ++index)
        command.get_options()[index]->needs(compile);
    command.callback([request, &invocation] {
        check_holds_nothing_else(request->file);
        const Bundle bundle = bundle_to_export(*request);
        bundle.save(request->file);
        print_transfer("wrote", "to", bundle, request->file, invocation.json);
    });
}

void add_cache_import(CLI::App &cache, Invocation &invocation) {
    const auto file = std::make_shared<std::string>();
    CLI::App &command = add_command(cache, invocation, "import", "Copy a bundle's entries into the cache",
                                    "Entries are code that gets run: import only from those you trust.");
    command.add_option("FILE", *file, "The bundle to read")->required();
    command.callback([file, &invocation] {
        const Bundle bundle = Bundle::file(*file);
        CacheFolder().import_bundle(bundle);
        print_transfer("imported", "from", bundle, *file, invocation.json);
    });
}

} // namespace

void add_cache_command(CLI::App &app, Invocation &invocation) {
    CLI::App &cache = add_command(app, invocation, "cache", "Inspect, prune, export and import the cache");
    cache.require_subcommand(1);
    for (const auto add : {add_cache_stats, add_cache_list, add_cache_show, add_cache_verify, add_cache_prune,
                           add_cache_clear, add_cache_export, add_cache_import})
        add(cache, invocation);
    cache.footer(cache_footer);
}

} // namespace hotkern::cli
