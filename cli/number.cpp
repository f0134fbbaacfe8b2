#include "number.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

namespace hotkern::cli {

namespace {

/// Calls `function` with a value of the scalar's host type.
template <class Function>
auto with_host_type(Scalar scalar, const Function &function) {
    // clang-format off
    switch (scalar) {
    case Scalar::i8: return function(std::int8_t{});
    case Scalar::i16: return function(std::int16_t{});
    case Scalar::i32: return function(std::int32_t{});
    case Scalar::i64: return function(std::int64_t{});
    case Scalar::boolean:
    case Scalar::u8: return function(std::uint8_t{});
    case Scalar::u16: return function(std::uint16_t{});
    case Scalar::u32: return function(std::uint32_t{});
    case Scalar::u64: return function(std::uint64_t{});
    case Scalar::f16: return function(Half{});
    case Scalar::f32: return function(float{});
    case Scalar::f64: return function(double{});
    default: throw ArgumentError(fmt::format("the command line has no {} numbers", to_string(type_of(scalar))));
    }
    // clang-format on
}

template <class T, class Format>
std::optional<T> parse_whole(std::string_view text, Format format) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, format);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

} // namespace

std::optional<Number> parse_number(std::string_view text) {
    while (text.starts_with(' '))
        text.remove_prefix(1);
    if (text == "true" || text == "false")
        return std::uint64_t{text == "true"};

    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative || text.starts_with('+') ? 1 : 0);
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    text.remove_prefix(is_hex ? 2 : 0);
    if (text.starts_with('-'))
        return std::nullopt;

    if (const auto magnitude = parse_whole<std::uint64_t>(text, is_hex ? 16 : 10)) {
        if (!is_negative)
            return *magnitude;
        if (*magnitude <= std::uint64_t{1} << 63U)
            return static_cast<std::int64_t>(0 - *magnitude);
    }
    const std::chars_format format = is_hex ? std::chars_format::hex : std::chars_format::general;
    std::optional<double> magnitude = parse_whole<double>(text, format);
    if (!magnitude && text.ends_with('f'))
        magnitude = parse_whole<double>(text.substr(0, text.size() - 1), format);
    if (!magnitude)
        return std::nullopt;
    return is_negative ? -*magnitude : *magnitude;
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
    return parse_whole<std::uint64_t>(text, 10);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1))
        parts.push_back(text.substr(0, end));
    parts.push_back(text);
    return parts;
}

double to_double(const Number &number) {
    return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::size_t size_of(Scalar scalar) {
    return type_of(scalar).size;
}

bool fits(const Number &number, Scalar scalar) {
    const double value = to_double(number);
    if (scalar == Scalar::boolean && value != 0 && value != 1)
        return false;
    return with_host_type(scalar, [&]<class T>(T) {
        if constexpr (std::is_integral_v<T>) {
            if (const auto *negative = std::get_if<std::int64_t>(&number))
                return std::in_range<T>(*negative);
            return std::holds_alternative<std::uint64_t>(number) && std::in_range<T>(std::get<std::uint64_t>(number));
        } else
            return !std::isfinite(value) || std::isfinite(static_cast<double>(T(value)));
    });
}

void store(const Number &number, Scalar scalar, char *bytes) {
    with_host_type(scalar, [&]<class T>(T element) {
        if constexpr (std::is_integral_v<T>)
            element = std::visit([](auto value) { return static_cast<T>(value); }, number);
        else
            element = T(to_double(number));
        std::memcpy(bytes, &element, sizeof element);
    });
}

Number load(Scalar scalar, const char *bytes) {
    return with_host_type(scalar, [&]<class T>(T element) -> Number {
        std::memcpy(static_cast<void *>(&element), bytes, sizeof element);
        if constexpr (!std::is_integral_v<T>)
            return static_cast<double>(element);
        else if constexpr (std::is_signed_v<T>)
            return std::int64_t{element};
        else
            return std::uint64_t{element};
    });
}

Json to_json(const Number &number) {
    return std::visit([](auto value) { return Json(value); }, number);
}

std::string to_text(const Number &number, Scalar scalar) {
    if (std::isnan(to_double(number)))
        return "nan";
    if (scalar == Scalar::f16 || scalar == Scalar::f32)
        return fmt::format("{}", static_cast<float>(to_double(number)));
    return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

} // namespace hotkern::cli
