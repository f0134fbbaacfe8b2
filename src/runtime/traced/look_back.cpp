// The scan that reads its input once.
//
// Each group scans one tile, publishes a total, and learns what precedes its tile from the totals of others. Groups
// draw their tiles from a counter, so they only ever wait for groups that have started.
//
// The totals form a fixed tree. Write a tile's number in base 32. What precedes the tile is, for each digit d at the
// level l, d blocks of 32^l tiles. A tile whose last l digits are all 31 ends such a block, and publishes that block's
// total in place of its own, which nobody needs. So the order in which values are combined does not depend on which
// group is faster, and floats give the same bits at every call.

#include "runtime/traced/reduce_scan_kernels.hpp"

#include "runtime/traced/elements.hpp"
#include "trace/types.hpp"

#include <hotkern/trace/control.hpp>
#include <hotkern/trace/math.hpp>

namespace hotkern::runtime {

namespace {

using detail::Ref;

constexpr int bits_per_level = 5;
static_assert(1 << bits_per_level == look_back_window);

/// The work-items whose totals one work-item scans.
constexpr int rake_length = 16;

/// Calls `visit` with the place of each number in a variable.
void each_number(Ref place, const Type &type, detail::Callback<void(Ref)> visit, const Member *member = nullptr,
                 unsigned axis = 0) {
    detail::Builder &builder = detail::builder();
    if (member != nullptr && axis != trace::rank_of(*member)) {
        for (std::uint32_t index = 0; index != member->extents[axis]; ++index)
            each_number(builder.part(place, builder.integer(index)), type, visit, member, axis + 1);
    } else if (trace::is_scalar(type)) {
        visit(place);
    } else if (type.kind != TypeKind::structure) {
        for (int lane = 0; lane != type.lanes; ++lane)
            visit(builder.part(place, builder.integer(lane)));
    } else {
        for (const Member &each : std::span(type.members, type.member_count))
            each_number(builder.member(place, each.name), trace::canonical(*each.type), visit, &each);
    }
}

/// A status word holds 32 bits of a value and a flag. It is read and written whole, so it needs no fence.
constexpr std::uint64_t is_published = std::uint64_t{1} << 32U;

void publish(const ArrayRef &status, const Expr &tile, const Expr &value) {
    detail::Builder &builder = detail::builder();
    const Expr first = tile * static_cast<int>(status_words(value.type()));
    int word = 0;
    each_number(builder.variable(value.type(), value.ref()), value.type(), [&](Ref place) {
        const Type &type = builder.type(place);
        const Expr bits =
            cast<std::uint64_t>(Expr(builder.bit_cast(type_of(trace::unsigned_of_size(type.size)), place)));
        for (unsigned shift = 0; shift < 8 * type.size; shift += 32)
            atomic_store(status[first + word++], ((bits >> shift) & (is_published - 1)) | is_published);
    });
}

/// Reads a tile's total into `value`, and returns whether all of it had been published.
Expr try_to_read(const ArrayRef &status, const Expr &tile, const AnyVar &value) {
    detail::Builder &builder = detail::builder();
    const Expr first = tile * static_cast<int>(status_words(value.type()));
    Var flags = is_published;
    int word = 0;
    each_number(value.place(), value.type(), [&](Ref place) {
        const Type &type = builder.type(place);
        Var bits = std::uint64_t{0};
        for (unsigned shift = 0; shift < 8 * type.size; shift += 32) {
            // On an H200 a scan is 15% faster if it polls with an atomic operation than with a load.
            const Expr read = atomic_or(status[first + word++], 0);
            flags &= read;
            bits |= (read & (is_published - 1)) << shift;
        }
        const Ref narrow = cast(type_of(trace::unsigned_of_size(type.size)), bits).ref();
        builder.assign(place, type.scalar == Scalar::boolean ? narrow : builder.bit_cast(type, narrow));
    });
    return flags != 0;
}

} // namespace

std::size_t status_words(const Type &type) {
    const Type &known = trace::canonical(type);
    if (known.kind != TypeKind::structure)
        return std::size_t{known.lanes} * (type_of(known.scalar).size == 8 ? 2 : 1);
    std::size_t words = 0;
    for (const Member &member : std::span(known.members, known.member_count))
        words += member.count() * status_words(*member.type);
    return words;
}

class PassRecorder::LookBack {
public:
    explicit LookBack(const PassRecorder &pass)
        : pass_(pass), id_(pass.id_), local_(pass.local_), items_(pass.shape_.items), lanes_(pass.shape_.lanes),
          status_(pass.own_[1]), tile_(draw_tile()), is_whole_((tile_ + 1) * tile_size() <= pass.count_) {}

