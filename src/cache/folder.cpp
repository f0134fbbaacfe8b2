#include "cache/folder.hpp"

#include "support/environment.hpp"
#include "support/identity.hpp"
#include "support/path.hpp"

#include <hotkern/utility.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::cache {

namespace {

constexpr std::string_view role_extensions[] = {".entry", ".note", ".lock"};
constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::uint32_t root_user = 0;
constexpr std::uint32_t inherit_group = 02000;

bool is_hex(std::string_view text, std::size_t length) {
    return text.size() == length && text.find_first_not_of(hex_digits) == std::string_view::npos;
}

std::optional<FileRole> role_of(std::string_view file_name) {
    if (!is_hex(file_name.substr(0, 32), 32))
        return std::nullopt;
    const std::string_view extension = file_name.substr(32);
    for (const FileRole role : {FileRole::entry, FileRole::manifest, FileRole::lock}) {
        const std::string_view own = role_extensions[static_cast<int>(role)];
        if (!extension.starts_with(own))
            continue;
        const std::string_view rest = extension.substr(own.size());
        if (rest.empty())
            return role;
        if (rest.size() == 21 && rest[0] == '.' && is_hex(rest.substr(1, 16), 16) && rest.ends_with(".tmp"))
            return FileRole::temporary;
    }
    return std::nullopt;
}

void write_backup_tag(const std::string &folder, support::FileAccess access) {
    support::overwrite(support::open_for_update(folder + "/CACHEDIR.TAG", access),
                       "Signature: 8a477f597d28d172789f06886806bc55\n# hotkern's cache. It is safe to delete.\n");
}

} // namespace

Folder::Folder(const CacheSettings &settings) : shared_(settings.shared), user_(support::user_id()) {
    if (!settings.folder.empty()) {
        root_ = support::absolute_path(expand_home(settings.folder));
    } else if (const std::string base = expand_home(support::environment("XDG_CACHE_HOME"));
               support::is_absolute(base)) {
        root_ = support::join_path(base, "hotkern");
    } else {
        home_ = support::environment("HOME");
        if (!support::is_absolute(home_))
            throw Error("there is no cache folder, since HOME is not set. Set HOTKERN_CACHE_DIR to one");
        root_ = support::join_path(home_, ".cache/hotkern");
    }
    std::optional<support::FileStatus> status;
    try {
        status = support::file_status(root_);
    } catch (const support::FileError &error) {
        throw Error(fmt::format("{}. Set HOTKERN_CACHE_DIR to a folder of your own", error.what()));
    }
    if (status) {
        require_trust(*status);
        others_permissions_ = status->permissions & 07U;
    }
}

void Folder::require_trust(const support::FileStatus &folder) const {
    if (folder.kind != support::FileKind::folder)
        throw Error(fmt::format("{} is not a folder. Set HOTKERN_CACHE_DIR to one", root_));
    if (shared_)
        return;
    // Many systems give each user a group of their own, and let it write to every new folder.
    const char *danger = folder.owner != user_ && folder.owner != root_user ? "another user owns"
                         : (folder.permissions & 02U) != 0                  ? "anyone may write to"
                         : (folder.permissions & 020U) != 0 && folder.group != support::group_id()
                             ? "a group may write to"
                             : nullptr;
    if (danger != nullptr)
        throw Error(fmt::format("{} the cache folder {}, and entries are code that gets run. Set HOTKERN_CACHE_DIR "
                                "to a private folder, or HOTKERN_CACHE_SHARED=1 to trust all who can write there",
                                danger, root_));
}

std::string Folder::path_of(const support::Digest &name, FileRole role) const {
    const std::string digits = name.hex();
    std::string path;
    path.reserve(root_.size() + 48);
    path.append(root_).append("/v1/").append(1, digits[0]).append(1, '/').append(digits);
    path.append(role_extensions[static_cast<int>(role)]);
    return path;
}

support::FileAccess Folder::file_access() const {
    return {shared_ ? 0660U | (others_permissions_ & 06U) : 0600U, shared_};
}

bool Folder::trusts(const support::FileStatus &file) const {
    return shared_ || ((file.owner == user_ || file.owner == root_user) && (file.permissions & 02U) == 0);
}

void Folder::make_place_for(const support::Digest &name) const {
    if (!home_.empty() && !support::file_status(home_))
        throw Error(fmt::format("the home folder {} does not exist", home_));
    const auto make = [&](const std::string &path, std::uint32_t group) {
        if (support::file_status(path))
            return false;
        // The parents of a shared folder must let its users through.
        if (shared_)
            support::make_folders(support::parent_path(path), 0755);
        support::make_folders(path, 0700);
        if (shared_)
            support::share_folder(path, group, inherit_group | 0770U | others_permissions_);
        return true;
    };
    constexpr auto same_group = static_cast<std::uint32_t>(-1);
    make(root_, same_group);
    // Another user may have made the folder since it was checked.
    const support::FileStatus root = support::file_status(root_).value_or(support::FileStatus{});
    require_trust(root);
    if (make(root_ + "/v1", root.group))
        write_backup_tag(root_ + "/v1", file_access());
    make(support::parent_path(path_of(name, FileRole::entry)), root.group);
}

void Folder::for_each_file(const std::function<void(OwnFile)> &visit) const {
    for (const char digit : hex_digits) {
        const std::string shard = root_ + "/v1/" + digit + "/";
        for (const std::string &file_name : support::list_folder(shard)) {
            const std::optional<FileRole> role = role_of(file_name);
            if (!role || file_name[0] != digit)
                continue;
            std::string path = shard + file_name;
            std::optional<support::FileStatus> status;
            try {
                status = support::file_status(path);
            } catch (const support::FileError &) {
                continue; // such as a stale handle of a file that another machine has just removed
            }
            // A copy keeps the mtime that another clock gave it, but no use is later than the ctime.
            if (status && status->kind == support::FileKind::regular)
                visit({std::move(path), *role, support::Digest::from_hex(file_name.substr(0, 32)).value(),
                       status->stamp.size, std::min(status->stamp.mtime_ns, status->stamp.ctime_ns)});
        }
    }
}

} // namespace hotkern::cache
