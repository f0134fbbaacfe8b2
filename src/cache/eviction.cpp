#include "cache/eviction.hpp"

#include "support/clock.hpp"
#include "support/file_lock.hpp"
#include "support/serial.hpp"

#include <algorithm>
#include <cmath>

namespace hotkern::cache {

namespace {

// The cap on entries is there for quotas on files, so manifests count towards it too, except for this many.
constexpr std::int64_t free_manifests = 32;
constexpr double orphan_seconds = 600;
constexpr double clock_slack_seconds = 2;
constexpr double day_seconds = 86400;

double seconds_between(std::int64_t earlier_ns, std::int64_t later_ns) {
    return (static_cast<double>(later_ns) - static_cast<double>(earlier_ns)) / 1e9;
}

/// The usage file, read and locked. If the lock cannot be had, an update may be lost, which the next walk corrects.
class Ledger {
public:
    explicit Ledger(const Folder &folder)
        : lock_(folder.usage_path(), folder.file_access(), support::FileLock::Afterwards::keep_file) {
        for (double pause = 50e-6; lock_.try_take() == support::FileLock::Attempt::busy && pause < 0.02; pause *= 1.5)
            support::sleep_seconds(pause);
        if (!is_open())
            return;
        const std::string bytes = lock_.file().read(0, ledger_size + 1);
        is_foreign_ = bytes.size() > ledger_size;
        support::Reader reader(bytes);
        if (bytes.size() != ledger_size || reader.digest() != support::hash(std::string_view(bytes).substr(16)))
            return;
        // 48 bits are plenty, and leave no sum to overflow.
        const auto total = [&] { return static_cast<std::int64_t>(reader.fixed() & 0xFFFF'FFFF'FFFFU); };
        usage = {total(), total(), total()};
        walked_ns = static_cast<std::int64_t>(reader.fixed());
    }

    bool is_open() const { return lock_.file().descriptor() >= 0; }

    void write() const {
        support::Writer body;
        for (const std::int64_t total : {usage.entries, usage.manifests, usage.bytes})
            body.fixed(std::max<std::int64_t>(total, 0));
        body.fixed(walked_ns);
        if (is_open() && !is_foreign_)
            support::overwrite(lock_.file(),
                               support::Writer().digest(support::hash(body.bytes())).raw(body.bytes()).bytes());
    }

    Usage usage;
    std::int64_t walked_ns = 0; ///< 0 if the file is new or damaged, which makes a walk due.

private:
    static constexpr std::size_t ledger_size = 48;

