#include <hotkern/cache_folder.hpp>

#include "cache/cache.hpp"
#include "cache/disk_store.hpp"
#include "cache/memory_store.hpp"
#include "runtime/cache/inspection.hpp"
#include "support/log.hpp"

#include <hotkern/program.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

namespace hotkern {

struct detail::CacheFolderState {
    explicit CacheFolderState(const CacheSettings &settings) : disk(settings), wait_seconds(settings.wait_seconds) {}

    /// The most recently used first.
    std::vector<cache::OwnFile> entry_files() const {
        flush_cache();
        std::vector<cache::OwnFile> files;
        disk.folder().for_each_file([&](cache::OwnFile file) {
            if (file.role == cache::FileRole::entry)
                files.push_back(std::move(file));
        });
        std::sort(files.begin(), files.end(),
                  [](const cache::OwnFile &a, const cache::OwnFile &b) { return a.used_ns > b.used_ns; });
        return files;
    }

    std::vector<cache::OwnFile> entry_files_with(const std::vector<std::string> &keys) const {
        const std::vector<cache::OwnFile> all = entry_files();
        std::vector<support::Digest> names;
        names.reserve(all.size());
        for (const cache::OwnFile &file : all)
            names.push_back(file.name);
        std::vector<cache::OwnFile> picked;
        picked.reserve(keys.size());
        for (const std::string &key : keys)
            picked.push_back(all[runtime::pick_by_key(names, key, disk.folder().root())]);
        return picked;
    }

    /// Empty if it has been removed since it was listed. Throws FormatError for one that a build would not use.
    std::optional<std::string> sound_entry(const cache::OwnFile &listed) const {
        const std::optional<support::File> file = support::File::open(listed.path);
        if (!file)
            return std::nullopt;
        const support::FileStatus status = file->status();
        if (!disk.folder().trusts(status))
            throw support::FormatError("another user could have written it");
        std::string bytes = file->read(0, std::min(status.stamp.size, cache::max_entry_size + 1));
        runtime::open_entry(listed.name, bytes);
        return bytes;
    }

    std::string required_entry(const cache::OwnFile &listed) const {
        try {
            if (std::optional<std::string> bytes = sound_entry(listed))
                return std::move(*bytes);
            throw support::FileError("open", listed.path, ENOENT);
        } catch (const support::FormatError &error) {
            throw Error(fmt::format("the entry {} is damaged: {}. Its next build replaces it", listed.name.hex(),
                                    error.what()));
        }
    }

    cache::DiskStore disk;
    double wait_seconds;
};

namespace {

double seconds_since_1970(std::int64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / 1e9;
}

CacheRemoval reported_removal(const cache::Swept &swept, const std::string &folder) {
    if (swept.failures > 0)
        throw Error(fmt::format("cannot remove {} files from {}; check its permissions", swept.failures, folder));
    return {static_cast<std::uint64_t>(swept.removed.entries), static_cast<std::uint64_t>(swept.removed.bytes),
            swept.orphans};
}

} // namespace

CacheFolder::CacheFolder(const CacheSettings &settings) {
    state_ = std::make_shared<detail::CacheFolderState>(settings);
}

const std::string &CacheFolder::path() const {
    return state().disk.folder().root();
}

CacheStats CacheFolder::stats() const {
    flush_cache();
    CacheStats stats;
    state().disk.folder().for_each_file([&](const cache::OwnFile &file) {
        if (file.role == cache::FileRole::manifest) {
            ++stats.notes;
            stats.bytes += file.size;
        } else if (file.role == cache::FileRole::entry) {
            const double used = seconds_since_1970(file.used_ns);
            stats.least_recent_use = stats.entries == 0 ? used : std::min(stats.least_recent_use, used);
            stats.most_recent_use = std::max(stats.most_recent_use, used);
            ++stats.entries;
            stats.bytes += file.size;
        }
    });
    return stats;
}

std::vector<CacheEntry> CacheFolder::list() const {
    std::vector<CacheEntry> entries;
    for (const cache::OwnFile &file : state().entry_files()) {
        CacheEntry entry = runtime::describe_entry(file.name, file.size, state().disk.summary(file.name),
                                                   [&] { return state().required_entry(file); });
        entry.last_used = seconds_since_1970(file.used_ns);
        if (!entry.damaged || support::file_status(file.path))
            entries.push_back(std::move(entry));
    }
    return entries;
}

CacheEntryContent CacheFolder::show(std::string_view key) const {
    const cache::OwnFile file = state().entry_files_with({std::string(key)}).front();
    CacheEntryContent content = runtime::open_entry(file.name, state().required_entry(file));
    content.entry.last_used = seconds_since_1970(file.used_ns);
    return content;
}

CacheVerification CacheFolder::verify(bool remove_damaged) const {
    CacheVerification result;
    for (const cache::OwnFile &file : state().entry_files()) {
        try {
            result.entries += state().sound_entry(file) ? 1 : 0;
        } catch (const Error &error) {
            ++result.entries;
            result.damaged.push_back(
                {file.name.hex(), error.what(), remove_damaged && support::remove_file(file.path)});
        }
    }
    return result;
}

CacheRemoval CacheFolder::prune() const {
    return reported_removal(cache::prune(state().disk.folder(), state().disk.caps()), path());
}

CacheRemoval CacheFolder::clear() const {
    flush_cache(); // Deferred entries would otherwise be stored after the folder was cleared.
    cache::MemoryStore::instance().clear();
    return reported_removal(cache::clear(state().disk.folder()), path());
}

Bundle CacheFolder::export_bundle(const std::vector<std::string> &keys) const {
    flush_cache();
    cache::wait_for_builds(state().disk, keys, state().wait_seconds);
    cache::BundleWriter writer;
    if (!keys.empty()) {
        for (const cache::OwnFile &file : state().entry_files_with(keys))
            writer.add(state().required_entry(file));
        return Bundle::from_bytes(writer.finish());
    }
    for (const cache::OwnFile &file : state().entry_files()) {
        try {
            if (std::optional<std::string> bytes = state().sound_entry(file))
                writer.add(std::move(*bytes));
        } catch (const support::FormatError &error) {
            support::log(LogLevel::warn,
                         fmt::format("the entry {} is damaged, and is left out: {}", file.name.hex(), error.what()));
        }
    }
    return Bundle::from_bytes(writer.finish());
}

void CacheFolder::import_bundle(const Bundle &bundle) const {
    const detail::BundleState &source = detail::Access::state(bundle);
    if (const CacheVerification checked = bundle.verify(); !checked.damaged.empty())
        throw Error(fmt::format("cannot import {}: its entry {} is damaged: {}. Make the bundle again", source.name,
                                checked.damaged.front().key, checked.damaged.front().problem));
    cache::DiskStore &disk = state().disk;
    const std::vector<cache::BundleReader::Row> rows = source.reader.all_rows();
    for (const cache::BundleReader::Row &row : rows)
        disk.write(row.id.combined(), cache::FileRole::entry, source.reader.entry(row));
    const auto evicted = std::count_if(rows.begin(), rows.end(), [&](const cache::BundleReader::Row &row) {
        return !support::file_status(disk.folder().path_of(row.id.combined(), cache::FileRole::entry));
    });
    if (evicted > 0)
        support::log(LogLevel::warn,
                     fmt::format("{} of the {} entries of {} were evicted at once. Raise HOTKERN_CACHE_MAX_SIZE or "
                                 "HOTKERN_CACHE_MAX_ENTRIES, or name the bundle in HOTKERN_BUNDLES",
                                 evicted, rows.size(), source.name));
}

} // namespace hotkern
