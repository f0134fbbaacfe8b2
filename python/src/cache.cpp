#include "bindings.hpp"
#include "host.hpp"
#include "options.hpp"

#include <hotkern/cache.hpp>
#include <hotkern/cache_folder.hpp>

namespace hotkern::python {

namespace {

using Paths = Hinted<"hotkern._hints.Path | collections.abc.Iterable[hotkern._hints.Path]">;

/// A method that reads or writes files, so it runs without the GIL.
template <class Class, class Result, class... Parameters>
auto unlocked(Result (Class::*method)(Parameters...) const) {
    return [method](const Class &self, Parameters... parameters) {
        return without_gil([&] { return (self.*method)(parameters...); });
    };
}

template <class Value>
Value setting_from(nb::handle given, std::optional<Value> (*parse)(std::string_view), const char *takes) {
    std::optional<Value> value;
    if (nb::isinstance<nb::str>(given))
        value = parse(nb::cast<std::string_view>(given));
    else if (Value number{}; nb::try_cast(given, number))
        value = number;
    else
        throw nb::type_error(nb::str("{!r} is not {}").format(given, takes).c_str());
    if (!value)
        throw ArgumentError(nb::str("{!r} is not {}").format(given, takes).c_str());
    return *value;
}

void bind_settings(nb::module_ &module) {
    auto bound = record_class<CacheSettings>(module, "CacheSettings",
                                             "Where entries are kept, and how many. See `configure_cache`.");
    const auto add_time = [&](const char *name, double CacheSettings::*member, const char *documentation) {
        bound.def_prop_rw(
            name, [member](const CacheSettings &self) { return self.*member; },
            [member](CacheSettings &self, const DurationLike &time) { self.*member = seconds_from(time); },
            documentation);
    };
    bound
        .def_prop_rw(
            "folder", [](const CacheSettings &self) { return self.folder; },
            [](CacheSettings &self, const PathLike &folder) { self.folder = path_from(folder); },
            "HOTKERN_CACHE_DIR; empty for the user's cache folder.")
        .def_rw("mode", &CacheSettings::mode, "HOTKERN_CACHE: what is read and what is written.")
        .def_prop_rw(
            "max_size", [](const CacheSettings &self) { return self.max_size; },
            [](CacheSettings &self, const SizeLike &size) { self.max_size = bytes_from(size); },
            "HOTKERN_CACHE_MAX_SIZE, in bytes; 0 for no cap.")
        .def_rw("max_entries", &CacheSettings::max_entries, "HOTKERN_CACHE_MAX_ENTRIES; 0 for no cap.")
        .def_prop_rw(
            "bundles", [](const CacheSettings &self) { return self.bundles; },
            [](CacheSettings &self, const Paths &paths) { self.bundles = paths_from(paths); },
            "HOTKERN_BUNDLES: the bundles to search.")
        .def_rw("remote", &CacheSettings::remote, "HOTKERN_REMOTE: the address of a Redis server.")
        .def_rw("shared", &CacheSettings::shared, "HOTKERN_CACHE_SHARED: trust all who can write to the folder.")
        .def_rw("remote_password", &CacheSettings::remote_password, "HOTKERN_REMOTE_PASSWORD: the server's password.")
        .def_rw("remote_secret", &CacheSettings::remote_secret,
                "HOTKERN_REMOTE_SECRET: what remote entries are signed with.")
        .def_rw("remote_read_only", &CacheSettings::remote_read_only,
                "HOTKERN_REMOTE_READ_ONLY: store nothing on the server.");
    add_time("max_age_seconds", &CacheSettings::max_age_seconds, "HOTKERN_CACHE_MAX_AGE; 0 for no cap.");
    add_time("wait_seconds", &CacheSettings::wait_seconds,
             "HOTKERN_CACHE_WAIT: the longest wait for a build by another.");
    add_time("remote_expiry_seconds", &CacheSettings::remote_expiry_seconds,
             "HOTKERN_REMOTE_EXPIRY: how long the server keeps an unused entry.");
    add_time("remote_timeout_seconds", &CacheSettings::remote_timeout_seconds,
             "HOTKERN_REMOTE_TIMEOUT: the longest wait for the server.");
    module.def(
        "cache_settings", [] { return without_gil(cache_settings); }, "A copy of the process's settings.");
    module.def(
        "set_cache_settings",
        [](const CacheSettings &settings) { run_without_gil([&] { set_cache_settings(settings); }); }, "settings"_a,
        "Applies to the builds that start from now on.");

    record_class<CacheCounters>(module, "CacheCounters", "What this process's builds have met.")
        .def_ro("hits", &CacheCounters::hits, "The sum of the next four.")
        .def_ro("memory_hits", &CacheCounters::memory_hits, "Hits in this process's memory.")
        .def_ro("disk_hits", &CacheCounters::disk_hits, "Hits in the cache folder.")
        .def_ro("bundle_hits", &CacheCounters::bundle_hits, "Hits in a bundle.")
        .def_ro("remote_hits", &CacheCounters::remote_hits, "Hits in the remote store.")
        .def_ro("misses", &CacheCounters::misses, "Builds that were compiled and stored.")
        .def_ro("bypasses", &CacheCounters::bypasses, "Builds that went past the cache.")
        .def_ro("waits", &CacheCounters::waits, "Look-ups that waited for another's build.")
        .def_ro("rejected", &CacheCounters::rejected, "Look-ups that met a damaged or refused entry.")
        .def_ro("seconds_saved", &CacheCounters::seconds_saved, "What the hits took to compile when they were made.")
        .def_ro("seconds_building", &CacheCounters::seconds_building, "The time spent compiling misses.")
        .def_ro("seconds_waiting", &CacheCounters::seconds_waiting, "The time spent waiting for others' builds.");
    module.def("cache_counters", cache_counters, "What this process's programs and `get_or_build` calls have met.");
}

void bind_entries(nb::module_ &module) {
    record_class<CacheEntry>(module, "CacheEntry", "One entry of a cache folder or a bundle.")
        .def_ro("key", &CacheEntry::key, "32 hex digits, as `show` takes them.")
        .def_prop_ro(
            "name", [](const CacheEntry &self) { return text_of(self.name); }, "What was built, such as 'saxpy.cl'.")
        .def_ro("nbytes", &CacheEntry::bytes, "The entry's size as stored.")
        .def_ro("build_seconds", &CacheEntry::build_seconds, "What building it took.")
        .def_ro("made", &CacheEntry::made, "In seconds since 1970.")
        .def_ro("last_used", &CacheEntry::last_used, "Likewise, to within a few minutes; 0 in a bundle.")
        .def_prop_ro(
            "tuned", [](const CacheEntry &self) { return text_of(self.tuned); },
            "Of a tuned kernel's result: its best point, problem and device. Otherwise empty.")
        .def_ro("damaged", &CacheEntry::damaged, "Whether the entry could not be read.");

    nb::class_<CacheEntryContent> content(module, "CacheEntryContent", "All that an entry holds.");
    const auto add_key_part = [&](const char *name, std::vector<CacheField> CacheEntryContent::*part) {
        const auto pairs = [part](const CacheEntryContent &self) -> Hinted<"list[tuple[str, str]]"> {
            nb::list list;
            for (const CacheField &field : self.*part)
                list.append(nb::make_tuple(text_of(field.label), text_of(field.value)));
            return {list};
        };
        content.def_prop_ro(name, pairs, "The labels and values of this part of the key.");
    };
    add_key_part("inputs", &CacheEntryContent::inputs);
    add_key_part("target", &CacheEntryContent::target);
    add_key_part("compiler", &CacheEntryContent::compiler);
    content.def_ro("entry", &CacheEntryContent::entry, "The entry as a listing shows it.")
        .def_ro("format", &CacheEntryContent::format,
                "'opencl', 'cubin' or 'ptx'; 'bytes' for a result of `get_or_build`.")
        .def_prop_ro(
            "binary", [](const CacheEntryContent &self) { return bytes_of(self.binary); },
            "The program's binary, or the bytes that `get_or_build` stored.")
        .def_prop_ro(
            "source", [](const CacheEntryContent &self) { return text_of(self.source); },
            "The main text that was compiled.")
        .def_prop_ro(
            "log", [](const CacheEntryContent &self) { return text_of(self.log); }, "The compiler's warnings.")
        .def_ro("kernels", &CacheEntryContent::kernels, "The program's kernels.");

    record_class<CacheVerification::Damage>(module, "CacheDamage", "A damaged entry.")
        .def_ro("key", &CacheVerification::Damage::key, "The entry's key.")
        .def_ro("problem", &CacheVerification::Damage::problem, "What is wrong with it.")
        .def_ro("removed", &CacheVerification::Damage::removed, "Whether `verify` removed it.");
    record_class<CacheVerification>(module, "CacheVerification", "What `verify` found.")
        .def_ro("entries", &CacheVerification::entries, "All that were checked.")
        .def_ro("damaged", &CacheVerification::damaged, "The entries that failed the check.");
}

void bind_bundle(nb::module_ &module) {
    nb::class_<Bundle>(module, "Bundle",
                       "Cache entries in one read-only file that works wherever it is put. It holds code that gets "
                       "run, so take bundles only from those you trust.")
        .def_static(
            "file", [](const PathLike &path) { return Bundle::file(path_from(path)); }, "path"_a,
            "Opens a bundle. Only its first bytes are read until an entry is needed.")
        .def_static(
            "from_bytes", [](const BytesLike &data) { return Bundle::from_bytes(std::string(HostBytes(data).text())); },
            "data"_a, "A bundle in memory, such as one that was broadcast.")
        .def_static(
            "of_this_run", [] { return interruptibly(Bundle::of_this_run); },
            "Every entry that this process has hit or built so far.")
        .def_static(
            "compile",
            [](const std::vector<Source> &sources, const std::vector<std::string> &targets,
               const nb::kwargs &keywords) {
                return interruptibly(
                    [=, options = build_options_from(keywords)] { return Bundle::compile(sources, targets, options); });
            },
            "sources"_a, "targets"_a, "options"_a,
            nb::sig("def compile(sources: collections.abc.Sequence[Source], targets: "
                    "collections.abc.Sequence[str], " HOTKERN_BUILD_KEYWORDS ") -> Bundle"),
            "Compiles each source for each CUDA architecture, such as 'sm_90'. Needs no GPU and no driver.")
        .def_static("merge", &Bundle::merge, "bundles"_a, "Where several have one key, the first one's entry is taken.")
        .def("__len__", &Bundle::size)
        .def("__bytes__", [](const Bundle &self) { return bytes_of(self.bytes()); })
        .def(
            "save",
            [](const Bundle &self, const PathLike &path) {
                run_without_gil([&, file = path_from(path)] { self.save(file); });
            },
            "path"_a,
            "The file appears whole or not at all. It replaces only a bundle, and never one with entries by none.")
        .def("entries", unlocked(&Bundle::list), "Lists every entry.")
        .def("show", unlocked(&Bundle::show), "key"_a, "`key` may be the first digits of one.")
        .def("verify", unlocked(&Bundle::verify), "Reads and checks everything.");
    module.def("use_bundle", use_bundle, "bundle"_a, "Makes all later builds of the process look in `bundle` too.");
}

void bind_configuration(nb::module_ &module) {
    nb::class_<Configuration>(module, "Configuration",
                              "One library's own cache settings, bundles and log function. Give it to "
                              "`Context.with_configuration`, or to a single build as `configuration=`.")
        .def(
            "__init__",
            [](Configuration *self, const nb::kwargs &changes) {
                new (self) Configuration(
                    nb::cast<CacheSettings>(imported("hotkern._settings", "changed")(cache_settings(), changes)));
            },
            "changes"_a, "It has the process's cache settings with these changes, as for `configure_cache`.")
        .def(
            "cache_settings", [](const Configuration &self) { return self.cache_settings(); },
            "A copy of its settings.")
        .def("use_bundle", &Configuration::use_bundle, "bundle"_a, "Makes its later builds look in `bundle` too.")
        .def(
            "set_log_function",
            [](const Configuration &self,
               const Hinted<"collections.abc.Callable[[str, str], object] | None"> &function) {
                self.set_log_function(function.is_none() ? LogFunction() : log_function_calling(keep(function)));
            },
            "function"_a.none(),
            "Sends the messages of its builds to `function(level, message)`; with None, where the process's go.")
        .def("set_log_level", &Configuration::set_log_level, "level"_a, "Until this is called, the process's holds.")
        .def(
            "bundle_of_this_run",
            [](const Configuration &self) { return interruptibly([self] { return self.bundle_of_this_run(); }); },
            "Every entry that was hit or built under it so far.");
}

void bind_folder(nb::module_ &module) {
    record_class<CacheStats>(module, "CacheStats", "How much a cache folder holds.")
        .def_ro("entries", &CacheStats::entries, "The number of entries.")
        .def_ro("nbytes", &CacheStats::bytes, "Of entries and notes.")
        .def_ro("notes", &CacheStats::notes, "Small files that save scanning and explain misses.")
        .def_ro("least_recent_use", &CacheStats::least_recent_use, "In seconds since 1970; 0 if there are no entries.")
        .def_ro("most_recent_use", &CacheStats::most_recent_use, "Likewise.");
    record_class<CacheRemoval>(module, "CacheRemoval", "What `prune` or `clear` removed.")
        .def_ro("entries", &CacheRemoval::entries, "The number of entries that were removed.")
        .def_ro("nbytes", &CacheRemoval::bytes, "Their size in all.")
        .def_ro("orphans", &CacheRemoval::orphans, "Temporary and lock files whose makers are gone.");

    nb::class_<CacheFolder>(module, "CacheFolder", "Inspects and tends a cache folder, safely beside those who use it.")
        .def(
            "__init__",
            [](CacheFolder *self, const Hinted<"hotkern._hints.Path | hotkern._core.CacheSettings"> &where) {
                const bool is_settings = nb::isinstance<CacheSettings>(where);
                CacheSettings settings = is_settings ? nb::cast<CacheSettings>(where) : cache_settings();
                if (!is_settings && !where.is_none())
                    settings.folder = path_from(where);
                new (self) CacheFolder(settings);
            },
            "where"_a = nb::none(), "A path, or settings with their caps; left out, the process's own folder.")
        .def_prop_ro("path", &CacheFolder::path, "Where the folder is.")
        .def("stats", unlocked(&CacheFolder::stats), "Counts what the folder holds.")
        .def("entries", unlocked(&CacheFolder::list), "The most recently used first.")
        .def("show", unlocked(&CacheFolder::show), "key"_a, "`key` may be the first digits of one.")
        .def("verify", unlocked(&CacheFolder::verify), nb::kw_only(), "remove_damaged"_a = false,
             "Reads and checks every entry.")
        .def("prune", unlocked(&CacheFolder::prune), "Removes the least recently used entries that are over the caps.")
        .def("clear", unlocked(&CacheFolder::clear), "Removes every entry.")
        .def("export_bundle", unlocked(&CacheFolder::export_bundle), "keys"_a = nb::tuple(),
             "These entries; with none, all.")
        .def(
            "import_bundle",
            [](const CacheFolder &self, const Bundle &bundle) { run_without_gil([&] { self.import_bundle(bundle); }); },
            "bundle"_a, "Copies in all of a bundle's entries, or none if one is damaged.");
}

CachedBytes get_or_build_with(const CacheKey &key,
                              const Hinted<"collections.abc.Callable[[], hotkern._hints.Bytes]"> &build,
                              const Hinted<"collections.abc.Callable[[bytes], object]"> &validator,
                              const PathLike &folder, std::optional<CacheMode> mode,
                              const std::optional<Configuration> &configuration) {
    GetOrBuildOptions options{
        {}, folder.is_none() ? "" : path_from(folder), mode, configuration.value_or(Configuration())};
    if (!validator.is_none())
        options.validator = [accepts = keep(validator)](std::string_view bytes) {
            return with_gil([&] { return static_cast<bool>(nb::bool_(nb::handle(accepts.get())(bytes_of(bytes)))); });
        };
    const auto make = [function = keep(build)] {
        return with_gil([&] { return std::string(HostBytes(nb::handle(function.get())()).text()); });
    };
    return interruptibly([=] { return get_or_build(key, make, options); });
}

void bind_any_compiler(nb::module_ &module) {
    const auto itself = nb::rv_policy::reference;
    nb::class_<CacheKey>(module, "CacheKey", "Everything that decides what a build yields. Labels explain a miss.")
        .def(nb::init<std::string>(), "name"_a, "`name` says what is built. It is no part of the key.")
        .def_prop_ro("name", &CacheKey::name, "What is built.")
        .def(
            "add",
            [](CacheKey &self, const std::string &label,
               const Hinted<"str | hotkern._hints.Bytes"> &value) -> CacheKey & {
                return nb::isinstance<nb::str>(value) ? self.add(label, nb::cast<std::string_view>(value))
                                                      : self.add(label, HostBytes(value).text());
            },
            "label"_a, "value"_a, itself, "Any text or bytes. The order of the calls counts. Returns the key.")
        .def(
            "add_file",
            [](CacheKey &self, const std::string &label, const PathLike &path) -> CacheKey & {
                return self.add_file(label, path_from(path));
            },
            "label"_a, "path"_a, itself, "A file's content, as it is at each `get_or_build`. Its path does not count.")
        .def(
            "add_source",
            [](CacheKey &self, const PathLike &path, const Paths &folders,
               const Hinted<"hotkern._hints.Defines"> &defines,
               const Hinted<"str | collections.abc.Sequence[str]"> &options) -> CacheKey & {
                return self.add_source(path_from(path),
                                       {paths_from(folders), defines_from(defines), compiler_options_from(options)});
            },
            "path"_a, nb::kw_only(), "include_folders"_a = nb::tuple(), "defines"_a = nb::tuple(),
            "options"_a = nb::tuple(), itself,
            "A C, C++, CUDA or OpenCL C file, the options, and every header that it can reach.");
    nb::class_<CachedBytes>(module, "CachedBytes", "The result of `get_or_build`.")
        .def_prop_ro(
            "data", [](const CachedBytes &self) { return bytes_of(self.bytes); },
            "What `build` returned, now or earlier.")
        .def_ro("cache", &CachedBytes::cache, "Whether it was a hit, a miss or a bypass.")
        .def_prop_ro(
            "reason", [](const CachedBytes &self) { return text_of(self.reason); }, "Empty for a hit.")
        .def_ro("key", &CachedBytes::key, "32 hex digits, as `hotkern cache show` takes them.");
    module.def("get_or_build", get_or_build_with, "key"_a, "build"_a, nb::kw_only(), "validator"_a = nb::none(),
               "cache_folder"_a = nb::none(), "cache_mode"_a = nb::none(), "configuration"_a = nb::none(),
               "The stored bytes for `key`, or else those of `build()`, which are stored. Threads, processes and "
               "machines that want one key share one call. What `validator` refuses is built again.");
}

} // namespace

std::uint64_t bytes_from(nb::handle size) {
    return setting_from(size, parse_size, "a number of bytes, or a size such as '500M' or '2G'");
}

double seconds_from(nb::handle time) {
    return setting_from(time, parse_duration, "a number of seconds, or a time such as '500ms', '10m' or '14d'");
}

void bind_cache(nb::module_ &module) {
    bind_settings(module);
    bind_entries(module);
    bind_bundle(module);
    bind_configuration(module);
    bind_folder(module);
    bind_any_compiler(module);
}

} // namespace hotkern::python
