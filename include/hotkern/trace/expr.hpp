#pragma once

#include <hotkern/size.hpp>
#include <hotkern/trace/builder.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

// Traced values and variables. Their types are known when the kernel is traced, not when it is compiled: one function
// serves every element type, rank and index width, and the host's compiler has little to do.

namespace hotkern {

class Expr;
class Element;

namespace detail {

template <class...>
inline constexpr bool never = false;

template <class T>
concept HostValue = scalar_of<T>()
!= Scalar::none || ComplexNumber<T> || LaneArray<T> || Described<T>;

/// The builder of the trace that this thread is in, moved to `where`. Throws TraceError outside a trace.
HOTKERN_API Builder &builder(const Location &where);
HOTKERN_API Builder &builder();

/// Makes `builder` the thread's for as long as it lives.
class HOTKERN_API Tracing {
public:
    explicit Tracing(Builder &builder);
    Tracing(const Tracing &) = delete;
    Tracing &operator=(const Tracing &) = delete;
    ~Tracing();

private:
    Builder *outer_;
};

/// Notes that a variable's host object is going.
HOTKERN_API void retire(Ref variable) noexcept;

class Variable;

/// Whatever can stand in a traced expression. Converting to it reads a variable, and notes the host's line.
struct HOTKERN_API Operand {
    Operand(const Expr &value, Location at = Location::here());
    Operand(Expr &&value, Location at = Location::here());
    Operand(const Variable &variable, Location at = Location::here());
    Operand(Variable &&variable, Location at = Location::here());
    Operand(const Type &type, const void *bytes, Location at);

    template <HostValue T>
    Operand(const T &value, Location at = Location::here()) : Operand(type_of<T>(), &value, at) {}
    template <class T, T Value>
    Operand(std::integral_constant<T, Value>, Location at = Location::here()) : Operand(Value, at) {}
    Operand(Size size, Location at = Location::here()) : Operand(size.value, at) {}

    Ref ref;
    Ref origin; ///< As Expr's, if this is a temporary
    Location where;
};

using Operands = std::initializer_list<Operand>;

template <class T>
concept OperandLike = std::is_convertible_v<T, Operand>;

/// A member's name, or a format.
struct Text {
    template <std::size_t Length>
    Text(const char (&literal)[Length], Location at = Location::here()) : text(literal), where(at) {}
    Text(const std::string &string, Location at = Location::here()) : text(string), where(at) {}

    std::string_view text;
    Location where;
};

namespace operators {

/// The base of all that is traced, through which the operators are found.
struct Traced {
    template <class Host, std::enable_if_t<std::is_arithmetic_v<Host>, int> = 0>
    explicit operator Host() const {
        static_assert(!std::is_same_v<Host, bool>, "hotkern: a traced value is not known on the host, so if, while and "
                                                   "?: cannot test it. Use hk::if_, hk::while_ or hk::select");
        static_assert(std::is_same_v<Host, bool>,
                      "hotkern: a traced value is not known on the host. Convert it with hk::cast<T>(value)");
        return {};
    }
};

} // namespace operators

} // namespace detail

/// A value on the device. It never changes: what it read, it read where it was made.
class HOTKERN_API Expr : public detail::operators::Traced {
public:
    explicit Expr(detail::Ref ref, detail::Ref origin = {}) : ref_(ref), origin_(origin) {}
    Expr(const Expr &other) : ref_(other.ref_) {}
    Expr(Expr &&) noexcept = default;

    /// A host value, or what a variable holds now.
    template <class T, std::enable_if_t<detail::HostValue<T> || std::is_base_of_v<detail::Variable, T>, int> = 0>
    Expr(const T &value, detail::Location at = detail::Location::here()) : ref_(detail::Operand(value, at).ref) {
        if constexpr (!detail::HostValue<T>)
            origin_ = value.place();
    }