    void record() const {
        const std::vector<Expr> values = scan_loads();

        // Three levels scan the loads' totals: those of a work-item, of a rake and of the tile. The odd strides keep
        // work-items out of each other's memory banks.
        const ArrayRef of_loads = shared(pass_.type_, local_ * items_);
        const ArrayRef of_items = shared(pass_.type_, local_ + local_ / rake_length);
        const ArrayRef of_rakes = shared(pass_.type_, local_ / rake_length);
        for (int item = 0; item != items_; ++item)
            of_loads[item * local_ + id_] = values[(item + 1) * lanes_ - 1];
        barrier();
        const Expr of_item = scan_in_place(of_loads, id_ * items_, items_);
        of_items[id_ + id_ / rake_length] = of_item;
        barrier();
        if_(id_ < local_ / rake_length, [&] {
            const Expr of_rake = scan_in_place(of_items, id_ * (rake_length + 1), rake_length);
            of_rakes[id_] = of_rake;
        });
        barrier();
        Var of_tile = pass_.identity_;
        if_(id_ == 0, [&] { of_tile = scan_in_place(of_rakes, 0, local_ / rake_length); });
        const Expr before_tile = look_back(of_tile);

        std::vector<Expr> before, after;
        for (int item = 0; item != items_; ++item) {
            const Expr load = item * local_ + id_, owner = load / items_, rake = owner / rake_length;
            const Expr parts[] = {of_rakes[rake], of_items[owner + rake], of_loads[load]};
            const Expr before_load = pass_.combine(before_tile, pass_.combine_all(parts));
            for (int lane = 0; lane != lanes_; ++lane) {
                before.push_back(lane == 0 ? before_load : after.back());
                after.push_back(pass_.combine(before_load, values[item * lanes_ + lane]));
            }
        }
        write(before, after);
    }

private:
    int tile_size() const { return local_ * items_ * lanes_; }

    /// In units of the lanes.
    Expr index_of_load(int item) const { return tile_ * (local_ * items_) + item * local_ + id_; }
    Expr index_of_value(int value) const { return index_of_load(value / lanes_) * lanes_ + value % lanes_; }

    Expr draw_tile() const {
        const ArrayRef drawn = shared(pass_.count_.type(), 1);
        if_(id_ == 0, [&] {
            // For a lone group the status words are not zeroed.
            if_(group_count() == 1, [&] { drawn[0] = 0; }).else_([&] {
                const Expr next = atomic_add(status_[status_.size() - 1], 1);
                drawn[0] = next;
            });
        });
        barrier();
        return drawn[0];
    }

    /// For each value, the arguments with their elements. Past the end the last element repeats, which can only change
    /// results that are not written.
    std::vector<std::vector<Ref>> load_tile() const {
        const auto load_one = [&](int value) {
            return load_lanes(pass_.inputs_, hotkern::min(index_of_value(value), pass_.count_ - 1), 1)[0];
        };
        detail::Builder &builder = detail::builder();
        std::vector<std::vector<Ref>> items(std::size_t{1} * items_ * lanes_,
                                            {pass_.inputs_.begin(), pass_.inputs_.end()});
        for (std::vector<Ref> &row : items)
            for (Ref &item : row)
                if (item && builder.kind(item) == detail::RefKind::array)
                    item = builder.variable(builder.type(item));
        const auto set = [&](int value, const std::vector<Ref> &loaded) {
            for (std::size_t input = 0; input != loaded.size(); ++input)
                if (items[value][input].node != pass_.inputs_[input].node)
                    builder.assign(items[value][input], loaded[input]);
        };
        if_(is_whole_, [&] {
            for (int item = 0; item != items_; ++item) {
                const std::vector<std::vector<Ref>> loaded = load_lanes(pass_.inputs_, index_of_load(item), lanes_);
                for (int lane = 0; lane != lanes_; ++lane)
                    set(item * lanes_ + lane, loaded[lane]);
            }
        }).else_([&] {
            for (int value = 0; value != items_ * lanes_; ++value)
                set(value, load_one(value));
        });
        for (std::vector<Ref> &row : items)
            for (Ref &item : row)
                item = item ? builder.read(item) : item;
        return items;
    }

