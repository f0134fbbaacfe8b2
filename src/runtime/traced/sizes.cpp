// The size of a traced launch: where it comes from when none is given, and whether it fits the arrays.

#include "runtime/traced/sizes.hpp"

#include "runtime/launch/grid.hpp"
#include "runtime/traced/index_bounds.hpp"
#include "runtime/traced/state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

namespace hotkern::runtime {

namespace {

constexpr std::array<Range Launch::*, 6> size_members = {&Launch::global, &Launch::at_least, &Launch::groups,
                                                         &Launch::local,  &Launch::offset,   &Launch::cluster};

std::int64_t as_count(std::size_t size) {
    return static_cast<std::int64_t>(std::min<std::size_t>(size, unbounded));
}

std::optional<PlainAccess> as_plain(const trace::Graph &graph, const trace::Access &access) {
    const std::vector<trace::Term> &terms = graph.accesses.terms;
    const auto slot_of = [&](trace::TermId id) {
        return terms[id].kind == trace::Term::Kind::slot
                   ? std::optional(graph.slots[static_cast<std::size_t>(terms[id].value)])
                   : std::nullopt;
    };
    const std::optional<unsigned> dimension = access.index ? access.index->global_id(terms) : std::nullopt;
    if (!dimension || !slot_of(access.extent) || graph.array(access.array).space != trace::Space::global)
        return std::nullopt;
    PlainAccess plain{*dimension, *slot_of(access.extent)};
    for (const trace::Affine &negative : access.condition.negative) {
        if (negative.is_uniform()) // it may turn the access off, and then another array gives the size
            return std::nullopt;
        const trace::Term &base = terms[negative.base];
        if (!plain.bound && negative.factors == access.index->affine.factors &&
            base.kind == trace::Term::Kind::multiply && terms[base.right] == trace::Term{.value = -1})
            plain.bound = slot_of(base.left);
    }
    return plain;
}

/// The work on one call.
class SizeProof {
public:
    SizeProof(const trace::Graph &graph, const DeviceKernel &kernel, TaggedCall &call)
        : graph_(graph), ids_(graph.ids), kernel_(kernel), call_(call), sizes_(call.sizes) {
        counts_.fill(graph.index_type->size == 8 ? INT64_MAX : INT32_MAX);
    }

    /// As `run`, where that is quickly seen to succeed. Otherwise it changes nothing.
    std::optional<IdCounts> run_plain(const std::vector<PlainAccess> &accesses) {
        const auto value = [&](const trace::Slot &slot) { return slot_value(slot, call_.arguments); };
        std::optional<std::int64_t> chosen_end;
        if (!has_size(sizes_)) {
            if (ids_.rank != 1 || !ids_.skips_extra_items() || accesses.empty())
                return std::nullopt;
            chosen_end = ids_.checks_itself ? as_count(first_array_size()) : value(accesses[0].extent);
        }
        for (const auto &[dimension, extent, bound] : accesses) {
            const std::int64_t end = chosen_end.value_or(
                dimension < sizes_.global.rank ? as_count(sizes_.offset[dimension]) + as_count(sizes_.global[dimension])
                                               : unbounded);
            const std::int64_t room = value(extent);
            const bool may_go_on = chosen_end && room > end && !(bound && value(*bound) <= end);
            if (may_go_on || (end > room && !(bound && value(*bound) <= room)) ||
                (chosen_end && extent.argument == accesses[0].extent.argument && extent != accesses[0].extent))
                return std::nullopt;
        }
        if (chosen_end)
            sizes_.at_least = counts_[0] = count_up_to(*chosen_end, 0);
        else
            widen_groups();
        return counts_;
    }

    IdCounts run() {
        if (has_size(sizes_))
            widen_groups();
        else
            choose_size();
        std::optional<std::string> problem = find_overrun();
        // The work-items that rounding adds were not asked for, so they are left out where they would do harm.
        if (problem && sizes_.at_least.rank != 0) {
            if (ids_.has_bounds_check)
                std::copy_n(sizes_.at_least.sizes, sizes_.at_least.rank, counts_.begin());
            else if (sizes_.local.rank == 0 && sizes_.cluster.rank == 0)
                std::swap(sizes_.global, sizes_.at_least);
            problem = find_overrun();
        }
        if (problem && !graph_.is_checked) // a checked kernel runs, and reports the same as a BoundsError
            refuse(*problem);
        return counts_;
    }

private:
    struct Source {
        const trace::Access *access;
        Reach reach;
        std::uint32_t argument;
    };

    [[noreturn]] void refuse(std::string_view problem) const { refuse_traced(graph_.functions[0].name, problem); }

