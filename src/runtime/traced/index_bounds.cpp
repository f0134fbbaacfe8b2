#include "runtime/traced/index_bounds.hpp"

#include "runtime/device/view.hpp"
#include "trace/types.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <tuple>

namespace hotkern::runtime {

namespace {

using trace::id_index;
using trace::id_kinds;
using trace::Term;
using trace::WorkItem;

__extension__ using WideInteger = __int128;

std::int64_t saturated(WideInteger number) {
    return static_cast<std::int64_t>(std::clamp<WideInteger>(number, -unbounded, unbounded));
}

std::int64_t floor_quotient(std::int64_t number, std::int64_t positive) {
    return number / positive - (number % positive < 0 ? 1 : 0);
}

std::int64_t integer_value(const detail::RawArgument &raw) {
    const unsigned spare = 64 - 8 * raw.type->size;
    std::uint64_t bits = 0;
    std::memcpy(&bits, raw.data, raw.type->size);
    if (trace::is_unsigned(raw.type->scalar))
        return static_cast<std::int64_t>(std::min<std::uint64_t>(bits, INT64_MAX));
    return static_cast<std::int64_t>(bits << spare) >> spare;
}

} // namespace

/// An affine value whose terms are numbers.
struct IndexBounds::Line {
    std::int64_t base = 0;
    std::array<std::int64_t, id_kinds> factors{};

    /// A bit for each id that it depends on.
    unsigned ids() const {
        unsigned bits = 0;
        for (std::size_t id = 0; id != id_kinds; ++id)
            bits |= factors[id] != 0 ? 1U << id : 0;
        return bits;
    }
};

/// The least and the greatest value of each id.
struct IndexBounds::Box {
    std::array<std::int64_t, id_kinds> low{};
    std::array<std::int64_t, id_kinds> high{};
    std::int64_t highest_index = unbounded; ///< From a condition on the whole index
    unsigned tested_ids = 0;
    bool is_off = false; ///< A condition on no id is false
    bool is_empty = false;
    bool is_exact = true; ///< Every work-item in it makes the access

    /// The first global id past it.
    std::int64_t end(unsigned dimension) const {
        return is_empty ? 0 : high[id_index(WorkItem::global_id, dimension)] + 1;
    }

