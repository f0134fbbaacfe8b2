#pragma once

#include "runtime/tune/recipe.hpp"
#include "support/quick_lock.hpp"

#include <array>
#include <string>
#include <vector>

// Which calls share a result, and which share a choice.

namespace hotkern::runtime {

enum class Sizing {
    by_magnitude, ///< Each size counts as the nearest power of two, unless there is a key.
    exact,        ///< For a call that the best point of its class cannot run
};

/// The class of a call's problem, the same in every process and from every front end. `first` is the space's.
std::string problem_of(const Recipe &recipe, const SpacePoint &first, const detail::TunedCall &call, Sizing sizing);

/// All of a call that its choice can depend on: the device, the sizes, and the arguments' types, shapes and values.
class CallPrint {
public:
    /// `read_values` is as for Tuner.
    CallPrint(const detail::TunedCall &call, std::uint64_t read_values);

private:
    friend class RecentChoices;
    static constexpr std::size_t capacity = 256;

    std::size_t size_ = 0; ///< 0 if the call has too much to tell
    std::uint64_t hash_ = 0;
    std::uint64_t words_[capacity];
};

/// The choices for recent calls, so that a repeated call runs none of the user's functions. Safe on any thread.
class RecentChoices {
public:
    /// What a choice was made from, besides its call.
    struct Basis {
        SpacePoint point;
        FunctionResults results;
    };

    /// If the call is known, sets the sizes of `real`. Otherwise the result has no variant.
    detail::TunedChoice find(const CallPrint &call, Launch &real);

    /// The same, unless the options' functions now give something else for `call`.
    detail::TunedChoice find_and_verify(const CallPrint &print, const Recipe &recipe, const detail::TunedCall &call,
                                        Launch &real);

    void add(const CallPrint &call, const detail::TunedChoice &choice, const Launch &sizes, Basis basis);
    void clear();

private:
    struct Known {
        std::vector<std::uint64_t> words;
        detail::TunedChoice choice;
        Launch sizes;
        Basis basis;
    };

    /// Two calls that alternate and fall on one place would miss each time, so a place holds a few.
    using Place = std::vector<std::shared_ptr<const Known>>;
    static constexpr unsigned place_bits = 6;
    static constexpr std::size_t calls_in_a_place = 4;

    /// Null if there is none. The caller has the lock.
    const std::shared_ptr<const Known> *search(const CallPrint &call);

    Place &place_of(const CallPrint &call) { return places_[call.hash_ * 0x9E3779B97F4A7C15U >> (64 - place_bits)]; }

    support::QuickLock lock_;
    std::array<Place, std::size_t{1} << place_bits> places_;
};

} // namespace hotkern::runtime
