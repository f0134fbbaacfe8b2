#include "backend/cuda/context.hpp"

#include "backend/cuda/queue.hpp"
#include "support/forever.hpp"

#include <mutex>
#include <vector>

namespace hotkern::backend::cuda {

namespace {

struct LateRelease {
    Native context;
    std::function<void()> release;
};

struct DueReleases {
    std::mutex mutex;
    std::vector<std::unique_ptr<LateRelease>> list;
};

void make_due(void *late) {
    auto &due = support::forever<DueReleases>();
    const std::lock_guard lock(due.mutex);
    due.list.emplace_back(static_cast<LateRelease *>(late));
}

void tie_to_graph(CUgraph_st *graph, std::unique_ptr<LateRelease> late) {
    CUuserObject_st *object = nullptr;
    if (driver.create_user_object(&object, late.get(), make_due, 1, user_object_no_sync) != success)
        return late->release();
    [[maybe_unused]] const LateRelease *const owned_by_object = late.release();
    if (driver.give_to_graph(graph, object, 1, user_object_move) != success)
        driver.release_user_object(object, 1);
}

} // namespace

void release_after_capture(Native context, std::function<void()> release) noexcept {
    run_due_releases();
    release_now(context, [&] {
        if (CUgraph_st *const graph = graph_being_captured())
            tie_to_graph(graph, std::make_unique<LateRelease>(LateRelease{context, std::move(release)}));
        else
            release();
    });
}

void run_due_releases() noexcept {
    if (!support::drivers_usable())
        return;
    auto &due = support::forever<DueReleases>();
    std::vector<std::unique_ptr<LateRelease>> list;
    {
        const std::lock_guard lock(due.mutex);
        list.swap(due.list);
    }
    for (const auto &late : list)
        release_now(late->context, late->release);
}

} // namespace hotkern::backend::cuda
