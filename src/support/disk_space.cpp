#include "support/disk_space.hpp"

#include "support/path.hpp"
#include "support/pending_file.hpp"

#include <cerrno>
#include <fcntl.h>

namespace hotkern::support {

void try_room(const std::string &folder, std::uint64_t bytes) {
    make_folders(folder, 0700);
    PendingFile trial(join_path(folder, "room"), {}); // never committed, and so removed
    const int error = ::posix_fallocate(trial.file().descriptor(), 0, static_cast<off_t>(bytes));
    if (error != 0 && error != EINTR && error != EINVAL && error != EOPNOTSUPP)
        throw FileError("write to", folder, error);
}

} // namespace hotkern::support
