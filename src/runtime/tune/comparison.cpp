#include "runtime/tune/comparison.hpp"

#include "runtime/launch/convert.hpp"
#include "runtime/tune/zeros.hpp"
#include "support/hash.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace hotkern::runtime {

namespace {

constexpr std::size_t widest_scalar = 8;
constexpr std::size_t samples_of_a_part = 4099;

/// The number that a byte of an element belongs to. A byte of padding has the scalar `none`.
struct Leaf {
    Scalar scalar = Scalar::none;
    std::size_t start = 0; ///< In the element
    std::size_t size = 1;
};

Leaf leaf_at(const Type &type, std::size_t offset) {
    if (type.members != nullptr) {
        for (const Member &member : std::span(type.members, type.member_count))
            if (const std::size_t inside = offset - member.offset;
                offset >= member.offset && inside < member.count() * member.type->size) {
                Leaf leaf = leaf_at(*member.type, inside % member.type->size);
                leaf.start += offset - inside % member.type->size;
                return leaf;
            }
        return {Scalar::none, offset};
    }
    if (type.scalar == Scalar::none)
        return {Scalar::u8, offset};
    const std::size_t size = type_of(type.scalar).size;
    return {offset / size < type.lanes ? type.scalar : Scalar::none, offset / size * size, size};
}

/// With its start counted as `offset` is.
Leaf leaf_in(const Expectation::Part &part, std::size_t offset) {
    const std::size_t inside = (offset - part.begin) % std::max<std::size_t>(part.type.size, 1);
    Leaf leaf = leaf_at(part.type, inside);
    leaf.start += offset - inside;
    return leaf.start + leaf.size <= part.end ? leaf : Leaf{Scalar::u8, offset};
}

/// Enough for sums that are taken in another order, and too little for a format with fewer digits. 0 for integers.
double default_tolerance(Scalar scalar) {
    switch (scalar) {
    case Scalar::f16:
        return 4e-3;
    case Scalar::bf16:
        return 2e-2;
    case Scalar::f32:
        return 1e-4;
    case Scalar::f64:
        return 1e-10;
    default:
        return 0;
    }
}

/// Of one scalar type in one part.
struct Bounds {
    Bounds(Scalar scalar, const Expectation::Part &part, const Tolerance &tolerance)
        : relative(default_tolerance(scalar) == 0 ? 0 : tolerance.relative.value_or(default_tolerance(scalar))),
          absolute(tolerance.absolute.value_or(relative * part.typical)) {}

    template <class Number>
    bool hold(Number actual, Number expected) const {
        if (!std::isfinite(expected))
            return actual == expected || (std::isnan(actual) && std::isnan(expected));
        return std::abs(actual - expected) <= absolute + relative * std::abs(expected);
    }

    double relative, absolute;
};

/// The quick way through plain floats: the bytes of those at the start that are within bounds.
template <class Number>
std::size_t bytes_within(const Bounds &bounds, const char *actual, const char *expected, std::size_t bytes) {
    std::size_t done = 0;
    for (Number own = 0, wanted = 0; done + sizeof own <= bytes; done += sizeof own) {
        std::memcpy(&own, actual + done, sizeof own);
        std::memcpy(&wanted, expected + done, sizeof wanted);
        if (!bounds.hold<double>(own, wanted))
            break;
    }
    return done;
}

/// Numbers from all over a part, as their places.
std::vector<Leaf> sampled_floats(const Expectation::Part &part) {
    std::vector<Leaf> leaves;
    const std::size_t step = (part.end - part.begin) / samples_of_a_part | 1U;
    for (std::size_t offset = part.begin; offset < part.end; offset += step)
        if (const Leaf leaf = leaf_in(part, offset); default_tolerance(leaf.scalar) != 0)
            leaves.push_back(leaf);
    return leaves;
}

} // namespace

void Expectation::note_start(const Queue &queue) {
    expected_.resize(memory_.size_bytes());
    memory_.read(queue, expected_.data(), expected_.size());
}

