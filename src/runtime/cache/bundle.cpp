#include "cache/activity.hpp"
#include "cache/bundle_store.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/cache/inspection.hpp"
#include "support/log.hpp"
#include "support/user_file.hpp"

#include <hotkern/program.hpp>

#include <fmt/core.h>

namespace hotkern {

namespace {

using BundleRow = cache::BundleReader::Row;

template <class Read>
auto reading_bundle(const std::string &name, Read read) {
    try {
        return read();
    } catch (const support::FormatError &error) {
        throw Error(fmt::format("cannot read {}: {}. Make the bundle again", name, error.what()));
    }
}

template <class Open>
Bundle opened_bundle(const std::string &name, Open open) {
    return detail::Access::wrap<Bundle>(
        std::make_shared<const detail::BundleState>(detail::BundleState{name, reading_bundle(name, open)}));
}

/// Those of the configuration that has these bundles, or all if that is null.
Bundle bundle_of_used_entries(const cache::AddedBundles *only) {
    // A program can be in use before its entry is stored.
    flush_cache();
    cache::BundleWriter writer;
    for (const auto &[use, where] : cache::Activity::with([](cache::Activity &activity) { return activity.used; })) {
        const auto &[id, user] = use;
        if (only != nullptr && user != only)
            continue;
        std::string entry = cache::Cache::open(where->settings, where->own_bundles)->export_entry(id);
        if (entry.empty())
            support::log(LogLevel::warn, fmt::format("the entry {} is no longer in the cache, and is left out of "
                                                     "the bundle",
                                                     id.combined().hex()));
        else
            writer.add(std::move(entry));
    }
    return Bundle::from_bytes(writer.finish());
}

std::shared_ptr<cache::Store> store_of(const Bundle &bundle) {
    const auto &state = detail::Access::shared(bundle);
    return cache::bundle_store({state, &state->reader}, state->name);
}

} // namespace

Bundle Bundle::file(const std::string &path) {
    return opened_bundle(path, [&] { return cache::BundleReader::of_file(expand_home(path)); });
}

Bundle Bundle::from_bytes(std::string bytes) {
    return opened_bundle("the bundle in memory", [&] { return cache::BundleReader::of_bytes(std::move(bytes)); });
}

Bundle Bundle::of_this_run() {
    return bundle_of_used_entries(nullptr);
}

Bundle Bundle::merge(const std::vector<Bundle> &bundles) {
    cache::BundleWriter writer;
    for (const Bundle &bundle : bundles) {
        const detail::BundleState &part = bundle.state();
        reading_bundle(part.name, [&] {
            for (const BundleRow &row : part.reader.all_rows())
                writer.add(part.reader.entry(row));
        });
    }
    return from_bytes(writer.finish());
}

std::size_t Bundle::size() const {
    return state().reader.count();
}

std::string Bundle::bytes() const {
    return reading_bundle(state().name, [&] { return state().reader.read(0, state().reader.size()); });
}

void Bundle::save(const std::string &path) const {
    const cache::BundleReader &reader = state().reader;
    // A bundle is read by seeking, which a pipe or a device does not allow.
    const std::optional<support::FileStatus> old = support::file_status(expand_home(path));
    if (old && old->kind != support::FileKind::regular)
        throw Error(fmt::format("cannot save a bundle as {}: it is not a regular file", path));
    require_replaceable(path, format);
    if (old && size() == 0 && old->stamp.size > reader.size())
        throw Error(fmt::format("the new bundle has no entries, so {} is left as it is. Check that HOTKERN_CACHE_DIR "
                                "names the cache that was filled, or remove that file",
                                path));
    constexpr std::uint64_t piece = std::uint64_t{1} << 20U;
    support::replace_user_file(path, format, 0644, [&](support::File &file) {
        reading_bundle(state().name, [&] {
            for (std::uint64_t offset = 0; offset < reader.size(); offset += piece)
                file.write(reader.read(offset, std::min(piece, reader.size() - offset)));
        });
    });
}

std::vector<CacheEntry> Bundle::list() const {
    const cache::BundleReader &reader = state().reader;
    std::vector<CacheEntry> entries;
    for (const BundleRow &row : reading_bundle(state().name, [&] { return reader.all_rows(); }))
        entries.push_back(runtime::describe_entry(row.id.combined(), row.size, reader.summary(row),
                                                  [&] { return reader.entry(row); }));
    return entries;
}

CacheEntryContent Bundle::show(std::string_view key) const {
    return reading_bundle(state().name, [&] {
        const std::vector<BundleRow> rows = state().reader.all_rows();
        std::vector<support::Digest> names;
        names.reserve(rows.size());
        for (const BundleRow &row : rows)
            names.push_back(row.id.combined());
        const std::size_t place = runtime::pick_by_key(names, key, state().name);
        return runtime::open_entry(names[place], state().reader.entry(rows[place]));
    });
}

CacheVerification Bundle::verify() const {
    const cache::BundleReader &reader = state().reader;
    CacheVerification result;
    for (const BundleRow &row : reading_bundle(state().name, [&] { return reader.all_rows(); })) {
        ++result.entries;
        try {
            reader.verified_entry(row);
        } catch (const support::FormatError &error) {
            result.damaged.push_back({row.id.combined().hex(), error.what()});
        }
    }
    return result;
}

void use_bundle(const Bundle &bundle) {
    cache::AddedBundles::of_process().add(store_of(bundle));
}

void Configuration::use_bundle(const Bundle &bundle) const {
    state().bundles->add(store_of(bundle));
}

Bundle Configuration::bundle_of_this_run() const {
    const support::LogScope scope = runtime::log_scope(*this);
    return bundle_of_used_entries(state().bundles.get());
}

} // namespace hotkern
