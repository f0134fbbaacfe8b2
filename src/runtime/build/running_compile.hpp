#pragma once

#include <string>

namespace hotkern::runtime {

/// Is listed by `running_compiles` while it lives.
class CompileInProgress {
public:
    explicit CompileInProgress(std::string source);
    CompileInProgress(const CompileInProgress &) = delete;
    CompileInProgress &operator=(const CompileInProgress &) = delete;
    ~CompileInProgress();

    const std::string name;
    const double start; ///< On the steady clock
};

} // namespace hotkern::runtime
