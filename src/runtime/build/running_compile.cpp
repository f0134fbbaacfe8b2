#include "runtime/build/running_compile.hpp"

#include "support/clock.hpp"
#include "support/per_process.hpp"

#include <hotkern/async.hpp>

#include <mutex>
#include <vector>

namespace hotkern {

namespace {

struct CompilesInProgress {
    std::mutex mutex;
    std::vector<const runtime::CompileInProgress *> list;
};

} // namespace

runtime::CompileInProgress::CompileInProgress(std::string source)
    : name(std::move(source)), start(support::steady_seconds()) {
    auto &compiles = support::per_process<CompilesInProgress>();
    const std::lock_guard lock(compiles.mutex);
    compiles.list.push_back(this);
}

runtime::CompileInProgress::~CompileInProgress() {
    auto &compiles = support::per_process<CompilesInProgress>();
    const std::lock_guard lock(compiles.mutex);
    std::erase(compiles.list, this);
}

std::vector<RunningCompile> running_compiles() {
    auto &compiles = support::per_process<CompilesInProgress>();
    const std::lock_guard lock(compiles.mutex);
    std::vector<RunningCompile> running;
    running.reserve(compiles.list.size());
    for (const runtime::CompileInProgress *compile : compiles.list)
        running.push_back({compile->name, support::steady_seconds() - compile->start});
    return running;
}

} // namespace hotkern
