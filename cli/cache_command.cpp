#include "build_flags.hpp"
#include "cache_report.hpp"
#include "command.hpp"
#include "console.hpp"
#include "number.hpp"
#include "progress.hpp"

#include <hotkern/cache_folder.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <filesystem>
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
        const CacheEntryContent content = as_usage([&] {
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

/// The cap that a flag of `prune` gives. A 0 is refused: in the settings it means no cap, not an empty cache.
template <class Value>
Value parse_cap(const char *flag, const std::string &text, std::optional<Value> (*parse)(std::string_view),
                const char *example) {
    const std::optional<Value> cap = parse(text);
    if (!cap || *cap == 0)
        throw UsageError(
            fmt::format("{} '{}': give a value above 0, such as {}. `hotkern cache clear` removes everything", flag,
                        text, example));
    return *cap;
}

void add_cache_prune(CLI::App &cache, Invocation &invocation) {
    struct Request {
        std::optional<std::string> size;
        std::optional<std::string> entries;
        std::optional<std::string> age;
    };
    const auto request = std::make_shared<Request>();
    CLI::App &command = add_command(cache, invocation, "prune", "Remove the least recently used, down to the caps");
    command.add_option("--max-size", request->size, "Such as 500M; default: HOTKERN_CACHE_MAX_SIZE")
        ->option_text("SIZE");
    command.add_option("--max-entries", request->entries, "Default: HOTKERN_CACHE_MAX_ENTRIES")->option_text("N");
    command.add_option("--max-age", request->age, "Since last use, such as 12h or 7d; default: HOTKERN_CACHE_MAX_AGE")
        ->option_text("TIME");
    command.callback([request, &invocation] {
        CacheSettings settings = cache_settings();
        if (request->size)
            settings.max_size = parse_cap("--max-size", *request->size, parse_size, "500M");
        if (request->entries)
            settings.max_entries = parse_cap("--max-entries", *request->entries, parse_count, "1000");
        if (request->age)
            settings.max_age_seconds = parse_cap("--max-age", *request->age, parse_duration, "7d");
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

/// A folder that does not exist is more likely a mistake than an empty cache.
void require_cache_folder(const std::string &file) {
    const std::string folder = CacheFolder().path();
    if (std::error_code ignored; !std::filesystem::exists(folder, ignored))
        throw Error(fmt::format("there is no cache in {}, so {} is not written. Set HOTKERN_CACHE_DIR to the folder "
                                "that was filled",
                                folder, file));
}

Bundle bundle_to_export(const ExportRequest &request) {
    if (request.sources.empty())
        return as_usage([&] { return CacheFolder().export_bundle(request.keys); });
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
    add_jobs_flag(command);
    request->flags.add_to(command);
    for (std::size_t index = own_flags; index < command.get_options().size(); ++index)
        command.get_options()[index]->needs(compile);
    command.callback([request, &invocation] {
        // A user who forgets FILE has named a source in its place.
        as_usage([&] { require_replaceable(request->file, Bundle::format); });
        const Bundle bundle = bundle_to_export(*request);
        if (bundle.size() == 0)
            require_cache_folder(request->file);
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
