#include "backend/cuda/graph.hpp"

#include "backend/cuda/memory.hpp"
#include "backend/cuda/module.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace hotkern::backend::cuda {

namespace {

/// A launch if it has a kernel, else a copy.
struct Step {
    std::shared_ptr<LoadedKernel> kernel;
    Grid grid;
    std::vector<std::max_align_t> storage;
    std::vector<void *> values; ///< Into `storage`
    bool is_changed = false;    ///< Since the driver was last told

    Copy copy;
    std::shared_ptr<const void> memory[2];
    bool to_host = false;
    bool from_host = false;

    CUgraphNode_st *node = nullptr;
};

std::size_t slots_for(std::size_t bytes) {
    return (bytes + sizeof(std::max_align_t) - 1) / sizeof(std::max_align_t);
}

void set_launch(Step &step, const Grid &grid, void **values) {
    step.grid = grid;
    for (std::size_t i = 0; i < step.values.size(); ++i)
        std::memcpy(step.values[i], values[i], step.kernel->value_sizes[i]);
}

KernelNode kernel_node(Step &step) {
    const LaunchConfig shape = config_of(step.grid, nullptr, {});
    step.kernel->allow(step.grid);
    return {step.kernel->function,
            {shape.groups[0], shape.groups[1], shape.groups[2]},
            {shape.local[0], shape.local[1], shape.local[2]},
            shape.shared_bytes,
            step.values.data()};
}

CopyNode::End copy_end(Address address, std::size_t bytes, bool is_host) {
    if (is_host)
        return {.memory_type = memory_host, .host = handle_of<void>(address), .pitch = bytes};
    return {.address = address, .pitch = bytes};
}

/// Keeps its own list of steps. The driver's graph is made from it at the first replay, and again after a change that
/// an instance cannot take.
class CudaGraph final : public Graph {
public:
    explicit CudaGraph(std::shared_ptr<CudaQueue> queue) : queue_(std::move(queue)) {}
    CudaGraph(const CudaGraph &) = delete;
    CudaGraph &operator=(const CudaGraph &) = delete;
    ~CudaGraph() override { discard(); }

    void add_launch(Function &function, const Grid &grid, void **values) override {
        Step step;
        step.kernel = loaded_kernel_of(function);
        std::size_t slots = 0;
        for (const std::size_t size : step.kernel->value_sizes)
            slots += slots_for(size);
        step.storage.resize(slots);
        std::max_align_t *next = step.storage.data();
        for (const std::size_t size : step.kernel->value_sizes)
            step.values.push_back(std::exchange(next, next + slots_for(size)));
        set_launch(step, grid, values);
        add(std::move(step));
    }

    void add_transfer(const Transfer &transfer) override {
        const auto owner = [](Memory *memory) {
            // Another library's memory is of another class, and has no owner here.
            const auto *const own = dynamic_cast<CudaMemory *>(memory);
            return own != nullptr ? own->owner() : nullptr;
        };
        add({.copy = copy_of(transfer),
             .memory = {owner(transfer.to), owner(transfer.from)},
             .to_host = transfer.to == nullptr,
             .from_host = transfer.from == nullptr});
    }

    void change_launch(std::size_t index, const Grid &grid, void **values) override {
        Step &step = steps_[index];
        // An instance takes new sizes and values, but not new attributes.
        if (grid.cooperative != step.grid.cooperative || grid.dependent != step.grid.dependent ||
            !std::equal(grid.cluster, grid.cluster + 3, step.grid.cluster))
            discard();
        set_launch(step, grid, values);
        if (!std::exchange(step.is_changed, true))
            changed_.push_back(index);
    }

    void replay(const Sync &sync) override {
        queue_->submit(sync, [this] {
            // A graph cannot be launched into a capture, but its steps can.
            if (steps_.empty() || queue_->capture())
                return enqueue_steps();
            if (instance_ == nullptr || !changed_.empty())
                bring_up_to_date();
            check(driver.launch_graph(instance_, queue_->stream()), "replay a sequence");
        });
    }

private:
    void add(Step step) {
        steps_.push_back(std::move(step));
        discard();
    }

