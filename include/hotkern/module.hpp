#pragma once

// Opt-in: functions, snippets and modules for templates.

#include <hotkern/device_info.hpp>
#include <hotkern/template_value.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hotkern {

namespace templates {
class Renderer;
}

/// A template's call of the host's code. Valid only during that call.
class HOTKERN_API TemplateCall {
public:
    /// Only hotkern's renderer makes these.
    TemplateCall(templates::Renderer &renderer, std::span<const TemplateValue> arguments,
                 std::span<const NamedValue> keywords)
        : renderer_(renderer), arguments_(arguments), keywords_(keywords) {}

    std::span<const TemplateValue> arguments() const { return arguments_; } ///< Those given by position
    std::span<const NamedValue> keywords() const { return keywords_; }      ///< Those given by name

    /// What the template is rendered for.
    const DeviceInfo &device() const;

    /// What `${value}` gives. A module or a struct is thereby added to the program.
    std::string text(const TemplateValue &value) const;

    /// Calls a snippet, a module or a function.
    TemplateValue call(const TemplateValue &callee, std::span<const TemplateValue> arguments,
                       std::span<const NamedValue> keywords = {}) const;

    /// Throws ArgumentError unless there are `count` arguments and no keywords.
    void require_arguments(std::size_t count) const;

private:
    friend detail::ValueAccess;

    templates::Renderer &renderer_;
    std::span<const TemplateValue> arguments_;
    std::span<const NamedValue> keywords_;
};

/// A value whose behaviour the host defines, such as an object of a scripting language. Each operation gives nothing
/// if the object lacks it. A std::exception that one throws becomes a BuildError at the template's line, with the
/// original nested in it; anything else passes through. Builds call these on their own threads.
class HOTKERN_API TemplateObject {
public:
    virtual ~TemplateObject();

    /// For messages, such as "a function".
    virtual std::string description() const = 0;

    /// What `object.name` gives.
    virtual std::optional<TemplateValue> attribute(std::string_view name) const;

    /// What `object[key]` gives.
    virtual std::optional<TemplateValue> item(const TemplateValue &key) const;

    /// What `object(...)` gives.
    virtual std::optional<TemplateValue> call(const TemplateCall &call) const;

    /// What `${object}` gives. The call has no arguments.
    virtual std::optional<TemplateValue> text(const TemplateCall &call) const;

    /// For loops, `len` and `in`.
    virtual std::optional<std::vector<TemplateValue>> elements() const;

    /// What a condition makes of it.
    virtual bool is_true() const;

    /// What `object == other` gives.
    virtual bool equals(const TemplateValue &other) const;
};

namespace detail {

using ErasedFunction = std::function<TemplateValue(const TemplateCall &)>;

HOTKERN_API TemplateValue make_template_function(ErasedFunction function);

[[noreturn]] HOTKERN_API void throw_out_of_range(const TemplateValue &value, const Type &type);

template <class T>
decltype(auto) from_template(const TemplateValue &value) {
    if constexpr (std::is_same_v<T, TemplateValue>)
        return value;
    else if constexpr (std::is_same_v<T, bool>)
        return value.as_bool();
    else if constexpr (std::is_integral_v<T>) {
        const auto wide = [&] {
            if constexpr (std::is_signed_v<T>)
                return value.as_integer();
            else
                return value.as_unsigned();
        }();
        if (static_cast<T>(wide) != wide)
            throw_out_of_range(value, type_of<T>());
        return static_cast<T>(wide);
    } else if constexpr (std::is_floating_point_v<T>)
        return static_cast<T>(value.as_real());
    else if constexpr (ComplexNumber<T>)
        return T(value.as_complex().first, value.as_complex().second);
    else if constexpr (std::is_same_v<T, Type>)
        return value.as_type();
    else if constexpr (std::is_convertible_v<const std::string &, T>)
        return value.as_text();
    else {
        static_assert(
            requires(T list) { list.push_back(list[0]); },
            "hotkern: a template function takes numbers, strings, const hk::Type &, hk::TemplateValue and "
            "vectors of these");
        T list;
        for (const TemplateValue &element : value.as_list())
            list.push_back(from_template<typename T::value_type>(element));
        return list;
    }
}

template <class Result, class... Parameters>
TemplateValue erase_function(std::function<Result(Parameters...)> function) {
    return make_template_function([function = std::move(function)](const TemplateCall &call) {
        call.require_arguments(sizeof...(Parameters));
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return TemplateValue(function(from_template<std::remove_cvref_t<Parameters>>(call.arguments()[I])...));
        }
        (std::index_sequence_for<Parameters...>{});
    });
}

} // namespace detail

/// A function that templates can call: `template_function([](int i) { return i * i; })`. Arguments are converted to
/// its parameters. One that takes a `const TemplateCall &` gets any arguments, keywords too, and the device.
template <class Function>
TemplateValue template_function(Function function) {
    using Erased = decltype(std::function{function});
    if constexpr (std::is_same_v<Erased, std::function<typename Erased::result_type(const TemplateCall &)>>)
        return detail::make_template_function(std::move(function));
    else
        return detail::erase_function(Erased(std::move(function)));
}

/// A place in the host's code, for messages alone. Left out, it is the caller's.
struct HostPlace {
    std::string file;  ///< The source file
    unsigned line = 0; ///< Counted from 1

    /// The caller's place.
    static HostPlace here(const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
        return {file, line};
    }
};

/// What a snippet or a module is besides its text. It sees its parameters, these values and `device_params`, and
/// nothing of the template that uses it.
struct TemplateOptions {
    std::string name{};                    ///< For messages, and part of a module's prefix
    std::vector<std::string> parameters{}; ///< Or write `<%page args="x, n=2"/>` in the text
    std::vector<NamedValue> values{};      ///< One with a parameter's name is its default
};

/// A template that is expanded where it is used: `${snippet(a, b)}`.
class HOTKERN_API Snippet : public TemplateValue {
public:
    /// Throws BuildError if the text is malformed.
    explicit Snippet(std::string text, TemplateOptions options = {}, HostPlace place = HostPlace::here());

    /// The file is read at each build.
    static Snippet file(std::string path, TemplateOptions options = {});

private:
    explicit Snippet(std::shared_ptr<const TemplateObject> object) : TemplateValue(std::move(object)) {}
};

/// A template that is put at file level once, after the modules that it uses. It starts its global names with
/// `${prefix}`, which is also what `${module}` and `${module(a, b)}` give.
class HOTKERN_API Module : public TemplateValue {
public:
    /// Throws BuildError if the text is malformed.
    explicit Module(std::string text, TemplateOptions options = {}, HostPlace place = HostPlace::here());

    /// The file is read at each build.
    static Module file(std::string path, TemplateOptions options = {});

private:
    friend detail::ValueAccess;

    explicit Module(std::shared_ptr<const TemplateObject> object) : TemplateValue(std::move(object)) {}
};

/// A value that `${...}` writes as an exact C literal of `type`, or as an initialiser if that is a described struct.
/// The bytes are copied.
HOTKERN_API TemplateValue literal(const Type &type, const void *bytes);

/// The same for `count` values, as an array's initialiser.
HOTKERN_API TemplateValue literal(const Type &type, const void *bytes, std::size_t count);

/// The same for a host value, with its own type.
template <class T>
TemplateValue literal(const T &value) {
    return literal(type_of<T>(), &value);
}

/// The same for host values, as an array's initialiser.
template <class T>
TemplateValue literal(const std::vector<T> &values) {
    return literal(type_of<T>(), values.data(), values.size());
}

} // namespace hotkern
