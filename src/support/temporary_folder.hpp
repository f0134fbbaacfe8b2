#pragma once

#include "support/file.hpp"

#include <string>

namespace hotkern::support {

/// A new private folder, removed with all that it holds. Its path has only characters that are safe in any
/// compiler's options. A forked child leaves its parent's folders alone.
///
/// A process that is killed cannot remove its folders. So each is locked while it is in use, and a process's first
/// folder removes the unlocked ones beside it.
class TemporaryFolder {
public:
    /// Tries TMPDIR, /tmp, /dev/shm and /var/tmp. Throws FileError if none can be written.
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder &) = delete;
    TemporaryFolder &operator=(const TemporaryFolder &) = delete;
    ~TemporaryFolder();

    const std::string &path() const { return path_; }

    /// Adds `name` as a symbolic link to `target`, and returns the link's path.
    std::string link(const std::string &name, const std::string &target) const;

private:
    std::string path_;
    File lock_;
    int owner_;
};

/// Removes as much as it can. Does not follow links.
void remove_tree(const std::string &folder);

} // namespace hotkern::support