    void enqueue_steps() {
        for (Step &step : steps_) {
            if (step.kernel != nullptr)
                step.kernel->enqueue(step.grid, step.values.data(), queue_->stream());
            else
                enqueue(step.copy, queue_->stream());
        }
    }

    void bring_up_to_date() {
        const BesideCapture scope(queue_->domain);
        for (const std::size_t index : changed_) {
            Step &step = steps_[index];
            step.is_changed = false;
            if (instance_ != nullptr && !try_to_change(step))
                discard();
        }
        changed_.clear();
        if (instance_ == nullptr)
            instantiate();
    }

    bool try_to_change(Step &step) {
        const KernelNode node = kernel_node(step);
        return driver.change_kernel_node(instance_, step.node, &node) == success;
    }

    void instantiate() {
        discard(); // a failed attempt leaves a graph
        check(driver.create_graph(&graph_, 0), "make a sequence's graph");
        const Step *previous = nullptr;
        for (Step &step : steps_)
            add_after(step, std::exchange(previous, &step));
        CUgraphExec_st *instance = nullptr;
        check(driver.instantiate_graph(&instance, graph_, 0), "instantiate a sequence's graph");
        instance_ = instance;
    }

    /// In a graph, a dependent launch is a kind of edge between two kernels. An ordinary edge is right too, only
    /// slower.
    void add_after(Step &step, const Step *previous) {
        if (previous == nullptr || previous->kernel == nullptr || !step.grid.dependent || driver.add_edges == nullptr)
            return add_node(step, previous != nullptr ? &previous->node : nullptr);
        add_node(step, nullptr);
        const GraphEdge edge{.from_port = edge_port_programmatic, .type = edge_programmatic};
        check(driver.add_edges(graph_, &previous->node, &step.node, &edge, 1), "add a dependent launch to a sequence");
    }

    void add_node(Step &step, CUgraphNode_st *const *after) {
        const std::size_t count = after != nullptr ? 1 : 0;
        if (step.kernel == nullptr) {
            const Copy &copy = step.copy;
            const CopyNode node{copy_end(copy.from, copy.bytes, step.from_host),
                                copy_end(copy.to, copy.bytes, step.to_host), copy.bytes};
            return check(driver.add_copy_node(&step.node, graph_, after, count, &node, context_handle(queue_->domain)),
                         "add a copy to a sequence");
        }
        const KernelNode node = kernel_node(step);
        Result result = driver.add_kernel_node(&step.node, graph_, after, count, &node);
        LaunchAttributes attributes(step.grid);
        for (const LaunchAttribute &attribute : attributes.all())
            if (result == success && attribute.id != launch_dependent)
                result = driver.set_node_attribute(step.node, attribute.id, attribute.value);
        if (result != success)
            step.kernel->fail_to_launch(result, step.grid);
    }

    /// The driver lets a replay that is in flight finish.
    void discard() noexcept {
        if (graph_ == nullptr)
            return;
        release_now(queue_->domain, [this] {
            if (instance_ != nullptr)
                driver.destroy_instance(instance_);
            driver.destroy_graph(graph_);
        });
        instance_ = nullptr;
        graph_ = nullptr;
    }

    std::shared_ptr<CudaQueue> queue_;
    std::vector<Step> steps_;
    std::vector<std::size_t> changed_;
    CUgraph_st *graph_ = nullptr;
    CUgraphExec_st *instance_ = nullptr;
};

} // namespace

std::unique_ptr<Graph> make_cuda_graph(std::shared_ptr<CudaQueue> queue) {
    return std::make_unique<CudaGraph>(std::move(queue));
}

} // namespace hotkern::backend::cuda
