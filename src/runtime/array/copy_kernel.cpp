#include "runtime/array/copy_kernel.hpp"

#include "runtime/array/copy_source.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/launch/program_state.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace hotkern::runtime {

/// Below the level of Program, whose hold on the context would keep that alive for ever.
struct CopyKernels {
    Loaded loaded;
    std::unique_ptr<backend::Function> copy; ///< Null if the build failed
    std::unique_ptr<backend::Function> transpose;
};

namespace {

constexpr std::size_t widest_word = 8;

/// A driver call costs about as much as moving this many bytes on a GPU.
constexpr std::size_t long_run = 4 << 20;

/// So many calls cost less than loading the kernel once.
constexpr std::size_t few_runs = 16;

std::shared_ptr<CopyKernels> build_copy_kernels(const detail::QueueState &queue, std::size_t word) {
    auto kernels = std::make_shared<CopyKernels>();
    const Source source = Source::portable(copy_source, "hotkern_copy.hk");
    const BuildOptions options{.defines = {{"WORD", fmt::format("uint{}_t", word * 8)}},
                               .configuration = queue.context.configuration()};
    const support::LogScope scope = log_scope(options.configuration);
    try {
        kernels->loaded = build(target_of(queue.context.device(queue.device_index), source, options), source, options,
                                queue.device, CompilePolicy::alone);
    } catch (const DeviceError &) {
        throw;
    } catch (const Error &error) {
        support::warn_once("copy kernel", fmt::format("strided views are copied slowly, run by run: {}", error.what()));
        return kernels;
    }
    kernels->copy = kernels->loaded.module->function(find_kernel(*kernels->loaded.artifact, "hotkern_copy"));
    kernels->transpose = kernels->loaded.module->function(find_kernel(*kernels->loaded.artifact, "hotkern_turn"));
    return kernels;
}

const CopyKernels &copy_kernels_for(const detail::QueueState &queue, std::size_t word) {
    detail::ContextState &context = Access::state(queue.context);
    const std::lock_guard lock(context.copy_kernels_mutex);
    std::shared_ptr<CopyKernels> &kernels = context.copy_kernels[{queue.device_index, word}];
    if (!kernels)
        kernels = build_copy_kernels(queue, word);
    return *kernels;
}

/// The widest unit that every address is a multiple of. Where `native` is no address, it is an aligned pointer.
std::size_t word_of(const StridedCopy &copy, const backend::Memory &to, const backend::Memory &from) {
    std::uint64_t bits =
        widest_word | copy.run | static_cast<std::uint64_t>(copy.to | copy.from) | to.native | from.native;
    for (const StridedCopy::Axis &axis : copy.axes)
        bits |= static_cast<std::uint64_t>(axis.to | axis.from);
    return std::size_t{1} << std::countr_zero(bits);
}

/// Innermost first, with the run as an axis if it is more than a word.
std::vector<StridedCopy::Axis> axes_in_words(const StridedCopy &copy, std::size_t word) {
    const auto size = static_cast<std::ptrdiff_t>(word);
    std::vector<StridedCopy::Axis> axes;
    if (copy.run != word)
        axes.push_back({copy.run / word, 1, 1});
    for (auto axis = copy.axes.rbegin(); axis != copy.axes.rend(); ++axis)
        axes.push_back({axis->extent, axis->to / size, axis->from / size});
    return axes;
}

/// If tiles would pay, makes the source's densest axis the second.
bool arrange_for_tiles(std::vector<StridedCopy::Axis> &axes) {
    const auto densest =
        std::min_element(axes.begin(), axes.end(), [](const StridedCopy::Axis &a, const StridedCopy::Axis &b) {
            return std::abs(a.from) < std::abs(b.from);
        });
    if (densest == axes.begin() || std::min(axes[0].extent, densest->extent) < copy_tile / 2)
        return false;
    std::iter_swap(axes.begin() + 1, densest);
    return true;
}

void launch_copy(const CopyKernels &kernels, backend::Queue &queue, backend::Native to, backend::Native from,
                 const StridedCopy &copy, std::size_t word, const backend::Sync &sync) {
    std::vector<StridedCopy::Axis> axes = axes_in_words(copy, word);
    const bool in_tiles = kernels.transpose->limits.max_local_size >= copy_group && arrange_for_tiles(axes);
    CopyAxes packed{copy.to / static_cast<std::ptrdiff_t>(word), copy.from / static_cast<std::ptrdiff_t>(word),
                    copy.bytes() / word};
    std::size_t tiles = 1;
    for (std::size_t index = 0; index < axes.size(); ++index) {
        packed.extent[index] = axes[index].extent;
        packed.to_stride[index] = axes[index].to;
        packed.from_stride[index] = axes[index].from;
        tiles *= index < 2 ? (axes[index].extent - 1) / copy_tile + 1 : axes[index].extent;
    }
    backend::Function &function = in_tiles ? *kernels.transpose : *kernels.copy;
    backend::Grid grid;
    grid.local[0] = std::min(copy_group, function.limits.max_local_size);
    grid.groups[0] = in_tiles ? tiles : (packed.count - 1) / grid.local[0] + 1;
    void *values[] = {&to, &from, &packed};
    function.launch(queue, grid, values, sync);
}

} // namespace

bool wants_copy_kernel(const StridedCopy &copy) {
    return copy.runs() > few_runs && copy.run < long_run;
}

bool copy_by_kernel(const detail::QueueState &queue, backend::Memory &to, backend::Memory &from,
                    const StridedCopy &copy, const backend::Sync &sync) {
    const std::size_t word = word_of(copy, to, from);
    const CopyKernels &kernels = copy_kernels_for(queue, word);
    if (!kernels.copy)
        return false;
    constexpr std::size_t most_words = INT32_MAX; // fits any device's grid, whatever the local size
    const std::vector<StridedCopy> pieces = copy.pieces(most_words * word, CopyAxes::most - 1);
    for (std::size_t index = 0; index < pieces.size(); ++index)
        launch_copy(kernels, *queue.queue, to.native, from.native, pieces[index], word,
                    sync_of_step(sync, index, pieces.size()));
    return true;
}

} // namespace hotkern::runtime
