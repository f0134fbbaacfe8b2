#include "runtime/tune/problem.hpp"

#include "runtime/array/strided_copy.hpp"
#include "runtime/launch/binding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <mutex>

namespace hotkern::runtime {

namespace {

/// The widest load has this many bytes, so a variant may count on such addresses.
constexpr std::size_t vector_alignment = 16;

bool is_misaligned(const detail::View &view) {
    return view.size != 0 && start_of(view) % vector_alignment != 0;
}

std::string extents_text(std::span<const std::size_t> extents, Sizing sizing) {
    std::string text;
    for (const std::size_t extent : extents) {
        // The nearest power, so that round sizes lie in the middle of their classes.
        const std::size_t below = std::bit_floor(extent);
        const bool rounds_up = static_cast<double>(extent) > static_cast<double>(below) * std::sqrt(2.0);
        text += fmt::format("{}{}", text.empty() ? "" : " x ",
                            sizing == Sizing::exact ? extent : below << (rounds_up ? 1U : 0U));
    }
    return text;
}

/// A number's type does not count, since it is converted to the parameter's, or else shows in the traced text.
std::string argument_text(const detail::RawArgument &argument, bool has_sizes, Sizing sizing) {
    const detail::View *const view = view_in(argument);
    if (view == nullptr)
        return detail::is_value(argument.passed)          ? "value"
               : argument.passed == detail::Passed::local ? "local"
                                                          : "other";
    return fmt::format("{}{}{}[{}]", is_misaligned(*view) ? "unaligned " : "", view->contiguous ? "" : "strided ",
                       view->type->size != 0 ? to_string(*view->type) : "bytes",
                       has_sizes ? extents_text(view->shape.extents(), sizing) : "");
}

} // namespace

std::string problem_of(const Recipe &recipe, const SpacePoint &first, const detail::TunedCall &call, Sizing sizing) {
    const bool has_sizes = !recipe.options.key || sizing == Sizing::exact;
    std::string text;
    for (const detail::RawArgument &argument : call.arguments.raw)
        text += (text.empty() ? "" : ", ") + argument_text(argument, has_sizes, sizing);
    if (recipe.options.key)
        text += "; key " + recipe.options.key(call.arguments);
    if (recipe.is_static())
        return text + "; static " + to_string(recipe.static_sizes(first, call).global[0]);
    const auto add = [&](const char *label, const Range &range, Sizing how) {
        if (range.rank != 0)
            text += fmt::format("; {} {}", label, extents_text({range.sizes, range.rank}, how));
    };
    if (has_sizes) {
        const Launch launch = recipe.sizes(first, call);
        add("global", launch.global, sizing);
        add("at least", launch.at_least, sizing);
        add("groups", launch.groups, sizing);
    }
    add("local", call.launch.local, Sizing::exact);
    return text;
}

CallPrint::CallPrint(const detail::TunedCall &call, std::uint64_t read_values) {
    // Each part checks for room before it writes. The fixed ones take at most 26 words.
    std::uint64_t *next = words_;
    const auto has_room = [&](std::size_t words) {
        return words <= static_cast<std::size_t>(words_ + capacity - next);
    };
    const detail::QueueState &queue = Access::state(call.queue);
    *next++ = reinterpret_cast<std::uintptr_t>(queue.device);
    const Launch &launch = call.launch;
    std::uint64_t &ranks = *next++ = (launch.cooperative ? 1U : 0U) | (launch.dependent ? 2U : 0U);
    for (const Range *range :
         {&launch.global, &launch.at_least, &launch.groups, &launch.local, &launch.offset, &launch.cluster}) {
        ranks = ranks << 2U | range->rank;
        for (unsigned axis = 0; axis < range->rank && axis < 3; ++axis)
            *next++ = range->sizes[axis];
    }
    ranks |= call.constants.size() << 16U;
    if (!has_room(call.constants.size()))
        return;
    for (const std::uint64_t word : call.constants)
        *next++ = word;

    for (const detail::RawArgument &argument : call.arguments.raw) {
        const bool is_read = (read_values & 1U) != 0;
        read_values = read_values >> 1U | (read_values & std::uint64_t{1} << 63U);
        const detail::View *const view = view_in(argument);
        const Type *const type = view != nullptr ? view->type : argument.type;
        const std::size_t rank = view != nullptr ? view->shape.rank() : 0;
        if (!has_room(3 + 2 * rank + type->size / 8))
            return;
        *next++ = reinterpret_cast<std::uintptr_t>(type) ^ static_cast<std::uint64_t>(argument.passed) << 56U;
        if (view != nullptr) {
            *next++ = rank << 2U | (view->contiguous ? 2U : 0U) | (is_misaligned(*view) ? 1U : 0U);
            for (std::size_t axis = 0; axis != rank; ++axis)
                *next++ = view->shape[axis];
            for (std::size_t axis = 0; !view->contiguous && axis != rank; ++axis)
                *next++ = static_cast<std::uint64_t>(view->strides[axis]);
        } else if (is_read && !detail::is_value(argument.passed)) {
            *next++ = argument.word;
        } else if (std::uint32_t word = 0; is_read && type->size == sizeof word) {
            std::memcpy(&word, argument.data, sizeof word);
            *next++ = word;
        } else if (is_read) {
            next[type->size / 8] = 0;
            std::memcpy(next, argument.data, type->size);
            next += (type->size + 7) / 8;
        }
    }
    size_ = static_cast<std::size_t>(next - words_);
    std::uint64_t hash = 0;
    for (std::size_t index = 0; index != size_; ++index)
        hash = std::rotl(hash, 7) + words_[index];
    hash_ = hash;
}

const std::shared_ptr<const RecentChoices::Known> *RecentChoices::search(const CallPrint &call) {
    for (const std::shared_ptr<const Known> &known : place_of(call))
        if (std::ranges::equal(known->words, std::span(call.words_, call.size_)))
            return &known;
    return nullptr;
}

detail::TunedChoice RecentChoices::find(const CallPrint &call, Launch &real) {
    const std::lock_guard lock(lock_);
    const std::shared_ptr<const Known> *const known = search(call);
    if (known == nullptr)
        return {};
    take_missing_sizes(real, (*known)->sizes);
    return (*known)->choice;
}

detail::TunedChoice RecentChoices::find_and_verify(const CallPrint &print, const Recipe &recipe,
                                                   const detail::TunedCall &call, Launch &real) {
    std::unique_lock lock(lock_);
    const std::shared_ptr<const Known> *const found = search(print);
    const std::shared_ptr<const Known> known = found != nullptr ? *found : nullptr;
    lock.unlock();
    if (!known || !(recipe.ask_functions(known->basis.point, call) == known->basis.results))
        return {};
    take_missing_sizes(real, known->sizes);
    return known->choice;
}

void RecentChoices::add(const CallPrint &call, const detail::TunedChoice &choice, const Launch &sizes, Basis basis) {
    if (call.size_ == 0)
        return;
    auto known =
        std::make_shared<const Known>(Known{{call.words_, call.words_ + call.size_}, choice, sizes, std::move(basis)});
    const std::lock_guard lock(lock_);
    Place &place = place_of(call);
    if (place.size() == calls_in_a_place)
        place.pop_back();
    place.insert(place.begin(), std::move(known));
}

void RecentChoices::clear() {
    const std::lock_guard lock(lock_);
    places_.fill({});
}

} // namespace hotkern::runtime
