#include "backend/cuda/context.hpp"

#include "backend/cuda/queue.hpp"
#include "support/forever.hpp"

#include <map>
#include <mutex>
#include <vector>

namespace hotkern::backend::cuda {

namespace {

struct ContextLives {
    std::mutex mutex;
    std::map<unsigned long long, ContextLife> by_id;
};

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

Native domain_of(CUctx_st *context) {
    unsigned long long id = 0;
    check(driver.context_id(context, &id), "use the CUDA context");
    auto &lives = support::forever<ContextLives>();
    const std::lock_guard lock(lives.mutex);
    return native_of(&lives.by_id.try_emplace(id, ContextLife{context, id}).first->second);
}

Native require_alive(Native context) {
    if (!is_alive(context))
        throw DeviceError("the CUDA context has been destroyed or reset, with all that was in it. Make a new Context, "
                          "and new objects from that");
    return context;
}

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
