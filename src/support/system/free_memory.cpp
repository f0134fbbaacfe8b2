#include "support/system/free_memory.hpp"

#include "support/file.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

namespace hotkern::support {

namespace {

constexpr std::uint64_t no_memory_limit = std::numeric_limits<std::uint64_t>::max();

/// Empty if there is no such file.
std::string kernel_file(const std::string &path) {
    try {
        return read_stream(path, std::size_t{1} << 20U);
    } catch (const FileError &) {
        return {};
    }
}

/// The number after `label` on the first line that starts with it.
std::optional<std::uint64_t> number_in(const std::string &path, std::string_view label = "") {
    const std::string text = kernel_file(path);
    for (const std::string_view line : split(text, '\n')) {
        if (!line.starts_with(label))
            continue;
        const std::string_view rest = trim(line.substr(label.size()));
        if (std::uint64_t number = 0; std::from_chars(rest.data(), rest.data() + rest.size(), number).ec == std::errc())
            return number;
    }
    return std::nullopt;
}

struct CgroupFiles {
    const char *mount, *limit, *usage, *reclaimable;
};

constexpr CgroupFiles cgroup_1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
                               "total_inactive_file "};
constexpr CgroupFiles cgroup_2{"/sys/fs/cgroup", "/memory.max", "/memory.current", "inactive_file "};

std::uint64_t left_in_cgroup(const std::string &folder, const CgroupFiles &files) {
    const std::optional<std::uint64_t> limit = number_in(folder + files.limit);
    if (!limit)
        return no_memory_limit;
    const std::uint64_t usage = number_in(folder + files.usage).value_or(0);
    const std::uint64_t held =
        usage - std::min(usage, number_in(folder + "/memory.stat", files.reclaimable).value_or(0));
    return *limit - std::min(*limit, held);
}

} // namespace

std::uint64_t free_memory(const std::string &root) {
    const std::optional<std::uint64_t> kilobytes = number_in(root + "/proc/meminfo", "MemAvailable:");
    std::uint64_t least = kilobytes ? *kilobytes * 1024 : no_memory_limit;
    const std::string memberships = kernel_file(root + "/proc/self/cgroup");
    for (const std::string_view line : split(memberships, '\n')) {
        const bool is_unified = line.starts_with("0::/");
        if (!is_unified && !contains(line, ":memory:/"))
            continue;
        const CgroupFiles &files = is_unified ? cgroup_2 : cgroup_1;
        // Any ancestor may have the limit, and a container often sees only its own group, at the top.
        for (std::string_view group = line.substr(line.find(":/") + 1);; group = group.substr(0, group.rfind('/'))) {
            least = std::min(least, left_in_cgroup(root + files.mount + std::string(group), files));
            if (group.empty())
                break;
        }
    }
    return least;
}

} // namespace hotkern::support
