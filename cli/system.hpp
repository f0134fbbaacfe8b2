#pragma once

// The command's OS calls, apart from those of `exec`.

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

} // namespace hotkern::cli