    std::int64_t extreme(const Line &line, bool is_greatest) const {
        WideInteger sum = line.base;
        for (std::size_t id = 0; id != id_kinds; ++id)
            if (line.factors[id] != 0)
                sum += WideInteger{line.factors[id]} * ((line.factors[id] > 0) == is_greatest ? high[id] : low[id]);
        return saturated(sum);
    }
};

std::int64_t slot_value(const trace::Slot &slot, detail::TracedArguments arguments) {
    const detail::RawArgument &raw = arguments[slot.argument].raw;
    if (slot.fill == trace::Fill::value)
        return integer_value(raw);
    if (raw.passed == detail::Passed::local)
        return static_cast<std::int64_t>(raw.word);
    const auto &view = *static_cast<const detail::View *>(raw.data);
    if (slot.fill == trace::Fill::stride)
        return view.strides[slot.axis];
    return static_cast<std::int64_t>(slot.fill == trace::Fill::size ? view.size : view.shape[slot.axis]);
}

IndexBounds::IndexBounds(const trace::Graph &graph, detail::TracedArguments arguments, const LaunchExtents &launch)
    : graph_(graph), arguments_(arguments), launch_(launch),
      largest_(graph.index_type->size == 8 ? unbounded - 1 : INT32_MAX) {
    const auto value_of = [&](const Term &term) -> std::optional<std::int64_t> {
        const auto position = static_cast<std::size_t>(term.value);
        const auto if_known = [](std::int64_t size) { return size != 0 ? std::optional(size) : std::nullopt; };
        switch (term.kind) {
        case Term::Kind::constant:
            return term.value;
        case Term::Kind::slot:
            return slot_value(graph.slots[position], arguments);
        case Term::Kind::offset:
            return launch.offset[position];
        case Term::Kind::global_size:
            return if_known(launch.count[position]);
        case Term::Kind::local_size:
            return if_known(launch.local[position]);
        case Term::Kind::group_count:
            return if_known(launch.groups[position]);
        default:
            if (!terms_[term.left] || !terms_[term.right])
                return std::nullopt;
            return trace::compute(term.kind, *terms_[term.left], *terms_[term.right]);
        }
    };
    terms_.reserve(graph.accesses.terms.size());
    for (const Term &term : graph.accesses.terms) {
        const std::optional<std::int64_t> value = value_of(term);
        terms_.push_back(value && *value <= largest_ && *value >= -largest_ ? value : std::nullopt);
    }
}

std::optional<IndexBounds::Line> IndexBounds::line_of(const trace::Affine &affine) const {
    if (!terms_[affine.base])
        return std::nullopt;
    Line line{*terms_[affine.base]};
    for (std::size_t id = 0; id != id_kinds; ++id) {
        if (!terms_[affine.factors[id]])
            return std::nullopt;
        line.factors[id] = *terms_[affine.factors[id]];
    }
    // As in `group_id * 256 + local_id`, where the launch's local size is that number.
    for (std::size_t dimension = 0; dimension != 3; ++dimension) {
        std::int64_t &local = line.factors[id_index(WorkItem::local_id, dimension)];
        std::int64_t &group = line.factors[id_index(WorkItem::group_id, dimension)];
        if (group != 0 && group == WideInteger{local} * launch_.local[dimension]) {
            line.factors[id_index(WorkItem::global_id, dimension)] += local;
            line.base = saturated(line.base - WideInteger{local} * launch_.offset[dimension]);
            local = group = 0;
        }
    }
    return line;
}

void IndexBounds::narrow(Box &box, const trace::Condition &condition, const std::optional<Line> &index) const {
    box.is_exact = condition.is_exact;
    for (const trace::Affine &negative : condition.negative) {
        const std::optional<Line> line = line_of(negative);
        const unsigned ids = line ? line->ids() : 0;
        if (!line || (ids & (ids - 1)) != 0) {
            box.is_exact = false;
            if (line && index && line->factors == index->factors)
                box.highest_index = std::min(box.highest_index, index->base - line->base - 1);
            continue;
        }
        if (ids == 0) {
            box.is_off |= line->base >= 0;
            continue;
        }
        box.tested_ids |= ids;
        const auto id = static_cast<std::size_t>(std::countr_zero(ids));
        const std::int64_t factor = line->factors[id];
        if (box.high[id] != unbounded && WideInteger{std::abs(factor)} * box.high[id] > largest_)
            box.is_exact = false; // the product may wrap on the device
        else if (factor > 0)
            box.high[id] = std::min(box.high[id], floor_quotient(-line->base - 1, factor));
        else
            box.low[id] = std::max(box.low[id], floor_quotient(line->base, -factor) + 1);
    }
    box.is_empty = box.is_off;
    for (std::size_t id = 0; id != id_kinds; ++id)
        box.is_empty |= box.low[id] > box.high[id];
}

std::optional<Overrun> IndexBounds::overrun(const trace::Access &access,
                                            const std::array<std::int64_t, 3> &first) const {
    Box box;
    for (std::size_t dimension = 0; dimension != 3; ++dimension) {
        const std::int64_t last = launch_.count[dimension] - 1;
        const std::size_t global = id_index(WorkItem::global_id, dimension);
        box.low[global] = std::max(launch_.offset[dimension], first[dimension]);
        box.high[global] = launch_.offset[dimension] + last;
        box.high[id_index(WorkItem::local_id, dimension)] = std::min(launch_.local[dimension] - 1, last);
        box.high[id_index(WorkItem::group_id, dimension)] = last / launch_.local[dimension];
    }
    const std::optional<Line> index = access.index ? line_of(access.index->affine) : std::nullopt;
    narrow(box, access.condition, index);
    if (box.is_empty)
        return std::nullopt;
    if (!index || !terms_[access.extent] || !terms_[access.index->wrap])
        return Overrun{};
    const std::int64_t divisor =
        access.index->divisor == trace::zero_term ? 1 : terms_[access.index->divisor].value_or(0);
    if (divisor <= 0)
        return Overrun{};

    const std::int64_t extent = *terms_[access.extent];
    const std::int64_t lowest = box.extreme(*index, false) / divisor;
    const std::int64_t highest = std::min(box.extreme(*index, true), box.highest_index) / divisor;
    if (highest < extent && lowest + *terms_[access.index->wrap] >= 0)
        return std::nullopt;
    // The ids of one dimension depend on each other, so their extremes need not meet in one work-item. Local and group
    // ids do meet where the last group is whole.
    const unsigned ids = index->ids() | box.tested_ids;
    for (unsigned dimension = 0; dimension != 3; ++dimension) {
        const auto has = [&](WorkItem what) { return (ids >> id_index(what, dimension) & 1U) != 0; };
        const bool is_whole = launch_.count[dimension] % launch_.local[dimension] == 0;
        if (has(WorkItem::global_id) ? has(WorkItem::local_id) || has(WorkItem::group_id)
                                     : has(WorkItem::local_id) && has(WorkItem::group_id) && !is_whole)
            box.is_exact = false;
    }
    return Overrun{highest >= extent ? highest : lowest, extent, box.is_exact};
}

std::optional<std::int64_t> IndexBounds::row_major_extent(const trace::Access &access, const Line &index,
                                                          unsigned dimension) const {
    const trace::Array &array = graph_.array(access.array);
    if (access.axis != trace::flat_axis || array.base != trace::none || index.ids() >> 3U != 0)
        return std::nullopt;
    // The slowest id comes first. An extent of 1 makes two factors equal, and then the plainer term is the faster.
    const auto slowness = [&](unsigned id) {
        const trace::TermId term = access.index->affine.factors[id];
        return std::tuple(index.factors[id], graph_.accesses.terms[term].kind, term);
    };
    std::array<unsigned, 3> order{0, 1, 2};
    std::ranges::sort(order, std::greater{}, slowness);

    const auto &view = *static_cast<const detail::View *>(arguments_[array.argument].raw.data);
    const auto used = static_cast<std::size_t>(std::popcount(index.ids()));
    std::optional<std::int64_t> found;
    std::size_t stride = view.size;
    for (std::size_t axis = 0; axis != used; ++axis) {
        if (axis == view.shape.rank() || view.size == 0)
            return std::nullopt;
        stride /= view.shape[axis];
        if (index.factors[order[axis]] != static_cast<std::int64_t>(stride))
            return std::nullopt;
        if (order[axis] == dimension)
            found = static_cast<std::int64_t>(view.shape[axis]);
    }
    return index.base >= 0 && index.base < static_cast<std::int64_t>(stride) ? found : std::nullopt;
}

std::int64_t IndexBounds::bound(const trace::Access &access, unsigned dimension) const {
    Box box;
    box.high.fill(unbounded);
    narrow(box, access.condition, std::nullopt);
    return box.end(dimension);
}

std::optional<Reach> IndexBounds::reach(const trace::Access &access, unsigned dimension) const {
    const std::optional<Line> index = access.index ? line_of(access.index->affine) : std::nullopt;
    if (!index || !terms_[access.extent])
        return std::nullopt;
    Box box;
    box.high.fill(unbounded);
    narrow(box, access.condition, index);
    const std::size_t global = id_index(WorkItem::global_id, dimension);
    Reach reach{.extent = *terms_[access.extent],
                .bound = box.end(dimension),
                .is_certain = box.is_exact,
                .is_off = box.is_off};
    if (reach.extent == 0 && (access.dimensions >> dimension & 1U) != 0)
        return reach;

    const unsigned ids = index->ids();
    if (std::popcount(ids) != 1) {
        const std::optional<std::int64_t> extent =
            ids != 0 ? row_major_extent(access, *index, dimension) : std::nullopt;
        reach.end = reach.extent = extent.value_or(0);
        return extent ? std::optional(reach) : std::nullopt;
    }
    const auto id = static_cast<std::size_t>(std::countr_zero(ids));
    if (id % 3 != dimension)
        return std::nullopt;
    const std::int64_t factor = index->factors[id];
    const std::int64_t wrap = terms_[access.index->wrap].value_or(0);
    reach.end = factor > 0 ? floor_quotient(reach.extent - 1 - index->base, factor) + 1
                           : floor_quotient(index->base + wrap, -factor) + 1;
    if (wrap != 0) // one lap is enough
        reach.end = std::min(reach.end, reach.extent);
    reach.end = std::max<std::int64_t>(reach.end, 0);
    reach.form = factor == 1 && index->base == 0 ? Reach::Form::plain : Reach::Form::affine;
    const bool is_divided = access.index->divisor != trace::zero_term;
    if (id == global && !is_divided)
        return reach;

    const std::int64_t local = launch_.local[dimension];
    std::int64_t unit = is_divided ? terms_[access.index->divisor].value_or(0) : 1;
    if (id == global)
        reach.form = Reach::Form::quotient;
    else if (id == id_index(WorkItem::group_id, dimension)) {
        reach.form = Reach::Form::group;
        unit = saturated(WideInteger{unit} * local);
    } else
        reach.form = Reach::Form::local;
    if (unit <= 0)
        return std::nullopt;
    reach.end = reach.extent =
        saturated(WideInteger{reach.end} * unit + (id == global ? 0 : launch_.offset[dimension]));
    return reach;
}

} // namespace hotkern::runtime
