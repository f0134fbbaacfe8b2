#include "runtime/tune/sandbox.hpp"

#include "runtime/array/strided_copy.hpp"
#include "runtime/launch/prepared.hpp"
#include "runtime/launch/tensor_map.hpp"
#include "support/system/free_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <tuple>
#include <utility>

namespace hotkern::runtime {

namespace {

/// On each side of a copy. A candidate that overruns an array writes there, and is found out.
constexpr std::size_t guard_bytes = 256 << 10;
constexpr char guard_pattern = 0x3C; ///< As floats, these bytes are small and finite

/// A kernel may reach beyond a view, as into a halo. So all of its memory is copied, or of very much, a margin.
constexpr std::size_t most_copied_beside = 64 << 20, margin_bytes = 1 << 20;

/// A copy is aligned as its original is, up to this.
constexpr std::size_t kept_alignment = 256;

constexpr std::size_t most_staged_bytes = 4 << 20;

/// The bytes that a view spans in its storage.
std::pair<std::size_t, std::size_t> span_of(const detail::View &view) {
    const auto [first, last] = stretch_of(view);
    return {view.byte_offset + static_cast<std::size_t>(first), view.byte_offset + static_cast<std::size_t>(last)};
}

Buffer bytes_of_storage(const std::shared_ptr<const detail::View> &view, std::size_t begin, std::size_t end) {
    return Access::wrap<AnyArray>(view).base().sub_buffer(begin, end - begin);
}

/// Integers may be indices, so only floats can be given other values.
bool wants_random_numbers(const MemoryUse &use) {
    return use.is_zeros && is_of_floats(use.type);
}

} // namespace

/// The part of an argument's storage that is copied with it.
struct Sandbox::Extent {
    const MemoryUse *use;
    backend::Native space;  ///< Only extents of one space can overlap
    std::uint64_t origin;   ///< Of the storage, in that space
    std::size_t begin, end; ///< In the storage

    std::uint64_t low() const { return origin + begin; }
    std::uint64_t high() const { return origin + end; }

