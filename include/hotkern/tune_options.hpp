#pragma once

// What `tune` takes and tells. Include <hotkern/tune.hpp>.

#include <hotkern/search.hpp>
#include <hotkern/static_kernel.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace hotkern {

/// One argument of a tuned kernel's call, as the functions among its options get it. It converts to what was passed,
/// so they can declare it as `int`, `hk::Array<float>` and so on. Throws ArgumentError where it is something else.
class HOTKERN_API TunedArgument {
public:
    /// @private
    TunedArgument(const detail::RawArgument *raw, std::size_t index) : raw_(raw), index_(index) {}

    AnyArray array() const;                             ///< The array, or a buffer's bytes
    const Shape &shape() const;                         ///< Of an array
    std::size_t size() const { return array().size(); } ///< An array's elements, or a buffer's bytes

    /// An array, a buffer, a number of any type that holds it, or a struct.
    template <class T>
    requires std::is_base_of_v<Memory, T> || std::is_arithmetic_v<T> || std::is_aggregate_v<T>
    operator T() const {
        if constexpr (std::is_same_v<T, Buffer>) {
            return array().buffer();
        } else if constexpr (std::is_base_of_v<Memory, T>) {
            return T(array());
        } else if constexpr (std::is_arithmetic_v<T>) {
            return detail::as_element<T>(number());
        } else {
            T value;
            std::memcpy(static_cast<void *>(&value), bytes(sizeof value), sizeof value);
            return value;
        }
    }

    /// As it was passed, for a launch.
    Argument argument() const;

private:
    long double number() const;
    const void *bytes(std::size_t count) const;

    const detail::RawArgument *raw_; ///< Null past the call's last
    std::size_t index_;
};

/// Lets a reference hand its arguments to another kernel.
template <>
struct ArgumentTraits<TunedArgument> {
    static Argument argument(const TunedArgument &given) { return given.argument(); } ///< As it was passed
};

/// All arguments of a tuned kernel's call. They are valid during the function that gets them.
class TunedArguments {
public:
    /// @private
    explicit TunedArguments(std::span<const detail::RawArgument> list, const void *origin = nullptr)
        : raw(list), front_end(origin) {}

    std::size_t size() const { return raw.size(); } ///< How many there are

    /// Counted from 0.
    TunedArgument operator[](std::size_t index) const { return {index < size() ? &raw[index] : nullptr, index}; }

    /// @private
    std::span<const detail::RawArgument> raw;
    /// @private
    const void *front_end;
};

/// A function of `Leading...` and then of a call's arguments: all of them, or just the first few.
template <class Result, class... Leading>
class ArgumentFunction {
public:
    /// The same with the arguments as one list.
    using OfList = std::function<Result(const Leading &..., const TunedArguments &)>;

    ArgumentFunction() = default; ///< None

    /// From a lambda such as `[](const hk::SpacePoint &point, auto &c, auto &a, auto &b, int n) { ... }`.
    template <class Function>
    requires(!std::is_same_v<Function, ArgumentFunction>) ArgumentFunction(Function function)
        : function_(spread(std::move(function), std::make_index_sequence<most_arguments>())),
          has_state_(std::is_class_v<Function> && !std::is_empty_v<Function>) {}

    /// From a function that takes the arguments as one list.
    static ArgumentFunction of_list(OfList function) {
        ArgumentFunction made;
        made.function_ = std::move(function);
        return made;
    }

    explicit operator bool() const { return static_cast<bool>(function_); } ///< Whether there is one

    /// Whether it was made from a lambda that captures, or from another object with members.
    bool has_state() const { return has_state_; }

    /// Calls it.
    Result operator()(const Leading &...leading, const TunedArguments &arguments) const {
        return function_(leading..., arguments);
    }

private:
    static constexpr std::size_t most_arguments = 24;

    template <std::size_t>
    using Given = const TunedArgument &;

    template <class Function, std::size_t... Position>
    static OfList spread(Function function, std::index_sequence<Position...>) {
        if constexpr (std::is_invocable_v<Function &, const Leading &..., Given<Position>...>) {
            return [function = std::move(function)](
                       const Leading &...leading, [[maybe_unused]] const TunedArguments &arguments) mutable -> Result {
                using Returned = std::invoke_result_t<Function &, const Leading &..., Given<Position>...>;
                if constexpr (std::is_same_v<Result, std::string> && std::is_integral_v<Returned>)
                    return std::to_string(function(leading..., Given<Position>(arguments[Position])...));
                else
                    return function(leading..., Given<Position>(arguments[Position])...);
            };
        } else {
            static_assert(sizeof...(Position) != 0,
                          "hotkern: this function does not fit its option of hk::tune. Declare each of the call's "
                          "arguments by value, as a const reference or as auto");
            return spread(std::move(function),
                          std::make_index_sequence<sizeof...(Position) - (sizeof...(Position) != 0)>());
        }
    }

