#pragma once

#include <hotkern/trace/expr.hpp>

#include <type_traits>

// Branches and loops on the device. The host's own `if` and `for` run while the kernel is traced, and so specialise
// and unroll it.

namespace hotkern {

namespace detail {

/// The body of a branch or loop.
struct Body {
    template <class Lambda>
    Body(const Lambda &lambda) : run(lambda), captures_nothing(std::is_empty_v<Lambda>) {
        static_assert(std::is_void_v<decltype(lambda())>,
                      "hotkern: the body of a branch or loop returns nothing. Use hk::select for a value, and "
                      "hk::return_(value) to leave a function");
    }

    Callback<void()> run;
    bool captures_nothing;
};

HOTKERN_API void loop_while(Callback<Expr()> condition, const Body &body, const Location &where);
HOTKERN_API void abandon_loop(const Location &where) noexcept;

} // namespace detail

/// What `if_` returns, for the rest of the chain.
class HOTKERN_API Branch {
public:
    explicit Branch(detail::Ref first) : first_(first) {}

    /// The condition is evaluated only if the earlier ones failed.
    Branch else_if(const detail::Operand &condition, const detail::Body &body) &&;
    void else_(const detail::Body &body, detail::Location at = detail::Location::here()) &&;

private:
    detail::Ref first_;
};

/// `hk::if_(a < b, [&] { ... }).else_if(a > b, [&] { ... }).else_([&] { ... });`
HOTKERN_API Branch if_(const detail::Operand &condition, const detail::Body &body);

/// `hk::while_([&] { return n > 1; }, [&] { ... });`
template <class Condition>
void while_(const Condition &condition, const detail::Body &body, detail::Location at = detail::Location::here()) {
    constexpr bool is_lambda = std::is_invocable_r_v<Expr, const Condition &>;
    static_assert(is_lambda, "hotkern: a loop tests its condition in every round, so give it as a lambda: "
                             "hk::while_([&] { return n > 0; }, [&] { ... })");
    if constexpr (is_lambda)
        detail::loop_while(condition, body, at);
}

/// What `range` returns. The host goes through the loop's body once, to trace it.
class HOTKERN_API Loop {
public:
    class HOTKERN_API Counter {
    public:
        Counter(detail::Ref counter, const detail::Location &where) : counter_(counter), where_(where) {}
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
        detail::Location where_;
        bool is_open_ = true;
    };

    Loop(const detail::Operand &begin, const detail::Operand &end, const detail::Operand &step)
        : bounds_{begin.ref, end.ref, step.ref}, where_(end.where) {}

    Counter begin() const;
    std::nullptr_t end() const { return nullptr; }

private:
    detail::Ref bounds_[3];
    detail::Location where_;
};

/// `for (auto j : hk::range(begin, end, step))`, as Python counts: the bounds are read once, and a negative step
/// goes down.
inline Loop range(const detail::Operand &begin, const detail::Operand &end, const detail::Operand &step) {
    return {begin, end, step};
}

inline Loop range(const detail::Operand &begin, const detail::Operand &end) {
    return {begin, end, {1, end.where}};
}

inline Loop range(const detail::Operand &end) {
    return range({0, end.where}, end);
}

inline void break_(detail::Location at = detail::Location::here()) {
    detail::builder(at).break_();
}

inline void continue_(detail::Location at = detail::Location::here()) {
    detail::builder(at).continue_();
}

/// Leaves the kernel, or the named function that it stands in. An inlined helper is part of its caller.
inline void return_(detail::Location at = detail::Location::here()) {
    detail::builder(at).return_();
}

inline void return_(const detail::Operand &value) {
    detail::builder(value.where).return_(value.ref);
}

} // namespace hotkern
