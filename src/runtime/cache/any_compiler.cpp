// get_or_build: the cache for any compiler.

#include <hotkern/cache.hpp>

#include "cache/activity.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/cache/get_or_build.hpp"
#include "runtime/cache/inspection.hpp"
#include "scanner/external_compiler.hpp"
#include "support/path.hpp"

#include <hotkern/utility.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

/// A CacheKey with its files as they are now.
class detail::KeyResolver {
public:
    explicit KeyResolver(const CacheKey &described) {
        key.name = described.name_;
        key.target = {runtime::any_bytes_target()};
        const auto sources = std::count_if(described.parts_.begin(), described.parts_.end(),
                                           [](const auto &part) { return part.kind == CacheKey::Kind::source; });
        for (const CacheKey::Part &part : described.parts_) {
            if (part.kind == CacheKey::Kind::value)
                key.inputs.push_back({part.label, part.value_or_path});
            else if (part.kind == CacheKey::Kind::file)
                read_plain_file(part.label, part.value_or_path);
            else
                read_source(part.value_or_path, part.options, sources > 1);
        }
    }

    /// With these, a file that is edited and edited back is seen to have changed.
    std::vector<support::FileStamp> stamps() const {
        std::vector<support::FileStamp> result;
        result.reserve(paths_.size());
        for (const std::string &path : paths_)
            result.push_back(support::file_status(path).value_or(support::FileStatus{}).stamp);
        return result;
    }

    cache::Key key;
    std::string bypass_reason;

private:
    void read_plain_file(const std::string &label, const std::string &path) {
        key.inputs.push_back({label, support::hash(support::read_file(path, cache::max_payload_size)).hex()});
        paths_.push_back(path);
    }

    void read_source(const std::string &path, const SourceOptions &options, bool one_of_several) {
        scanner::Request request;
        request.name = path;
        request.folder = support::parent_path(path);
        request.text = scanner::read_text(path);
        for (const std::string &folder : options.include_folders)
            request.include_folders.push_back(expand_home(folder));
        request.defines = options.defines;
        request.options = options.options;
        const scanner::Scan scan = scanner::scan_for_external_compiler(std::move(request));

        // The extension picks the language, and the name ends up in objects.
        const std::string name(support::file_name(path));
        key.inputs.push_back({"source file", name});
        for (const support::Field &field : scan.fields)
            key.inputs.push_back({one_of_several ? field.label + " of " + name : field.label, field.value});
        paths_.push_back(path);
        for (const scanner::Origin &origin : scan.origins)
            paths_.push_back(origin.path);
        if (bypass_reason.empty())
            bypass_reason = scan.bypass_reason;
    }

    std::vector<std::string> paths_;
};

namespace {

bool files_held_still(const CacheKey &described, const detail::KeyResolver &before,
                      const std::vector<support::FileStamp> &stamps) {
    try {
        return detail::KeyResolver(described).key.inputs == before.key.inputs && before.stamps() == stamps;
    } catch (const Error &) {
        return false;
    }
}

} // namespace

CacheKey &CacheKey::add(std::string label, std::string_view value) {
    constexpr std::size_t longest_kept = 256;
    const bool is_short_text = value.size() <= longest_kept && value.find('\0') == std::string_view::npos;
    // A value that looks like a digest is hashed too, so that it cannot be taken for the bytes that it is the digest
    // of.
    const bool is_kept = is_short_text && !support::Digest::from_hex(value);
    parts_.push_back({Kind::value, std::move(label), is_kept ? std::string(value) : support::hash(value).hex(), {}});
    return *this;
}

CacheKey &CacheKey::add_file(std::string label, std::string path) {
    parts_.push_back({Kind::file, std::move(label), std::move(path), {}});
    return *this;
}

CacheKey &CacheKey::add_source(std::string path, SourceOptions options) {
    parts_.push_back({Kind::source, {}, std::move(path), std::move(options)});
    return *this;
}

CachedBytes get_or_build(const CacheKey &key, const std::function<std::string()> &build,
                         const GetOrBuildOptions &options) {
    if (!build)
        throw ArgumentError(fmt::format("get_or_build: {} has no function to build it", key.name()));
    const detail::KeyResolver resolved(key);
    if (resolved.key.inputs.empty())
        throw ArgumentError(fmt::format("get_or_build: the key of {} is empty, and its name alone does not count. "
                                        "Add what decides the result",
                                        key.name()));
    const cache::KeyId id = resolved.key.id();
    std::string bytes;
    const cache::Accept accept = [&](const cache::FoundPointer &found) {
        if (options.validator && !options.validator(found->payload))
            return false;
        bytes = found->payload;
        return true;
    };
    const auto build_and_check = [&]() -> runtime::Product {
        const std::vector<support::FileStamp> stamps = resolved.stamps();
        bytes = build();
        if (!files_held_still(key, resolved, stamps))
            return {{}, "one of its files changed while it was being built"};
        return {bytes};
    };
    const support::LogScope scope = runtime::log_scope(options.configuration);
    const std::shared_ptr<cache::Cache> store =
        runtime::cache_for(options.configuration, options.cache_folder, options.cache_mode);
    const runtime::Outcome outcome =
        runtime::get_or_build({store.get(), resolved.key, id, resolved.bypass_reason, accept, build_and_check});
    return {std::move(bytes), outcome.result, outcome.reason, id.combined().hex()};
}

CacheCounters cache_counters() {
    return cache::Activity::with([](const cache::Activity &activity) { return activity.counts; });
}

} // namespace hotkern
