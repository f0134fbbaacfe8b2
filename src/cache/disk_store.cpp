#include "cache/disk_store.hpp"

#include "support/clock.hpp"
#include "support/file_lock.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

namespace hotkern::cache {

namespace {

/// How old a file's time of last use may get before a hit writes it anew. A small cache turns over sooner, so it
/// needs finer times to tell which entry was used least recently.
double use_resolution(const Caps &caps) {
    double seconds = 600;
    if (caps.entries != 0)
        seconds = std::min(seconds, static_cast<double>(caps.entries) / 100);
    if (caps.bytes != 0)
        seconds = std::min(seconds, static_cast<double>(caps.bytes) / 10e6);
    if (caps.age_seconds > 0)
        seconds = std::min(seconds, caps.age_seconds / 16);
    return seconds;
}

/// Folders are made only when they turn out to be missing, which may be at any time.
template <class Make>
auto in_place_for(const Folder &folder, const support::Digest &name, Make make) {
    try {
        return make();
    } catch (const support::FileError &error) {
        if (error.error_number() != ENOENT)
            throw;
    }
    folder.make_place_for(name);
    return make();
}

class FileLease : public Lease {
public:
    FileLease(const Folder &folder, const support::Digest &name)
        : folder_(folder), name_(name), lock_(folder.path_of(name, FileRole::lock), folder.file_access(),
                                              support::FileLock::Afterwards::remove_file) {}

    bool try_take() override {
        using Attempt = support::FileLock::Attempt;
        try {
            const Attempt attempt = in_place_for(folder_, name_, [&] { return lock_.try_take(); });
            if (attempt == Attempt::unsupported)
                support::warn_once("cache locks",
                                   fmt::format("file locks do not work in {}, so several processes may build the "
                                               "same program. Set HOTKERN_CACHE_DIR to a local folder to avoid that",
                                               folder_.root()));
            return attempt != Attempt::busy;
        } catch (const Error &) {
            return true; // storing will fail too, and gives the warning
        }
    }

    bool is_awaited() override { return lock_.is_awaited(); }
    bool holder_is_suspended() override { return lock_.holder_is_stopped(); }

private:
    const Folder &folder_;
    support::Digest name_;
    support::FileLock lock_;
};

} // namespace

DiskStore::DiskStore(const CacheSettings &settings)
    : folder_(settings), caps_(settings), writable_(settings.mode != CacheMode::read_only),
      use_resolution_seconds_(use_resolution(caps_)) {}

std::unique_ptr<Lease> DiskStore::lease(const KeyId &id) {
    // Where a result cannot be stored, a lease would only make the others build one after another.
    return writable_ && !last_store_failed_ ? lease_of(id.combined()) : nullptr;
}

std::unique_ptr<Lease> DiskStore::lease_of(const support::Digest &name) const {
    return std::make_unique<FileLease>(folder_, name);
}

std::optional<std::string> DiskStore::read(const support::Digest &name, FileRole role) {
    try {
        const std::optional<support::File> file = support::open_without_trace(folder_.path_of(name, role));
        if (!file)
            return std::nullopt;
        const support::FileStatus status = file->status();
        if (status.kind != support::FileKind::regular || status.stamp.size > max_entry_size)
            return std::string(); // The caller finds an empty file to be damaged.
        if (!folder_.trusts(status))
            throw Error(
                fmt::format("another user could have written {}, and HOTKERN_CACHE_SHARED is not set", file->path()));
        const double unused_ns =
            static_cast<double>(support::wall_clock_ns()) - static_cast<double>(status.stamp.mtime_ns);
        if (writable_ && std::abs(unused_ns) > use_resolution_seconds_ * 1e9)
            support::touch(*file);
        return file->read(0, status.stamp.size);
    } catch (const Error &error) {
        warn(error);
        return std::nullopt;
    }
}

std::optional<EntrySummary> DiskStore::summary(const support::Digest &name) const {
    try {
        const std::optional<support::File> file = support::File::open(folder_.path_of(name, FileRole::entry));
        if (!file)
            return std::nullopt;
        auto summary = summarise_entry([&](std::size_t size) { return file->read(0, size); });
        return summary && summary->head.id.combined() == name ? std::move(summary) : std::nullopt;
    } catch (const support::FileError &) {
        return std::nullopt;
    }
}

void DiskStore::write(const support::Digest &name, FileRole role, std::string_view bytes) {
    if (caps_.bytes != 0 && bytes.size() > caps_.bytes)
        throw Error(fmt::format("an entry of {} bytes is larger than HOTKERN_CACHE_MAX_SIZE", bytes.size()));
    const std::string path = folder_.path_of(name, role);
    Usage change = usage_of(role, bytes.size());
    if (const std::optional<support::FileStatus> old = support::file_status(path))
        change -= usage_of(role, old->stamp.size);
    in_place_for(folder_, name, [&] {
        support::PendingFile pending(path, folder_.file_access());
        pending.file().write(bytes);
        pending.commit();
    });
    account(folder_, caps_, change);
}

bool DiskStore::try_write(const support::Digest &name, FileRole role, std::string_view bytes) {
    try {
        if (writable_)
            write(name, role, bytes);
        if (role == FileRole::entry)
            last_store_failed_ = false;
        return writable_;
    } catch (const Error &error) {
        // A hit may refresh a manifest, and hits in a folder that cannot be written are no fault.
        if (role == FileRole::entry) {
            last_store_failed_ = true;
            warn(error);
        }
        return false;
    }
}

void DiskStore::warn(const Error &error) const {
    support::warn_once("cache folder " + folder_.root(),
                       fmt::format("{}. Builds go on, but may be repeated. Mend the cache folder, or set "
                                   "HOTKERN_CACHE_DIR to another",
                                   error.what()));
}

} // namespace hotkern::cache