    /// Whether the arrays themselves overlap, without their margins.
    bool overlaps(const Extent &other) const {
        const auto own = span_of(*use->view), others = span_of(*other.use->view);
        return origin + own.first < other.origin + others.second && other.origin + others.first < origin + own.second;
    }
};

/// Arguments that share memory must share their copy too, those that are only read among them.
std::vector<Sandbox::Cluster> Sandbox::clusters_of(const std::vector<MemoryUse> &uses) {
    std::vector<Extent> extents;
    extents.reserve(uses.size());
    for (const MemoryUse &use : uses) {
        const detail::Storage &storage = *use.view->storage;
        auto [begin, end] = span_of(*use.view);
        const std::size_t margin = storage.bytes - (end - begin) <= most_copied_beside ? storage.bytes : margin_bytes;
        begin -= std::min(begin, margin);
        end = std::min(storage.bytes, end + margin);
        begin -= begin % std::lcm(use.view->element_size(), storage.device->hardware->info.view_alignment);
        const backend::Native native = storage.memory->native;
        const bool is_address = has_addresses(*use.view) || backend::is_svm(native);
        extents.push_back({&use, is_address ? 0 : native, is_address ? native : 0, begin, end});
    }
    std::ranges::sort(extents, {}, [](const Extent &extent) { return std::pair(extent.space, extent.low()); });
    std::vector<Cluster> clusters;
    std::uint64_t high = 0;
    for (const Extent &extent : extents) {
        if (clusters.empty() || extent.space != clusters.back()[0].space || extent.low() >= high) {
            clusters.emplace_back();
            high = 0;
        }
        clusters.back().push_back(extent);
        high = std::max(high, extent.high());
    }
    std::erase_if(clusters, [](const Cluster &cluster) {
        return std::ranges::none_of(
            cluster, [](const Extent &extent) { return extent.use->is_written || wants_random_numbers(*extent.use); });
    });
    return clusters;
}

Sandbox::Sandbox(Queue queue, Tick tick, const std::vector<MemoryUse> &uses, const std::vector<AnyArray> &in_place,
                 bool will_compare)
    : queue_(std::move(queue)), tick_(std::move(tick)), will_compare_(will_compare) {
    std::vector<MemoryUse> all = uses;
    for (std::size_t index = 0; index != in_place.size(); ++index)
        if (const auto &view = Access::shared(in_place[index]); view->size != 0)
            all.push_back({0, view, *view->type, fmt::format("array {} of `writes`", index), true});
    for (MemoryUse &use : all) {
        const auto [begin, end] = span_of(*use.view);
        use.is_zeros = will_compare_ && holds_only_zeros(queue_, bytes_of_storage(use.view, begin, end), use.type);
        has_input_of_zeros_ |= use.is_zeros && !use.is_written;
    }
    has_only_zeros_ = std::ranges::all_of(all, &MemoryUse::is_zeros);
    const auto must_stay = [](const Extent &extent) { return extent.use->identity == 0; };
    for (const Cluster &cluster : clusters_of(all))
        if (std::ranges::any_of(cluster, must_stay) || !try_copy(cluster))
            for (const Extent &extent : cluster)
                if (extent.use->is_written)
                    keep_in_place(*extent.use);

    const auto written = std::ranges::count_if(all, &MemoryUse::is_written);
    for (const MemoryUse &use : all)
        if (const auto copy = stand_ins_.find(use.identity); copy != stand_ins_.end() && use.is_written &&
                                                             use.view->contiguous &&
                                                             (written == 1 || is_of_floats(use.type)))
            outputs_.push_back(Access::wrap<AnyArray>(copy->second).buffer());
    if (staging_bytes_ != 0)
        staging_ = allocate_pinned(queue_, staging_bytes_);
    await_queue(queue_, tick_);
}

Sandbox::~Sandbox() {
    try {
        if (writes_in_place_)
            reset();
        queue_.finish();
    } catch (const Error &) {
        // The device has faulted, and its memory is lost anyway.
    }
}

void Sandbox::reserve_on_host(std::size_t bytes) {
    host_bytes_ += bytes;
    staging_bytes_ = will_compare_ ? std::clamp(bytes + 64, staging_bytes_, most_staged_bytes) : 0;
    if (host_bytes_ > most_staged_bytes && bytes > support::free_memory() / 2)
        throw NoRoomForCopies(fmt::format("trials need {} MiB of the host's memory for what the kernel may write, and "
                                          "there is too little. Declare its inputs const, or tune on a smaller problem",
                                          host_bytes_ >> 20U));
}

bool Sandbox::try_copy(const Cluster &cluster) {
    const std::uint64_t low = cluster[0].low(), high = std::ranges::max(cluster, {}, &Extent::high).high();
    const std::size_t lead = guard_bytes + (has_addresses(*cluster[0].use->view) ? low % kept_alignment : 0);
    const std::size_t bytes = lead + (high - low) + guard_bytes;
    const Buffer work = try_allocate(queue_, bytes);
    if (!work)
        return false;

    std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<detail::Storage>> storages;
    std::map<std::uint64_t, std::shared_ptr<const detail::View>> views;
    std::vector<std::pair<Buffer, Buffer>> copies;
    std::vector<Expectation::Part> parts;
    std::vector<std::pair<const MemoryUse *, Buffer>> zeros;
    for (const Extent &extent : cluster) {
        const MemoryUse &use = *extent.use;
        const std::size_t at = lead + (extent.low() - low), size = extent.end - extent.begin;
        std::shared_ptr<detail::Storage> &storage = storages[{extent.low(), extent.high()}];
        if (!storage) {
            const detail::Storage &whole = *Access::state(work).storage;
            std::shared_ptr<backend::Memory> memory = whole.memory->part(at, size);
            if (!memory)
                return false;
            storage = view_of_memory(whole.context, *whole.device, std::move(memory), size, Access::state(work).storage)
                          ->storage;
            copies.emplace_back(work.sub_buffer(at, size), bytes_of_storage(use.view, extent.begin, extent.end));
        }
        detail::Placement placement = *use.view;
        placement.storage = storage;
        placement.byte_offset -= extent.begin;
        placement.scratch_serial = 0;
        std::shared_ptr<const detail::View> &copy = views[use.identity] = make_view(std::move(placement));
        if (use.is_tensor_map)
            copy = Access::shared(
                TensorMap(Access::wrap<AnyArray>(copy), as_mapped(*use.view).box, as_mapped(*use.view).options));
        const auto [first, last] = span_of(*use.view);
        if (use.is_written)
            parts.push_back({at + first - extent.begin, at + last - extent.begin, use.type, use.name});
        const auto sees_other_type = [&](const Extent &other) {
            return other.use->type.scalar != use.type.scalar && other.overlaps(extent);
        };
        if (wants_random_numbers(use) && std::ranges::none_of(cluster, sees_other_type))
            zeros.emplace_back(&use, work.sub_buffer(at + first - extent.begin, last - first));
    }
    if (!parts.empty()) {
        if (will_compare_)
            reserve_on_host(bytes);
        expectations_.emplace_back(work, std::move(parts), lead, guard_bytes);
    }
    stand_ins_.merge(views);
    for (const auto &[use, memory] : zeros) {
        const std::size_t seed = input_fills_.size() + output_fills_.size();
        (use->is_written ? output_fills_ : input_fills_).emplace_back(queue_, memory, use->type.scalar, seed);
    }

    std::function<void()> load = [queue = queue_, work, copies] {
        work.fill(queue, &guard_pattern, 1);
        for (const auto &[to, from] : copies)
            to.copy_from(queue, from);
    };
    load();
    // The original's margins may change meanwhile, so a second copy is better where there is room for it.
    if (const Buffer first = try_allocate(queue_, bytes)) {
        first.copy_from(queue_, work);
        load = [queue = queue_, work, first] { work.copy_from(queue, first); };
    }
    resets_.push_back(std::move(load));
    return true;
}

void Sandbox::keep_in_place(const MemoryUse &use) {
    const auto [begin, end] = span_of(*use.view);
    const Buffer spanned = bytes_of_storage(use.view, begin, end);
    if (will_compare_)
        reserve_on_host(end - begin);
    expectations_.emplace_back(spanned, std::vector<Expectation::Part>{{0, end - begin, use.type, use.name}}, 0, 0);

    // Only the view's own elements are written back, since another thread may be using its gaps.
    const bool has_gaps = !use.view->contiguous && !may_overlap_itself(*use.view);
    const AnyArray array = has_gaps ? Access::wrap<AnyArray>(use.view) : AnyArray(spanned, type_of<std::uint8_t>());
    if (const Buffer room = try_allocate(queue_, array.size_bytes())) {
        const AnyArray saved = AnyArray(room, array.type()).reshape(array.shape());
        saved.copy_from(queue_, array);
        resets_.emplace_back([queue = queue_, array, saved] { array.copy_from(queue, saved); });
    } else {
        reserve_on_host(array.size_bytes());
        const auto saved = std::make_shared<std::string>(array.size_bytes(), '\0');
        array.read(queue_, saved->data(), array.size());
        resets_.emplace_back([queue = queue_, array, saved] { array.write(queue, saved->data(), array.size()); });
    }
    writes_in_place_ = true;
}

detail::RawArgument Sandbox::stand_in(const detail::RawArgument &argument) const {
    const bool is_native = argument.passed == detail::Passed::native_buffer;
    const auto found = is_native || view_in(argument) != nullptr ? stand_ins_.find(argument.word) : stand_ins_.end();
    if (found == stand_ins_.end())
        return argument;
    return {
        {found->second.get()}, argument.type, is_native ? detail::Passed::view : argument.passed, argument.is_const};
}

PreparedLaunch Sandbox::redirected(const PreparedLaunch &launch) const {
    const std::shared_ptr<detail::PreparedState> copy = Access::state(launch).clone();
    // Without it, `set` counts the arguments as the device's kernel takes them.
    auto rebinder = std::exchange(copy->rebinder, nullptr);
    for (std::size_t index = 0; index != copy->arguments.size(); ++index)
        if (const detail::RawArgument other = stand_in(copy->arguments[index]);
            other.word != copy->arguments[index].word)
            copy->set(index, other);
    copy->rebinder = std::move(rebinder);
    return Access::wrap<PreparedLaunch>(copy);
}

void Sandbox::reset() const {
    for (const std::function<void()> &step : resets_)
        step();
    const char zero = 0;
    for (std::size_t index = 0; clears_outputs_ && index != outputs_.size(); ++index)
        outputs_[index].fill(queue_, &zero, 1);
    if (randomised_ != Randomised::none)
        for (const RandomFill &fill : input_fills_)
            fill.apply(queue_);
    if (randomised_ == Randomised::all)
        for (const RandomFill &fill : output_fills_)
            fill.apply(queue_);
}

bool Sandbox::run_reference(const std::function<void()> &run) {
    for (Expectation &expectation : expectations_)
        expectation.note_start(queue_);
    run();
    bool has_changed = false;
    for (Expectation &expectation : expectations_)
        has_changed |= expectation.note_reference(queue_);
    return has_changed;
}

void Sandbox::run_reference_on_given_data(const std::function<void()> &run) {
    if (std::exchange(randomised_, Randomised::none) != Randomised::none) {
        clears_outputs_ = false;
        reset();
    }
    if (run_reference(run) || outputs_.empty())
        return;
    // The outputs held the result already, so a candidate that does nothing would pass. They start as zeros then.
    for (const bool clears : {true, false}) {
        clears_outputs_ = clears;
        reset();
        if (run_reference(run))
            return;
    }
}

std::vector<std::optional<support::Digest>> Sandbox::results() const {
    std::vector<std::optional<support::Digest>> digests;
    for (const Expectation &expectation : expectations_)
        std::ranges::transform(expectation.parts(), std::back_inserter(digests), &Expectation::Part::result);
    return digests;
}

void Sandbox::take_reference(const std::function<void()> &run) {
    run_reference_on_given_data(run);
    if (expectations_.empty())
        return;
    const auto given = results();
    const bool is_blank = std::ranges::none_of(given, [](const auto &result) { return result.has_value(); });
    // Random numbers are kept only if they show in the result. A user's reference may not read the copies at all.
    const auto shows = [&](Randomised which) {
        randomised_ = which;
        reset();
        run_reference(run);
        return !std::ranges::equal(results(), given,
                                   [](const auto &now, const auto &old) { return !now || now == old; });
    };
    // Some kernels need their outputs to start as zeros, so those come last.
    if ((!input_fills_.empty() && shows(Randomised::inputs)) ||
        (!output_fills_.empty() && (is_blank || has_only_zeros_) && shows(Randomised::all)))
        return;
    if (is_blank && (has_input_of_zeros_ || has_only_zeros_))
        throw NothingToCheck{};
    if (randomised_ != Randomised::none)
        run_reference_on_given_data(run);
}

std::string Sandbox::difference(const Tolerance &tolerance) const {
    for (const Expectation &expectation : expectations_)
        if (std::string problem =
                expectation.difference(queue_, tolerance, {static_cast<char *>(staging_.get()), staging_bytes_}, tick_);
            !problem.empty())
            return problem;
    return {};
}

} // namespace hotkern::runtime
