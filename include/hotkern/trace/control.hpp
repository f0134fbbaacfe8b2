#pragma once

#include <hotkern/trace/expr.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

// Branches and loops on the device. The host's own `if` and `for` run while the kernel is traced, and so specialise
// and unroll it.

namespace hotkern {

/// The body of a branch or a loop: a lambda with no parameters that returns nothing.
struct TracedBlock {
    /// Borrows the lambda.
    template <class Lambda>
    TracedBlock(const Lambda &lambda)
        : run(lambda), closure(std::as_bytes(std::span(&lambda, 1))), captures_nothing(std::is_empty_v<Lambda>) {
        static_assert(std::is_void_v<decltype(lambda())>,
                      "hotkern: the body of a branch or loop returns nothing. Use hk::select for a value, and "
                      "hk::return_(value) to leave a function");
    }

    /// @cond INTERNAL
    detail::Callback<void()> run;
    std::span<const std::byte> closure;
    bool captures_nothing;
    /// @endcond
};

namespace detail {

HOTKERN_API void loop_while(Callback<Expr()> condition, const TracedBlock &body, const SourceLocation &where);
HOTKERN_API void abandon_loop(const SourceLocation &where) noexcept;

} // namespace detail

/// What `if_` returns, for the rest of the chain.
class HOTKERN_API Branch {
public:
    /// @private
    explicit Branch(detail::Ref first) : first_(first) {}

    /// Adds a branch. Its condition is evaluated only if the earlier ones are false.
    Branch else_if(const Operand &condition, const TracedBlock &body) &&;
    /// Adds the branch that runs if all conditions are false.
    void else_(const TracedBlock &body, SourceLocation at = SourceLocation::here()) &&;

private:
    detail::Ref first_;
};

/// A branch on the device: `hk::if_(a < b, [&] { ... }).else_if(a > b, [&] { ... }).else_([&] { ... });`
HOTKERN_API Branch if_(const Operand &condition, const TracedBlock &body);

/// A loop on the device: `hk::while_([&] { return n > 1; }, [&] { ... });`
template <class Condition>
void while_(const Condition &condition, const TracedBlock &body, SourceLocation at = SourceLocation::here()) {
    constexpr bool is_lambda = std::is_invocable_r_v<Expr, const Condition &>;
    static_assert(is_lambda, "hotkern: a loop tests its condition in every round, so give it as a lambda: "
                             "hk::while_([&] { return n > 0; }, [&] { ... })");
    if constexpr (is_lambda)
        detail::loop_while(condition, body, at);
}

/// What `range` returns. The host goes through the loop's body once, to trace it.
class HOTKERN_API Loop {
public:
    /// @cond INTERNAL
    class HOTKERN_API Counter {
    public:
        Counter(detail::Ref counter, const SourceLocation &where) : counter_(counter), where_(where) {}
        Counter(const Counter &) = delete;
        Counter &operator=(const Counter &) = delete;
        ~Counter() {
            if (is_open_)
                detail::abandon_loop(where_);
        }

        Expr operator*() const { return Expr(counter_); }
        void operator++();
        bool operator!=(std::nullptr_t) const { return is_open_; }

    private:
        detail::Ref counter_;
        SourceLocation where_;
        bool is_open_ = true;
    };

    Loop(const Operand &begin, const Operand &end, const Operand &step)
        : bounds_{begin.ref, end.ref, step.ref}, where_(end.where) {}

    Counter begin() const;
    std::nullptr_t end() const { return nullptr; }
    /// @endcond

private:
    detail::Ref bounds_[3];
    SourceLocation where_;
};

/// `for (auto j : hk::range(begin, end, step))`, as Python counts: the bounds are read once, and a negative step
/// goes down.
inline Loop range(const Operand &begin, const Operand &end, const Operand &step) {
    return {begin, end, step};
}

/// A loop on the device from `begin` up to `end`, in steps of 1.
inline Loop range(const Operand &begin, const Operand &end) {
    return {begin, end, {1, end.where}};
}

/// A loop on the device from 0 up to `end`, in steps of 1.
inline Loop range(const Operand &end) {
    return range({0, end.where}, end);
}

/// Leaves the innermost traced loop.
inline void break_(SourceLocation at = SourceLocation::here()) {
    detail::builder(at).break_();
}

/// Goes on with the next round of the innermost traced loop.
inline void continue_(SourceLocation at = SourceLocation::here()) {
    detail::builder(at).continue_();
}

/// Leaves the kernel, or the named function that it stands in. An inlined helper is part of its caller.
inline void return_(SourceLocation at = SourceLocation::here()) {
    detail::builder(at).return_();
}

/// Leaves the named function that it stands in, with a result.
inline void return_(const Operand &value) {
    detail::builder(value.where).return_(value.ref);
}

} // namespace hotkern