    [[noreturn]] void ask_for_size(std::string_view reason) const {
        refuse(fmt::format("it has no size, and {}. Give a global size", reason));
    }

    std::string describe(const trace::Access &access) const {
        const SourceLocation where = graph_.location(access.element);
        return fmt::format("{} at {}:{}", trace::describe_axis(graph_, access.array, access.axis), where.file,
                           where.line);
    }

    std::uint32_t argument_of(const trace::Access &access) const {
        return graph_.array(graph_.memory_of(access.array)).argument;
    }

    std::size_t first_array_size() const {
        return static_cast<std::size_t>(slot_value({ids_.first_array, trace::Fill::size}, call_.arguments));
    }

    /// How many work-items there are from the launch's offset up to the global id `end`.
    std::size_t count_up_to(std::int64_t end, unsigned dimension) const {
        return static_cast<std::size_t>(std::max<std::int64_t>(end - as_count(sizes_.offset[dimension]), 0));
    }

    /// The work-items that would run. Nothing if there are none.
    std::optional<LaunchExtents> plan() const {
        backend::Grid grid;
        if (!plan_unfolded_grid(kernel_, sizes_, grid))
            return std::nullopt;
        LaunchExtents extents;
        for (std::size_t dimension = 0; dimension != 3; ++dimension) {
            extents.offset[dimension] = as_count(sizes_.offset[dimension]);
            extents.local[dimension] = as_count(grid.local[dimension]);
            extents.groups[dimension] = as_count(grid.groups[dimension]);
            extents.count[dimension] = as_count(std::min(grid.groups[dimension] * grid.local[dimension],
                                                         ids_.has_bounds_check ? counts_[dimension] : SIZE_MAX));
        }
        return extents;
    }

    std::optional<std::string> find_overrun() const {
        const std::optional<LaunchExtents> extents = graph_.accesses.accesses.empty() ? std::nullopt : plan();
        if (!extents)
            return std::nullopt;
        const IndexBounds bounds(graph_, call_.arguments, *extents);
        for (const trace::Access &access : graph_.accesses.accesses)
            if (const std::optional<Overrun> overrun = bounds.overrun(access); overrun && overrun->is_certain)
                return fmt::format("the launch would reach index {} of {}, whose size is {}. Give a {} size that "
                                   "fits the array, or test the index in the kernel",
                                   overrun->index, describe(access), overrun->extent,
                                   access.dimensions != 0 ? "global" : "local");
        return std::nullopt;
    }

    /// An exact size with no good divisor would get tiny groups. Where the kernel cannot tell, it is rounded up, and a
    /// bounds check keeps it exact.
    void widen_groups() {
        if (!ids_.skips_extra_items() || ids_.knows_groups || sizes_.global.rank != ids_.rank ||
            (sizes_.local.rank | sizes_.at_least.rank | sizes_.cluster.rank) != 0 ||
            (ids_.checks_itself && sizes_.global[0] < first_array_size()))
            return;
        std::copy_n(sizes_.global.sizes, ids_.rank, counts_.begin());
        std::swap(sizes_.global, sizes_.at_least);
    }

    std::vector<Source> sources_for(const IndexBounds &bounds, unsigned dimension) const {
        std::vector<Source> sources;
        for (const trace::Access &access : graph_.accesses.accesses) {
            if (graph_.array(access.array).space != trace::Space::global)
                continue;
            const std::optional<Reach> reach = bounds.reach(access, dimension);
            // Local ids cover an array only if one group does.
            const std::size_t group = sizes_.local.rank != 0 ? sizes_.local[dimension]
                                      : ids_.rank == 1       ? good_local_size
                                                             : 0;
            if (reach && (reach->form != Reach::Form::local || reach->end <= as_count(group)))
                sources.push_back({&access, *reach, argument_of(access)});
        }
        return sources;
    }

