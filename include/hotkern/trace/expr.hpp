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
class AnyVar;

namespace detail {

template <class...>
inline constexpr bool never = false;

template <class T>
concept HostValue = scalar_of<T>()
!= Scalar::none || ComplexNumber<T> || LaneArray<T> || Described<T>;

/// The builder of the trace that this thread is in, moved to `where`. Throws TraceError outside a trace.
HOTKERN_API Builder &builder(const SourceLocation &where);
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

/// How much of the current trace has been recorded. As a default argument, it tells a function which statements
/// belong to its other arguments.
struct HOTKERN_API TracePosition {
    /// The position now.
    TracePosition() noexcept;

    /// @private
    std::uint32_t node;
};

/// Whatever can stand in a traced expression: a traced value, an element, a variable or a host value. Parameters have
/// this type so that they take them all. Converting to it reads a variable, and notes the host's line for errors.
struct HOTKERN_API Operand {
    /// A traced value or an element.
    Operand(const Expr &value, SourceLocation at = SourceLocation::here());
    /// The value that a variable has now.
    Operand(const AnyVar &variable, SourceLocation at = SourceLocation::here());
    /// A host value whose type is known only at run time.
    Operand(const Type &type, const void *bytes, SourceLocation at);

    /// A host number, complex number, vector or described struct, which becomes a literal.
    template <detail::HostValue T>
    Operand(const T &value, SourceLocation at = SourceLocation::here()) : Operand(type_of<T>(), &value, at) {}
    /// A compile-time integer.
    template <class T, T Value>
    Operand(std::integral_constant<T, Value>, SourceLocation at = SourceLocation::here()) : Operand(Value, at) {}
    /// A host size.
    Operand(Size size, SourceLocation at = SourceLocation::here()) : Operand(size.value, at) {}

    /// @cond INTERNAL
    detail::Ref ref;
    TracePosition position; ///< After the host had evaluated it
    SourceLocation where;
    /// @endcond
};

/// Several operands in braces.
using Operands = std::initializer_list<Operand>;

/// A type that converts to an Operand.
template <class T>
concept OperandLike = std::is_convertible_v<T, Operand>;

/// A string that is given while tracing, such as a member's name or a format, with the host's line for errors.
struct LocatedText {
    /// A string literal.
    template <std::size_t Length>
    LocatedText(const char (&literal)[Length], SourceLocation at = SourceLocation::here()) : text(literal), where(at) {}
    /// A string, which is borrowed.
    LocatedText(const std::string &string, SourceLocation at = SourceLocation::here()) : text(string), where(at) {}

    /// @cond INTERNAL
    std::string_view text;
    SourceLocation where;
    /// @endcond
};

/// A value on the device. It never changes, and any memory that it depends on was read where it was made.
///
/// Values, elements and variables have all of C++'s arithmetic, bitwise, comparing and logical operators, which take
/// any Operand and give an Expr. Variables and elements also have the assigning ones, with `++` and `--`.
class HOTKERN_API Expr : public detail::operators::Traced {
public:
    /// @private
    explicit Expr(detail::Ref ref) : ref_(ref) {}
    /// A copy is the same value, and computes nothing again.
    Expr(const Expr &) = default;

    /// A host value, or what a variable holds now.
    template <class T, std::enable_if_t<detail::HostValue<T> || std::is_base_of_v<AnyVar, T>, int> = 0>
    Expr(const T &value, SourceLocation at = SourceLocation::here()) : ref_(Operand(value, at).ref) {}

    /// Suppresses the implicit copy assignment.
    Expr &operator=(const volatile Expr &) = delete;
    /// Does not compile, since a value never changes. Use a Var.
    template <class T>
    void operator=(T &&) { // NOLINT(misc-unconventional-assign-operator)
        static_assert(detail::never<T>, "hotkern: a traced value cannot be assigned. Declare it as a variable: "
                                        "hk::Var name = value");
    }

    /// The value's type, which is known while tracing.
    const Type &type() const;

    /// A lane, or an element of a struct's array member.
    Expr operator[](const Operand &index) const;
    /// A member by its name; "x", "y", "z" and "w" of a vector; "real" and "imag" of a complex number.
    Expr operator[](const LocatedText &member) const;