    OfList function_;
    bool has_state_ = false;
};

/// How a trial ended. All but the first drop the candidate.
enum class TrialOutcome : std::uint8_t {
    measured,     ///< It gave the right result, and was timed.
    not_built,    ///< It did not compile.
    not_launched, ///< The launch was refused, by hotkern or by the driver.
    differs,      ///< Its result is not the reference's, or it wrote outside its arrays.
    faulted,      ///< The device faulted, or the process ended, during its first launch.
};

/// "measured", "not built", "not launched", "differs" or "faulted".
HOTKERN_API const char *to_string(TrialOutcome outcome);

/// One candidate that was tried.
struct Trial {
    SpacePoint point;                              ///< Which one
    TrialOutcome outcome = TrialOutcome::measured; ///< How it ended
    double milliseconds = 0;                       ///< The median of its runs; infinity if it was dropped
    std::size_t runs = 0;                          ///< How many were timed
    double seconds = 0;                            ///< From the start of the tuning to the end of this trial
    std::string message;                           ///< Why it was dropped
};

/// What tuning found for one class of problem on one device.
struct HOTKERN_API TuneResult {
    std::string kernel;                      ///< Its name
    std::string problem;                     ///< The class, such as "float[1024 x 1024], value; at least 1024"
    std::string device;                      ///< Its name
    std::string key;                         ///< 32 hex digits, as `hotkern cache show` takes them
    CacheResult cache = CacheResult::bypass; ///< Whether the cache had the result
    SpacePoint best;                         ///< The point that calls use
    double milliseconds = 0;                 ///< Its time
    std::vector<Trial> trials;               ///< In their order, those of earlier processes too
    std::size_t new_trials = 0;              ///< How many of them this kernel made
    double seconds = 0;                      ///< What all of them took

    /// The best `rows` trials as text, and why others were dropped.
    std::string table(std::size_t rows = 10) const;

    /// All of it, as one line of JSON.
    std::string json() const;
};

/// How far a tuning has come.
struct TuneProgress {
    std::string kernel;          ///< Its name
    std::size_t trials = 0;      ///< So far
    std::size_t most_trials = 0; ///< 0 if only seconds limit them
    double seconds = 0;          ///< Since this call began
    std::optional<Trial> best{}; ///< So far
    bool is_waiting = false;     ///< Another thread, process or machine is tuning the same
    bool is_over = false;        ///< This is the last report, after a failure too
};

/// One line, such as "tuning matmul: 40 of 100 trials in 3 s, best 0.52 ms with TILE=16".
HOTKERN_API std::string to_string(const TuneProgress &progress);

/// The options of `tune`. Its functions run on the calling thread. Those that give sizes or a key must not depend on
/// the arrays' contents. If they capture nothing, a repeated call does not run them again.
struct TuneOptions {
    /// The launch's sizes for a point. Those that a call gives override them.
    ArgumentFunction<Launch, SpacePoint> sizes{};
    /// In their place, for a static kernel.
    ArgumentFunction<StaticSizes, SpacePoint> static_sizes{};
    /// The bytes of dynamic local (shared) memory for a point, which are passed after the call's last argument.
    ArgumentFunction<std::size_t, SpacePoint> local_memory{};
    /// A text or an integer. Calls share a result if it and their types are equal, whatever their sizes.
    ArgumentFunction<std::string> key{};
    /// Computes the right result on the queue, as the kernel would. It gets copies of the arrays that may be written.
    /// With none, the first point that runs gives the right result.
    ArgumentFunction<void, Queue> reference{};
    /// The arrays that the kernel writes through addresses which its signature does not show, as in a struct.
    ArgumentFunction<std::vector<AnyArray>> writes{};

    std::size_t trials = 0;                     ///< The most points to try; 0 for 100, or for no limit with `seconds`
    double seconds = 0;                         ///< The time after which no trial starts; 0 for no limit
    std::uint64_t seed = 0;                     ///< For the search
    bool check = true;                          ///< Whether each candidate's result is held against the reference's
    std::optional<double> tolerance{};          ///< Relative, for floats; by default it follows from their type
    std::optional<double> absolute_tolerance{}; ///< By default `tolerance` times a typical result, and 0 for integers
    bool cold_cache = false;                    ///< Whether the device's last-level cache is emptied before each run
    bool retune = false;                        ///< Whether stored results and faults are set aside and replaced
    std::string version{};                      ///< Any text. Results that were stored under another are not used.

    /// Called after each trial and many times a second. What it throws ends the call, and the trials so far are kept.
    std::function<void(const TuneProgress &)> progress{};

    BuildOptions build{}; ///< For every candidate. A traced kernel has its own.
};

} // namespace hotkern
