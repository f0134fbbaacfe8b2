#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

// The command's only OS calls.

namespace hotkern::cli {

/// Whether standard error is a terminal that can redraw a line.
bool standard_error_is_terminal();

/// While it lives, what the process writes to standard output goes to standard error.
class DivertedOutput {
public:
    DivertedOutput();
    ~DivertedOutput();
    DivertedOutput(const DivertedOutput &) = delete;
    DivertedOutput &operator=(const DivertedOutput &) = delete;

private:
    int saved_;
};

/// Writes the parts as the file's content. An existing file is replaced only once all is written, and keeps its
/// permissions; links are followed, and a pipe or device is written to. Throws Error.
void replace_file(const std::string &path, std::initializer_list<std::string_view> parts);

} // namespace hotkern::cli