    /// @private
    detail::Ref ref() const { return ref_; }

private:
    detail::Ref ref_;
};

/// What indexing gives: `a[i] = x` writes the element, and anything else, `auto e = a[i]` too, reads it there and then.
class HOTKERN_API Element : public Expr {
public:
    /// @private
    explicit Element(detail::Ref place);
    /// A copy is the value that was read.
    Element(const Element &) = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator)
    /// Writes the element. A floating-point value becomes an integer only by a cast.
    void operator=(const Operand &value) &&;
    /// Writes another element's value to this one.
    void operator=(const Element &value) && { std::move(*this) = Operand(value, {}); }
    /// Does not compile, since a named element is only the value that was read.
    template <class T>
    void operator=(T &&) & {
        static_assert(detail::never<T>, "hotkern: this is a copy of an element, which cannot be assigned. Write "
                                        "array[i] = value, or declare a variable: hk::Var name = array[i]");
    }
    // NOLINTEND(misc-unconventional-assign-operator)

    /// A lane, or an element of a struct's array member, which can be assigned.
    Element operator[](const Operand &index) &&;
    /// A member by its name, which can be assigned.
    Element operator[](const LocatedText &member) &&;
    /// A lane or an element of the value that was read.
    Expr operator[](const Operand &index) const & { return Expr::operator[](index); }
    /// A member of the value that was read.
    Expr operator[](const LocatedText &member) const & { return Expr::operator[](member); }

    /// @private
    detail::Ref place() const { return place_; }

private:
    detail::Ref place_;
};

/// The base of every Var, whatever its type.
class HOTKERN_API AnyVar : public detail::operators::Traced {
public:
    AnyVar(const AnyVar &) = delete;
    AnyVar &operator=(const AnyVar &) = delete;

    /// The variable's type, which is known while tracing.
    const Type &type() const;

    /// A lane, or an element of a struct's array member, which can be assigned.
    Element operator[](const Operand &index);
    /// A member by its name, which can be assigned.
    Element operator[](const LocatedText &member);
    /// A lane or an element of the value that the variable has now.
    Expr operator[](const Operand &index) const;
    /// A member of the value that the variable has now.
    Expr operator[](const LocatedText &member) const;

    /// @cond INTERNAL
    detail::Ref place() const { return place_; }

protected:
    /// The untyped Type stands for the value's own.
    AnyVar(const Type &type, const Operand &value);
    AnyVar(const Type &type, const SourceLocation &where);
    ~AnyVar() = default;
    /// @endcond

private:
    detail::Ref place_;
};

namespace detail {
HOTKERN_API void assign(Ref place, const Operand &value);
} // namespace detail

/// A variable on the device: `hk::Var sum = 0.0f` has its first value's type, and `hk::Var<T>` has T. A copy, or a
/// move, is a new variable with the same value.
template <class T = void>
class Var : public AnyVar {
public:
    /// Starts with `value`, converted as by an assignment.
    template <OperandLike Value>
    Var(Value &&value, SourceLocation at = SourceLocation::here()) // NOLINT(bugprone-forwarding-reference-overload)
        : AnyVar(type_of<T>(), Operand(std::forward<Value>(value), at)) {}
    /// A new variable that starts with the value that `other` has now.
    Var(const Var &other, SourceLocation at = SourceLocation::here()) : AnyVar(type_of<T>(), {other, at}) {}

    /// Zero, in every lane and member.
    Var(SourceLocation at = SourceLocation::here()) : AnyVar(type_of<T>(), at) {
        static_assert(!std::is_void_v<T>, "hotkern: a variable needs a first value or a type: hk::Var n = 0, or "
                                          "hk::Var<int> n");
    }

    /// Converts as C++ does, but a floating-point value becomes an integer only by a cast.
    Var &operator=(const Operand &value) {
        detail::assign(place(), value);
        return *this;
    }
    /// Suppresses the implicit copy assignment, which would be ambiguous, since every value converts to a Var.
    Var &operator=(const volatile Var &) = delete;
    /// Takes the value that `other` has now.
    template <class Other>
    Var &operator=(const Var<Other> &other) {
        detail::assign(place(), {other, {}});
        return *this;
    }
};

} // namespace hotkern