    /// Each value, combined with those before it in the same load.
    std::vector<Expr> scan_loads() const {
        std::vector<Expr> values;
        for (const std::vector<Ref> &items : load_tile()) {
            const Expr value = pass_.transformed(items);
            values.push_back(values.size() % lanes_ == 0 ? value : pass_.combine(values.back(), value));
        }
        return values;
    }

    /// An exclusive scan by one work-item. Returns the total.
    Expr scan_in_place(const ArrayRef &array, const Expr &first, int length) const {
        Var total = pass_.identity_;
        for (const Expr step : range(length)) {
            const Expr next = pass_.combine(total, array[first + step]);
            array[first + step] = total;
            total = next;
        }
        return total;
    }

    /// Publishes the tile's total, which the first work-item has, and returns the total of all earlier tiles.
    Expr look_back(const Expr &of_tile) const {
        const int window = look_back_window, levels = look_back_levels(local_);
        const auto block_at = [&](const Expr &level) { return tile_ >> (level * bits_per_level); };
        const auto ends_block = [&](const Expr &level) {
            return ((block_at(level + 1) + 1) << ((level + 1) * bits_per_level)) == tile_ + 1;
        };
        const ArrayRef totals = shared(pass_.type_, local_);
        const ArrayRef result = shared(pass_.type_, 1);
        if_(id_ == 0 && !ends_block(0), [&] { publish(status_, tile_, of_tile); });

        // Each work-item fetches at most one total.
        const Expr own_level = hotkern::min(id_ / window, levels - 1), place = id_ % window;
        const Expr digit = block_at(own_level) % window;
        const Expr source = ((block_at(own_level) - digit + place + 1) << (own_level * bits_per_level)) - 1;
        Var is_missing = id_ < levels * window && place < digit;
        Var fetched = pass_.identity_;
        const auto fetch = [&](const Expr &waits) {
            while_([&] { return Expr(is_missing); },
                   [&] {
                       is_missing = !try_to_read(status_, source, fetched);
                       if_(!waits, [] { break_(); });
                   });
        };
        Var before = pass_.identity_;
        const auto add_level = [&](const Expr &level) {
            Var total = pass_.identity_;
            for (const Expr step : range(window))
                total = pass_.combine(total, totals[level * window + step]);
            before = pass_.combine(total, before);
            if_(ends_block(level) && !ends_block(level + 1),
                [&] { publish(status_, tile_, pass_.combine(before, of_tile)); });
        };

        // A block of the first level must be published without a wait for earlier blocks, or they would form a chain.
        // The upper levels are still tried at once, since they are mostly there.
        fetch(own_level == 0);
        if_(id_ < window, [&] { totals[id_] = fetched; });
        barrier();
        if_(id_ == 0, [&] { add_level(0); });
        if_(id_ >= window, [&] {
            fetch(true);
            totals[id_] = fetched;
        });
        barrier();
        if_(id_ == 0, [&] {
            for (const Expr level : range(1, levels))
                if_(block_at(level) != 0, [&] { add_level(level); });
            result[0] = before;
        });
        barrier();
        return result[0];
    }

    void write(const std::vector<Expr> &before, const std::vector<Expr> &after) const {
        const std::vector<Expr> &results = pass_.shape_.output == PassOutput::exclusive ? before : after;
        const auto one_by_one = [&] {
            for (int value = 0; value != items_ * lanes_; ++value) {
                const Expr index = index_of_value(value);
                if_(index < pass_.count_, [&] {
                    if (pass_.compacts())
                        pass_.keep(index, before[value], after[value]);
                    else
                        pass_.write(index, results[value]);
                });
            }
        };
        if (lanes_ == 1 || pass_.compacts())
            return one_by_one();
        if_(is_whole_, [&] {
            for (int item = 0; item != items_; ++item) {
                std::vector<Ref> refs(lanes_);
                for (int lane = 0; lane != lanes_; ++lane)
                    refs[lane] = results[item * lanes_ + lane].ref();
                store_lanes(pass_.out_, index_of_load(item), refs, pass_.kernel_.where);
            }
        }).else_(one_by_one);
    }

    const PassRecorder &pass_;
    Expr id_;
    int local_;
    int items_;
    int lanes_;
    ArrayRef status_;
    Expr tile_;
    Expr is_whole_;
};

void PassRecorder::look_back() const {
    LookBack(*this).record();
}

} // namespace hotkern::runtime
