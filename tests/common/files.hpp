#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hotkern::test {

/// A folder for one test, removed afterwards.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;
    ~Scratch();

    const std::string &root() const { return root_; }
    std::string path(std::string_view name) const { return root_ + "/" + std::string(name); }

    /// Writes the file in place, making its folders, and returns its path.
    std::string write(std::string_view name, std::string_view bytes) const;

private:
    std::string root_;
};

std::string read_bytes(const std::string &path);
void write_bytes(const std::string &path, std::string_view bytes);

/// Every regular file under `folder`, sorted.
std::vector<std::string> files_under(const std::string &folder);

/// A program built beside the running one.
std::string sibling_program(std::string_view name);

} // namespace hotkern::test
