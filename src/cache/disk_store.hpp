#pragma once

#include "cache/entry.hpp"
#include "cache/eviction.hpp"
#include "cache/folder.hpp"
#include "cache/store.hpp"

#include <atomic>

namespace hotkern::cache {

/// Entries and manifests as files in a folder.
class DiskStore : public Store {
public:
    /// Throws as Folder does.
    explicit DiskStore(const CacheSettings &settings);

    const char *kind() const override { return "disk"; }
    std::optional<std::string> get(const KeyId &id) override { return read(id.combined(), FileRole::entry); }
    void put(const KeyId &id, std::string_view entry) override { try_write(id.combined(), FileRole::entry, entry); }
    std::unique_ptr<Lease> lease(const KeyId &id) override;

    /// As `lease`, but it is never null, even in the mode `read_only`.
    std::unique_ptr<Lease> lease_of(const support::Digest &name) const;

    /// The file's bytes, or nothing if it is absent. It counts as a use, which puts off eviction.
    std::optional<std::string> read(const support::Digest &name, FileRole role);

    /// Does not count as a use. Empty if the entry is absent or damaged.
    std::optional<EntrySummary> summary(const support::Digest &name) const;

    /// Throws Error.
    void write(const support::Digest &name, FileRole role, std::string_view bytes);

    /// Warns instead of throwing, and does nothing in the mode `read_only`. True if the file was written.
    bool try_write(const support::Digest &name, FileRole role, std::string_view bytes);

    const Folder &folder() const { return folder_; }
    const Caps &caps() const { return caps_; }

private:
    void warn(const Error &error) const;

    Folder folder_;
    Caps caps_;
    bool writable_;
    double use_resolution_seconds_;
    std::atomic<bool> last_store_failed_{false};
};

} // namespace hotkern::cache
