#pragma once

#include "support/hash.hpp"
#include "support/pending_file.hpp"

#include <hotkern/cache_settings.hpp>

#include <functional>
#include <string>

// The cache folder. NAME is 32 hex digits, and X is the first of them.
//
//   CACHEDIR.TAG is in v1/, so that backups skip only what hotkern made
//   v1/usage                       running totals: see eviction.hpp
//   v1/X/NAME.entry, NAME.note     a file's mtime is the time of its last use
//   v1/X/NAME.lock                 while NAME is being built
//   v1/X/NAME.*.TOKEN.tmp          while a file is being written

namespace hotkern::cache {

enum class FileRole { entry, manifest, lock, temporary };

struct OwnFile {
    std::string path;
    FileRole role;
    support::Digest name;
    std::uint64_t size;
    std::int64_t used_ns;
};

/// Where a cache's files lie, and whose files are trusted.
class Folder {
public:
    /// Throws Error, which names the setting, if there is no folder or it cannot be trusted. It need not exist yet.
    explicit Folder(const CacheSettings &settings);

    const std::string &root() const { return root_; }
    std::string path_of(const support::Digest &name, FileRole role) const;
    std::string usage_path() const { return root_ + "/v1/usage"; }

    support::FileAccess file_access() const;

    /// Whether a file can only have been written by someone who is trusted.
    bool trusts(const support::FileStatus &file) const;

    /// Makes the folders that `path_of(name)` needs. Throws Error.
    void make_place_for(const support::Digest &name) const;

    /// Visits the files that hotkern made, and no others.
    void for_each_file(const std::function<void(OwnFile)> &visit) const;

private:
    void require_trust(const support::FileStatus &folder) const;

    std::string root_;
    std::string home_; ///< Set if the root lies in it by default. A home folder is never created.
    bool shared_;
    std::uint32_t user_;
    std::uint32_t others_permissions_ = 0;
};

} // namespace hotkern::cache
