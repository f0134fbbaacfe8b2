// Runs of neighbouring elements, which move up to 16 bytes at a time where that is found to be possible at run time.

#include "trace/draft.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

#include <vector>

namespace hotkern::detail {

using trace::Draft;
using trace::Id;
using trace::Op;

namespace {

constexpr std::size_t max_run = 256;

/// Elements are held in *words*: themselves if they have 32 bits or more, else packed into 32. They stay packed until
/// both ways of moving them have met again, so that nothing waits for a load within its branch.
class Run {
public:
    Run(Builder &builder, Ref array, Refs indices, std::size_t count)
        : in_(builder), draft_(builder.draft()), array_(array), indices_(indices.begin(), indices.end()),
          type_(builder.type(array)), count_(count) {
        if (indices.empty() || indices.size() != in_.rank(array))
            in_.fail(fmt::format("{} has rank {}, and a run of its elements needs an index for each axis, not {}",
                                 trace::describe_axis(draft_.graph, array.node), in_.rank(array), indices.size()));
        if (count == 0 || count > max_run)
            in_.fail(fmt::format("a run has 1 to {} elements, not {}", max_run, count));
        const Id start = draft_.value(indices.back());
        if (!trace::is_integer(draft_.type(start)))
            in_.fail(fmt::format("an index must be an integer, not {}. Cast it", draft_.type_name(start)));
        const bool is_wide = draft_.type(start).size == 8 || draft_.type(start).scalar == Scalar::u32;
        start_ = draft_.cast(is_wide ? Scalar::i64 : in_.index_type().scalar, start);
        extent_ = in_.extent(array, indices.size() - 1).node;

        const bool is_number = trace::is_scalar(type_) && type_.scalar != Scalar::boolean;
        if (is_number && !draft_.graph.is_checked && draft_.graph.array(array.node).space != Space::thread)
            for (const std::size_t bytes : {4, 8, 16})
                if (bytes > type_.size && count * type_.size % bytes == 0)
                    access_bytes_ = bytes;
        per_word_ = access_bytes_ != 0 && type_.size < 4 ? 4 / type_.size : 1;
        word_type_ = per_word_ != 1 ? &type_of(Scalar::u32) : &type_;
    }

    std::vector<Ref> load(Id fill) {
        std::vector<Id> words(count_ / per_word_);
        for (Id &word : words)
            word = draft_.variable(*word_type_, trace::none);
        by_width(
            [&](Id place, std::size_t first) {
                const Id loaded = draft_.load(place);
                for (std::size_t lane = 0; lane != draft_.type(place).lanes; ++lane)
                    draft_.store(words[first + lane], draft_.lane_or_scalar(loaded, lane));
            },
            [&] {
                std::vector<Id> values(count_);
                for (std::size_t item = 0; item != count_; ++item) {
                    const Id is_there = is_inside(item, item);
                    values[item] = draft_.select(is_there, draft_.load(element(item)), fill);
                }
                for (std::size_t word = 0; word != words.size(); ++word)
                    draft_.store(words[word], packed(&values[word * per_word_]));
            });
        std::vector<Ref> values(count_);
        for (std::size_t item = 0; item != count_; ++item)
            values[item] = draft_.ref(unpacked(draft_.load(words[item / per_word_]), item));
        return values;
    }

    void store(const std::vector<Id> &values) {
        std::vector<Id> words(count_ / per_word_);
        for (std::size_t word = 0; word != words.size(); ++word)
            words[word] = packed(&values[word * per_word_]);
        by_width(
            [&](Id place, std::size_t first) {
                const Type &type = draft_.type(place);
                draft_.store(place, type.lanes == 1 ? words[first] : draft_.compose(type, {&words[first], type.lanes}));
            },
            [&] {
                for (std::size_t item = 0; item != count_; ++item) {
                    in_.begin_if(draft_.ref(is_inside(item, item)));
                    const Id place = element(item);
                    draft_.store(place, unpacked(words[item / per_word_], item));
                    in_.end();
                }
            });
    }

private:
    Id number(std::size_t value) const { return draft_.constant(Scalar::i32, value); }