    /// The first global id that a launch with no size leaves out.
    std::int64_t default_end(const IndexBounds &bounds, unsigned dimension) const {
        const std::vector<Source> sources = sources_for(bounds, dimension);
        if (sources.empty())
            ask_for_size(fmt::format("its id in dimension {} runs over no array's axis", dimension));
        const Source &first = *std::ranges::min_element(sources, {}, [](const Source &source) {
            const Reach &reach = source.reach;
            // An access that no work-item makes, as under a flag that is off, comes last.
            return std::tuple(reach.is_off, std::max(reach.form, Reach::Form::affine), source.argument, reach.form,
                              -reach.end);
        });

        // A shifted or scaled index ends before or after the array's extent. Between the two, go as far as is safe.
        std::int64_t end = std::max(first.reach.end, first.reach.extent);
        for (const Source &source : sources)
            if (source.reach.form <= Reach::Form::quotient)
                end = std::min(end, std::max(source.reach.limit(), std::min(first.reach.end, first.reach.extent)));
        const Source *shortest = &first;
        for (const Source &source : sources)
            if (source.argument == first.argument && source.reach.limit() < end &&
                (source.reach.form == first.reach.form ||
                 (source.reach.is_certain && source.reach.form <= Reach::Form::quotient))) {
                end = source.reach.limit();
                shortest = &source;
            }

        // Stopping short of the first array's extent must not leave a part of an output unwritten.
        for (const Source &source : sources) {
            const std::int64_t wanted = std::min({source.reach.end, source.reach.bound, first.reach.extent});
            const bool is_other_axis = source.argument == first.argument && shortest->reach.form == Reach::Form::plain;
            if (source.reach.form != Reach::Form::plain || wanted <= end || !(source.access->writes || is_other_axis))
                continue;
            if (graph_.is_checked)
                return wanted;
            ask_for_size(fmt::format("{} needs {} work-items in dimension {}, but {} has room for {}",
                                     describe(*source.access), wanted, dimension, describe(*shortest->access), end));
        }
        const auto stops = [&](const Source &source) { return source.reach.limit() <= end; };
        if (std::ranges::any_of(sources,
                                [&](const Source &source) { return stops(source) && source.reach.is_certain; }))
            return end;

        // An array that the kernel tests its id against does not end the launch: a longer output is written whole, as
        // in padding. Nor does it say anything of an array that the kernel indexes in another way.
        std::int64_t whole = end;
        for (const Source &source : sources)
            if (source.access->writes && source.reach.form == Reach::Form::plain)
                whole = std::max(whole, std::min(source.reach.end, source.reach.bound));
        for (const Source &source : sources)
            if (source.reach.limit() < whole)
                ask_for_size(fmt::format("its outputs need {} work-items in dimension {}, but {} has room for {}",
                                         whole, dimension, describe(*source.access), source.reach.limit()));
        if (std::ranges::any_of(sources, stops))
            return end;
        for (const trace::Access &access : graph_.accesses.accesses)
            if ((access.dimensions >> dimension & 1U) != 0 && (whole > end || argument_of(access) < first.argument) &&
                !bounds.reach(access, dimension) && bounds.bound(access, dimension) > end)
                ask_for_size(
                    fmt::format("its id in dimension {} does not simply run over {}", dimension, describe(access)));
        return whole;
    }

    /// For a kernel with no hidden bounds check, whose size has been rounded up to whole groups.
    void require_harmless_extras(const Range &asked) const {
        const std::optional<LaunchExtents> extents = plan();
        if (!extents)
            return;
        const IndexBounds bounds(graph_, call_.arguments, *extents);
        for (unsigned dimension = 0; dimension != asked.rank; ++dimension) {
            if (extents->count[dimension] == as_count(asked[dimension]))
                continue;
            std::array<std::int64_t, 3> first_extra{};
            first_extra[dimension] = extents->offset[dimension] + as_count(asked[dimension]);
            for (const trace::Access &access : graph_.accesses.accesses)
                if ((access.dimensions >> dimension & 1U) != 0 && bounds.overrun(access, first_extra))
                    refuse(fmt::format("the local size {} does not divide the {} work-items that its arrays call for, "
                                       "and more could run past {}. Compare the id with the array's size there, or "
                                       "give the size as at_least",
                                       extents->local[dimension], asked[dimension], describe(access)));
        }
    }

    void choose_size() {
        if (ids_.first_array == trace::no_argument)
            ask_for_size("no array to take one from");
        if (ids_.rank == 0)
            ask_for_size("it uses no id, so no array tells how many work-items it needs");
        LaunchExtents known;
        for (std::size_t dimension = 0; dimension != 3; ++dimension) {
            known.offset[dimension] = as_count(sizes_.offset[dimension]);
            known.local[dimension] = as_count(sizes_.local[dimension]);
        }
        const IndexBounds bounds(graph_, call_.arguments, known);
        Range size;
        size.rank = ids_.rank;
        for (unsigned dimension = 0; dimension != size.rank; ++dimension) {
            const std::int64_t end = ids_.checks_itself                         ? as_count(first_array_size())
                                     : (ids_.dimensions >> dimension & 1U) != 0 ? default_end(bounds, dimension)
                                                                                : known.offset[dimension] + 1;
            counts_[dimension] = size.sizes[dimension] = count_up_to(end, dimension);
        }
        const bool rounds_up = ids_.skips_extra_items() || sizes_.local.rank != 0;
        (rounds_up ? sizes_.at_least : sizes_.global) = size;
        if (graph_.index_type->size != 8 && is_wide_launch(sizes_))
            ask_for_size("its arrays call for more than 2^30 work-items");
        if (rounds_up && !ids_.skips_extra_items())
            require_harmless_extras(size);
    }