    support::FileLock lock_;
    bool is_foreign_ = false; ///< A longer file is the user's own. It is left alone, and every store walks.
};

bool remove_if_orphaned(const Folder &folder, const OwnFile &file, std::int64_t now_ns) {
    if (file.role == FileRole::temporary)
        return std::abs(seconds_between(file.used_ns, now_ns)) > orphan_seconds && support::remove_file(file.path);
    try {
        support::FileLock lock(file.path, folder.file_access(), support::FileLock::Afterwards::remove_file);
        return lock.try_take() != support::FileLock::Attempt::busy;
    } catch (const support::FileError &) {
        return false;
    }
}

using MustGo = std::function<bool(const Usage &left, double unused_seconds)>;

/// How far the clock that dates the folder's files is ahead of this machine's, as a file server's may be. The usage
/// file was written just now.
std::int64_t clock_lead_ns(const Folder &folder) {
    const std::optional<support::FileStatus> usage = support::file_status(folder.usage_path());
    return usage ? std::max<std::int64_t>(usage->stamp.ctime_ns - support::wall_clock_ns(), 0) : 0;
}

Swept walk(const Folder &folder, const MustGo &must_go) {
    const std::int64_t lead_ns = clock_lead_ns(folder);
    std::int64_t now_ns = support::wall_clock_ns() + lead_ns;
    Swept swept;
    std::vector<OwnFile> files;
    folder.for_each_file([&](OwnFile file) {
        if (file.role == FileRole::lock || file.role == FileRole::temporary) {
            swept.orphans += remove_if_orphaned(folder, file, now_ns) ? 1 : 0;
            return;
        }
        swept.kept += usage_of(file.role, file.size);
        files.push_back(std::move(file));
    });
    // A file that is dated in the future was last used before the clock was set back, so it goes before all others.
    now_ns = support::wall_clock_ns() + lead_ns;
    const auto rank = [&](const OwnFile &file) {
        return std::pair(seconds_between(now_ns, file.used_ns) < clock_slack_seconds, file.used_ns);
    };
    std::sort(files.begin(), files.end(), [&](const OwnFile &a, const OwnFile &b) { return rank(a) < rank(b); });
    for (const OwnFile &file : files) {
        if (!must_go(swept.kept, seconds_between(file.used_ns, now_ns)))
            continue;
        // A file that cannot be removed still counts as gone, or newer ones would be removed in its place.
        swept.kept -= usage_of(file.role, file.size);
        if (support::remove_file(file.path))
            swept.removed += usage_of(file.role, file.size);
        else if (support::file_status(file.path))
            ++swept.failures;
    }
    return swept;
}

MustGo past(const Caps &caps) {
    return [caps](const Usage &left, double unused_seconds) {
        return caps.exceeded_by(left) || (caps.age_seconds > 0 && unused_seconds > caps.age_seconds);
    };
}

/// Zeroes the totals. Other processes go on adding to them during the walk, and do not start walks of their own.
void begin_walk(Ledger &ledger) {
    ledger.usage = {};
    ledger.walked_ns = support::wall_clock_ns();
    ledger.write();
}

void end_walk(const Folder &folder, const Swept &swept) {
    Ledger ledger(folder);
    ledger.usage += swept.kept;
    ledger.write();
}

Swept walk_on_request(const Folder &folder, const MustGo &must_go) {
    if (!support::file_status(folder.root() + "/v1"))
        return {};
    // A full disk is a good reason to prune, so a failure to keep the totals must not stop it.
    const auto if_possible = [](const auto &update) {
        try {
            update();
        } catch (const support::FileError &) {
        }
    };
    if_possible([&] {
        Ledger ledger(folder);
        begin_walk(ledger);
    });
    const Swept swept = walk(folder, must_go);
    if_possible([&] { end_walk(folder, swept); });
    return swept;
}

} // namespace

Usage &Usage::operator+=(const Usage &other) {
    return *this = {entries + other.entries, manifests + other.manifests, bytes + other.bytes};
}

Usage &Usage::operator-=(const Usage &other) {
    return *this = {entries - other.entries, manifests - other.manifests, bytes - other.bytes};
}

Usage usage_of(FileRole role, std::uint64_t size) {
    return {role == FileRole::entry ? 1 : 0, role == FileRole::manifest ? 1 : 0, static_cast<std::int64_t>(size)};
}

Caps::Caps(const CacheSettings &settings)
    : entries(settings.max_entries), bytes(settings.max_size), age_seconds(settings.max_age_seconds) {}

bool Caps::exceeded_by(const Usage &usage) const {
    const auto over = [](std::int64_t total, std::uint64_t cap) {
        return cap != 0 && total > 0 && static_cast<std::uint64_t>(total) > cap;
    };
    return over(usage.entries + std::max<std::int64_t>(usage.manifests - free_manifests, 0), entries) ||
           over(usage.bytes, bytes);
}

void account(const Folder &folder, const Caps &caps, const Usage &change) {
    {
        Ledger ledger(folder);
        if (!ledger.is_open())
            return;
        ledger.usage += change;
        const double interval = caps.age_seconds > 0 ? std::min(day_seconds, caps.age_seconds / 4) : day_seconds;
        const double since_walk = std::abs(seconds_between(ledger.walked_ns, support::wall_clock_ns()));
        if (!caps.exceeded_by(ledger.usage) && since_walk < interval) {
            ledger.write();
            return;
        }
        begin_walk(ledger);
    }
    Caps lower = caps;
    lower.entries -= caps.entries / 10;
    lower.bytes -= caps.bytes / 10;
    end_walk(folder, walk(folder, past(lower)));
}

Swept prune(const Folder &folder, const Caps &caps) {
    return walk_on_request(folder, past(caps));
}

Swept clear(const Folder &folder) {
    return walk_on_request(folder, [](const Usage &, double) { return true; });
}

} // namespace hotkern::cache
