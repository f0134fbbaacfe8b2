#pragma once

#include "template/line_map.hpp"

#include <hotkern/error.hpp>
#include <hotkern/module.hpp>

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <vector>

// The inside of template values.

namespace hotkern::templates {

using Value = TemplateValue;
using Kind = TemplateValue::Kind;
using Values = std::vector<Value>;

/// Wide enough for every 64-bit value, signed or not, and for the steps that lead to one, as in `(1 << 64) - 1`.
__extension__ using Integer = __int128;

constexpr unsigned max_nesting = 256;

struct TextData {
    std::string text;
    /// If a snippet gave the text: where its parts came from, in the frames of the render with this serial number.
    std::vector<Span> spans{};
    std::uint64_t render = 0;
};

struct ListData {
    Values elements;
    Values names; ///< Of a record, one for each element
    unsigned depth = 1;
    bool is_tuple = false;
};

/// A fault of the template. The renderer adds the place.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments &&...arguments) {
    throw ArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

} // namespace hotkern::templates

namespace hotkern::detail {

struct ValueAccess {
    __extension__ using Bits = unsigned __int128;

    /// Of an integer or a boolean.
    static templates::Integer integer(const TemplateValue &value) {
        return static_cast<templates::Integer>(Bits{value.number_.words[1]} << 64 | value.number_.words[0]);
    }

    static TemplateValue of(templates::Integer number) {
        TemplateValue value(static_cast<std::uint64_t>(number));
        value.number_.words[1] = static_cast<std::uint64_t>(static_cast<Bits>(number) >> 64);
        return value;
    }

    static TemplateValue of(templates::TextData data);
    static TemplateValue of(templates::Kind kind, templates::ListData data);
    static TemplateValue complex(double real, double imaginary);

    /// Adds a string to a string, or a list to a list, in place. False if another value shares its data.
    static bool append(TemplateValue &whole, const TemplateValue &more);

    static Module module(std::shared_ptr<const TemplateObject> piece) { return Module(std::move(piece)); }

    static bool is_single(const TemplateValue &value) { return value.is_single_; }

    template <class Data>
    static const Data &data(const TemplateValue &value) {
        return *static_cast<const Data *>(value.shared_.get());
    }

    static templates::Renderer &renderer(const TemplateCall &call) { return call.renderer_; }
};

} // namespace hotkern::detail

namespace hotkern::templates {

using Inside = detail::ValueAccess;

inline bool is_whole(const Value &value) {
    return value.kind() == Kind::integer || value.kind() == Kind::boolean;
}

inline bool is_number(const Value &value) {
    return is_whole(value) || value.kind() == Kind::real;
}

inline const TemplateObject &object_of(const Value &value) {
    return Inside::data<TemplateObject>(value);
}

/// A list, or a tuple if `like` is one.
inline Value sequence_like(const Value &like, Values elements) {
    return like.is_tuple() ? Value::tuple(std::move(elements)) : Value::list(std::move(elements));
}

/// Fails unless it is an integer or a boolean.
Integer integer_of(const Value &value);

/// A record's field; null if it has none of that name.
const Value *field_of(const Value &record, std::string_view name);

/// For messages: "an integer", "a list".
std::string describe(const Value &value);

std::string integer_text(Integer number, unsigned base = 10);

/// The shortest digits that read back as `number`, laid out as Python does. A single gets its `f`.
std::string real_text(double number, bool is_single);

} // namespace hotkern::templates