bool Expectation::note_reference(const Queue &queue) {
    const support::Digest start = support::hash(expected_);
    const auto bytes_in = [&](const Part &part) {
        return std::string_view(expected_).substr(part.begin, part.end - part.begin);
    };
    for (Part &part : parts_)
        part.result = support::hash(bytes_in(part));
    std::vector<std::vector<std::pair<Leaf, long double>>> samples(parts_.size());
    for (std::size_t index = 0; index != parts_.size(); ++index)
        for (const Leaf &leaf : sampled_floats(parts_[index]))
            samples[index].emplace_back(leaf, read_scalar(leaf.scalar, &expected_[leaf.start]));

    const std::size_t inner = expected_.size() - before_ - after_;
    memory_.sub_buffer(before_, inner).read(queue, &expected_[before_], inner);
    for (std::size_t index = 0; index != parts_.size(); ++index) {
        // What the reference left alone may be uninitialised, and so of any size.
        std::vector<double> sizes;
        for (const auto &[leaf, earlier] : samples[index])
            if (const long double now = read_scalar(leaf.scalar, &expected_[leaf.start]);
                now != earlier && std::isfinite(now))
                sizes.push_back(static_cast<double>(std::abs(now)));
        std::ranges::sort(sizes);
        parts_[index].typical = sizes.empty() ? 0 : sizes[(sizes.size() - 1) / 2];
    }
    for (Part &part : parts_) {
        const support::Digest now = support::hash(bytes_in(part));
        const bool is_blank = now == part.result || holds_only_zeros(bytes_in(part), part.type);
        part.result = is_blank ? std::nullopt : std::optional(now);
    }
    return support::hash(expected_) != start;
}

/// The byte at `offset`, which `actual` points to, differs. Returns where to go on, or sets `problem`.
std::size_t Expectation::compare_at(std::size_t offset, const char *actual, std::size_t known_end,
                                    const Tolerance &tolerance, std::string &problem) const {
    if (offset < before_ || offset >= expected_.size() - after_) {
        problem = fmt::format("it writes {} {}", offset < before_ ? "before the start of" : "past the end of",
                              (offset < before_ ? parts_.front() : parts_.back()).name);
        return offset;
    }
    for (const Part &part : parts_) {
        if (offset < part.begin || offset >= part.end)
            continue;
        const Leaf leaf = leaf_in(part, offset);
        const char *const own = actual - (offset - leaf.start), *const wanted = &expected_[leaf.start];
        const Bounds bounds(leaf.scalar, part, tolerance);
        const long double is = read_scalar(leaf.scalar, own), should = read_scalar(leaf.scalar, wanted);
        if (leaf.scalar != Scalar::none && !bounds.hold(is, should)) {
            problem =
                fmt::format("element {} of {} is {:.9g}, and the reference has {:.9g}",
                            (offset - part.begin) / std::max<std::size_t>(part.type.size, 1), part.name, is, should);
            continue; // another argument may see these bytes as what they are
        }
        problem.clear();
        const std::size_t rest = std::min(part.end, known_end) - leaf.start;
        const Scalar all = part.type.members == nullptr ? leaf.scalar : Scalar::none;
        return leaf.start + std::max(leaf.size, all == Scalar::f32   ? bytes_within<float>(bounds, own, wanted, rest)
                                                : all == Scalar::f64 ? bytes_within<double>(bounds, own, wanted, rest)
                                                                     : 0);
    }
    if (problem.empty())
        problem = fmt::format("it differs in the memory beside {}", parts_.front().name);
    return offset;
}

std::string Expectation::difference(const Queue &queue, const Tolerance &tolerance, std::span<char> staging,
                                    const Tick &tick) const {
    std::string problem;
    for (std::size_t offset = 0; offset < expected_.size(); tick()) {
        // Pieces overlap, so that a number at the edge is whole.
        const std::size_t first = offset - std::min(offset, widest_scalar);
        const std::size_t known_end = std::min(first + staging.size(), expected_.size());
        const std::size_t end = known_end == expected_.size() ? known_end : known_end - widest_scalar;
        memory_.sub_buffer(first, known_end - first).read(queue, staging.data(), known_end - first);
        while (offset < end) {
            const char *const actual = &staging[offset - first], *const wanted = &expected_[offset];
            const std::size_t block = std::min<std::size_t>(end - offset, 4096);
            const auto same = static_cast<std::size_t>(
                std::memcmp(actual, wanted, block) == 0 ? block
                                                        : std::mismatch(actual, actual + block, wanted).first - actual);
            offset = same == block ? offset + block
                                   : compare_at(offset + same, actual + same, known_end, tolerance, problem);
            if (!problem.empty())
                return problem;
        }
    }
    return problem;
}

} // namespace hotkern::runtime