    const trace::Graph &graph_;
    const trace::IdUse &ids_;
    const DeviceKernel &kernel_;
    const TaggedCall &call_;
    Launch &sizes_;
    IdCounts counts_{};
};

} // namespace

bool is_wide_launch(const Launch &launch) {
    const Range &extent = launch.global.rank != 0     ? launch.global
                          : launch.at_least.rank != 0 ? launch.at_least
                                                      : launch.groups;
    std::size_t items = 1;
    for (unsigned dimension = 0; dimension < std::min(extent.rank, 3U); ++dimension) {
        const std::size_t unit = launch.groups.rank != 0 ? launch.local[dimension] : 1;
        if ((extent[dimension] | unit | launch.offset[dimension]) > 2 * max_narrow_count ||
            __builtin_mul_overflow(items, extent[dimension] * unit + launch.offset[dimension], &items))
            return true;
    }
    return items > max_narrow_count;
}

SizeProver::SizeProver(const trace::Graph &graph) : graph_(graph) {
    std::set<PlainAccess> plain;
    bool are_all_plain = true;
    for (const trace::Access &access : graph.accesses.accesses)
        if (const std::optional<PlainAccess> found = as_plain(graph, access))
            plain.insert(*found);
        else
            are_all_plain = false;
    if (are_all_plain)
        plain_.emplace(plain.begin(), plain.end());

    for (const trace::Term &term : graph.accesses.terms)
        if (term.kind == trace::Term::Kind::slot)
            inputs_.push_back(graph.slots[static_cast<std::size_t>(term.value)]);
    if (graph.ids.checks_itself)
        inputs_.push_back({graph.ids.first_array, trace::Fill::size});
    // A flat index of several ids is held against the array's shape.
    for (const trace::Access &access : graph.accesses.accesses)
        if (const trace::Array &array = graph.array(access.array);
            access.axis == trace::flat_axis && array.space == trace::Space::global && graph.ids.rank > 1)
            for (std::uint32_t axis = 1; axis < array.extents.size(); ++axis)
                inputs_.push_back({array.argument, trace::Fill::extent, axis});
    std::ranges::sort(inputs_);
    inputs_.erase(std::unique(inputs_.begin(), inputs_.end()), inputs_.end());
    for (Answer &answer : answers_)
        answer.inputs.resize(inputs_.size());
}

bool SizeProver::fits(const Answer &answer, const DeviceKernel &kernel, const TaggedCall &call) const {
    for (std::size_t index = 0; index != inputs_.size(); ++index)
        if (answer.inputs[index] != slot_value(inputs_[index], call.arguments))
            return false;
    for (std::size_t index = 0; index != size_members.size(); ++index)
        if (const Range &now = call.sizes.*size_members[index];
            now.rank != answer.given[index].rank || (now.rank != 0 && now != answer.given[index]))
            return false;
    return answer.kernel == &kernel;
}

IdCounts SizeProver::settle(const DeviceKernel &kernel, TaggedCall &call) const {
    if (plain_)
        if (const std::optional<IdCounts> counts = SizeProof(graph_, kernel, call).run_plain(*plain_))
            return *counts;
    if (is_busy_.test_and_set(std::memory_order_acquire))
        return SizeProof(graph_, kernel, call).run();
    const struct Release {
        std::atomic_flag &flag;
        ~Release() { flag.clear(std::memory_order_release); }
    } release{is_busy_};

    for (const Answer &answer : answers_)
        if (fits(answer, kernel, call)) {
            call.sizes.global = answer.global;
            call.sizes.at_least = answer.at_least;
            return answer.counts;
        }
    Answer &answer = answers_[next_++ % answers_.size()];
    answer.kernel = nullptr; // until the proof has succeeded
    for (std::size_t index = 0; index != inputs_.size(); ++index)
        answer.inputs[index] = slot_value(inputs_[index], call.arguments);
    for (std::size_t index = 0; index != size_members.size(); ++index)
        answer.given[index] = call.sizes.*size_members[index];
    answer.counts = SizeProof(graph_, kernel, call).run();
    answer.global = call.sizes.global;
    answer.at_least = call.sizes.at_least;
    answer.kernel = &kernel;
    return answer.counts;
}

} // namespace hotkern::runtime