    // The deleted one only stands in the way of the implicit copy assignment.
    Expr &operator=(const volatile Expr &) = delete;
    template <class T>
    void operator=(T &&) { // NOLINT(misc-unconventional-assign-operator)
        static_assert(detail::never<T>, "hotkern: a traced value cannot be assigned. Declare it as a variable: "
                                        "hk::Var name = value");
    }

    const Type &type() const;

    /// A lane, or an element of a struct's array member.
    Expr operator[](const detail::Operand &index) const;
    /// A member by its name; "x", "y", "z" and "w" of a vector; "real" and "imag" of a complex number.
    Expr operator[](const detail::Text &member) const;

    detail::Ref ref() const { return ref_; }

private:
    friend detail::Operand;

    detail::Ref ref_;
    /// A statement or variable that it came from through temporaries alone, and so within one host expression.
    detail::Ref origin_;
};

/// What indexing gives: `a[i] = x` writes the element, and anything else, `auto e = a[i]` too, reads it there and then.
class HOTKERN_API Element : public Expr {
public:
    explicit Element(detail::Ref place, detail::Ref origin = {});
    Element(const Element &) = default;
    Element(Element &&) noexcept = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator)
    void operator=(const detail::Operand &value) &&;
    void operator=(const Element &value) && { std::move(*this) = detail::Operand(value, {}); }
    template <class T>
    void operator=(T &&) & {
        static_assert(detail::never<T>, "hotkern: this is a copy of an element, which cannot be assigned. Write "
                                        "array[i] = value, or declare a variable: hk::Var name = array[i]");
    }
    // NOLINTEND(misc-unconventional-assign-operator)

    Element operator[](const detail::Operand &index) &&;
    Element operator[](const detail::Text &member) &&;
    Expr operator[](const detail::Operand &index) const & { return Expr::operator[](index); }
    Expr operator[](const detail::Text &member) const & { return Expr::operator[](member); }

    detail::Ref place() const { return place_; }

private:
    detail::Ref place_;
};

namespace detail {

/// What every Var is.
class HOTKERN_API Variable : public operators::Traced {
public:
    Variable(const Variable &) = delete;
    Variable &operator=(const Variable &) = delete;

    const Type &type() const;

    Element operator[](const Operand &index);
    Element operator[](const Text &member);
    Expr operator[](const Operand &index) const;
    Expr operator[](const Text &member) const;

    Ref place() const { return place_; }

protected:
    /// The untyped Type stands for the value's own.
    Variable(const Type &type, const Operand &value);
    Variable(const Type &type, const Location &where);
    ~Variable() { retire(place_); }

private:
    Ref place_;
};

HOTKERN_API void assign(Ref place, const Operand &value);

} // namespace detail

/// A variable on the device: `hk::Var sum = 0.0f` has its first value's type, and `hk::Var<T>` has T. A copy, or a
/// move, is a new variable with the same value.
template <class T = void>
class Var : public detail::Variable {
public:
    template <detail::OperandLike Value>
    Var(Value &&value, detail::Location at = detail::Location::here()) // NOLINT(bugprone-forwarding-reference-overload)
        : Variable(type_of<T>(), detail::Operand(std::forward<Value>(value), at)) {}
    Var(const Var &other, detail::Location at = detail::Location::here()) : Variable(type_of<T>(), {other, at}) {}

    /// Zero, in every lane and member.
    Var(detail::Location at = detail::Location::here()) : Variable(type_of<T>(), at) {
        static_assert(!std::is_void_v<T>, "hotkern: a variable needs a first value or a type: hk::Var n = 0, or "
                                          "hk::Var<int> n");
    }

    Var &operator=(const detail::Operand &value) {
        detail::assign(place(), value);
        return *this;
    }
    // A plain copy assignment would compete for every value, since each converts to a Var.
    Var &operator=(const volatile Var &) = delete;
    template <class Other>
    Var &operator=(const Var<Other> &other) {
        detail::assign(place(), {other, {}});
        return *this;
    }
};

} // namespace hotkern
