#include "support/disk_space.hpp"

#include "support/path.hpp"
#include "support/pending_file.hpp"

#include <sys/statvfs.h>

namespace hotkern::support {

bool seems_to_have_room(const std::string &folder, std::uint64_t bytes) noexcept {
    constexpr unsigned few_files = 16;
    struct statvfs status {};
    return ::statvfs(folder.c_str(), &status) == 0 && (status.f_flag & ST_RDONLY) == 0 &&
           std::uint64_t{status.f_bavail} * status.f_frsize >= bytes &&
           (status.f_files == 0 || status.f_favail >= few_files);
}

void try_room(const std::string &folder, std::uint64_t bytes) {
    make_folders(folder, 0700);
    PendingFile trial(join_path(folder, "room"), {}); // never committed, and so removed
    trial.file().write(std::string(bytes, '?'));
    trial.file().close();
}

} // namespace hotkern::support