    Id element(std::size_t item) {
        indices_.back() = draft_.ref(draft_.binary(Operator::add, start_, number(item)));
        return in_.element(array_, indices_).node;
    }

    /// Nothing is added to the start, which may be near its type's limit.
    Id is_inside(std::size_t first, std::size_t last) const {
        const Id has_begun = draft_.binary(Operator::greater_equal, start_, number(0 - first));
        const Id limit = draft_.binary(Operator::subtract, extent_, number(last));
        return draft_.binary(Operator::logical_and, has_begun, draft_.binary(Operator::less, start_, limit));
    }

    /// `wide` gets the place of each access, and the number of its first word.
    void by_width(Callback<void(Id, std::size_t)> wide, Callback<void()> one_by_one) {
        if (access_bytes_ == 0)
            return one_by_one();
        Id fits = is_inside(0, count_ - 1);
        if (!in_.is_contiguous(array_)) {
            const Id stride = in_.stride(array_, indices_.size() - 1).node;
            fits = draft_.binary(Operator::logical_and, fits, draft_.binary(Operator::equal, stride, number(1)));
        }
        const Id is_aligned = draft_.add({Op::is_aligned, &type_of(Scalar::boolean), access_bytes_}, {element(0)});
        in_.begin_if(draft_.ref(draft_.binary(Operator::logical_and, fits, is_aligned)));
        const Type &type = type_of(word_type_->scalar, static_cast<unsigned>(access_bytes_ / word_type_->size));
        for (std::size_t word = 0; word != count_ / per_word_; word += type.lanes)
            wide(draft_.add({.op = Op::words, .type = &type, .is_place = true}, {element(word * per_word_)}), word);
        in_.begin_else();
        one_by_one();
        in_.end();
    }

    /// The word of the values from this one on, which are converted as by an assignment.
    Id packed(const Id *values) const {
        if (per_word_ == 1)
            return draft_.convert(type_, values[0]);
        if (type_.scalar == Scalar::bf16 && (&draft_.type(values[0]) != &type_ || &draft_.type(values[1]) != &type_))
            return draft_.add({Op::math, word_type_, draft_.keep("two_bfloats")},
                              {draft_.cast(Scalar::f32, values[0]), draft_.cast(Scalar::f32, values[1])});
        Id word = trace::none;
        for (std::size_t item = 0; item != per_word_; ++item) {
            const Ref value = draft_.ref(draft_.convert(type_, values[item]));
            const Id bits =
                draft_.cast(Scalar::u32, in_.bit_cast(type_of(trace::unsigned_of_size(type_.size)), value).node);
            word = item == 0 ? bits
                             : draft_.binary(Operator::bit_or, word,
                                             draft_.binary(Operator::shift_left, bits, number(8 * type_.size * item)));
        }
        return word;
    }

    Id unpacked(Id word, std::size_t item) const {
        if (per_word_ == 1)
            return word;
        const Id bits = draft_.binary(Operator::shift_right, word, number(8 * type_.size * (item % per_word_)));
        return in_.bit_cast(type_, draft_.ref(draft_.cast(trace::unsigned_of_size(type_.size), bits))).node;
    }

    Builder &in_;
    Draft &draft_;
    Ref array_;
    std::vector<Ref> indices_;
    const Type &type_;
    std::size_t count_;
    Id start_ = trace::none;
    Id extent_ = trace::none;
    std::size_t access_bytes_ = 0; ///< 0 if elements move one by one
    std::size_t per_word_ = 1;
    const Type *word_type_ = nullptr;
};

} // namespace

std::vector<Ref> Builder::load_run(Ref array, Refs indices, std::size_t count, Ref fill) {
    Run run(*this, array, indices, count);
    return run.load(fill ? draft_.convert(type(array), draft_.value(fill)) : draft_.value(variable(type(array))));
}

void Builder::store_run(Ref array, Refs indices, Refs values) {
    Run(*this, array, indices, values.size()).store(draft_.values(values));
}

} // namespace hotkern::detail
