#pragma once

#include "json.hpp"

#include <hotkern/type.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hotkern::cli {

/// Any scalar's value, exactly. Integers that are not negative may be in either integer type.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// An integer, decimal or 0x, with a sign; a float such as 2.5, -1e-3f, 0x1p-3, inf or nan; true or false.
/// An integer past 64 bits becomes a float. The locale has no say.
std::optional<Number> parse_number(std::string_view text);

/// A whole number that is not negative.
std::optional<std::uint64_t> parse_count(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);

double to_double(const Number &number);

std::size_t size_of(Scalar scalar);

/// Whether a scalar can take the number: integers must be in range, and a float rounds but must not overflow.
bool fits(const Number &number, Scalar scalar);

/// An integer wraps, and a float rounds. An integer scalar needs an integer.
void store(const Number &number, Scalar scalar, char *bytes);
Number load(Scalar scalar, const char *bytes);

Json to_json(const Number &number);

/// Text that reads back as the same value of that scalar type.
std::string to_text(const Number &number, Scalar scalar);

} // namespace hotkern::cli
