#include "common/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace hotkern::test {

namespace fs = std::filesystem;

Scratch::Scratch() : root_((fs::temp_directory_path() / "hotkern-test-XXXXXX").string()) {
    if (::mkdtemp(root_.data()) == nullptr)
        throw std::runtime_error("cannot make " + root_);
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
    write_bytes(path(name), bytes);
    return path(name);
}

std::string read_bytes(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + path);
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
}

void write_bytes(const std::string &path, std::string_view bytes) {
    fs::create_directories(fs::path(path).parent_path());
    if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
        throw std::runtime_error("cannot write " + path);
}

std::vector<std::string> files_under(const std::string &folder) {
    std::vector<std::string> paths;
    if (fs::is_directory(folder))
        for (const auto &entry : fs::recursive_directory_iterator(folder))
            if (entry.is_regular_file())
                paths.push_back(entry.path().string());
    std::sort(paths.begin(), paths.end());
    return paths;
}

std::string sibling_program(std::string_view name) {
    return (fs::read_symlink("/proc/self/exe").parent_path() / name).string();
}

} // namespace hotkern::test
