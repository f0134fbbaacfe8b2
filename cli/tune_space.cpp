#include "tune_space.hpp"

#include "command.hpp"
#include "number.hpp"

#include <hotkern/artifact.hpp>
#include <hotkern/module.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hotkern::cli {

namespace {

/// Commas inside brackets or quotes belong to a value, as in `local_size=[8,8],[16,16]`.
std::vector<TemplateValue> parse_parameter_values(const std::string &flag, std::string_view list) {
    std::vector<TemplateValue> values;
    int depth = 0;
    char quote = 0;
    for (std::size_t at = 0, start = 0; at <= list.size(); ++at) {
        const char next = at != list.size() ? list[at] : ',';
        if (at == list.size() || (next == ',' && depth == 0 && quote == 0)) {
            if (at == start)
                throw UsageError(fmt::format("--space '{}' has an empty value", flag));
            values.push_back(TemplateValue::parse(list.substr(start, at - start)));
            start = at + 1;
        } else if (quote != 0 || next == '"' || next == '\'') {
            quote = quote == 0 ? next : quote == next ? '\0' : quote;
        } else {
            depth += (next == '[' || next == '(' ? 1 : 0) - (next == ']' || next == ')' ? 1 : 0);
        }
    }
    return values;
}

} // namespace

Expression::Expression(const char *flag, std::string text, Device device, std::vector<NamedValue> values)
    : flag_(flag), text_(std::move(text)), device_(std::move(device)), values_(std::move(values)),
      source_(Source::portable("${hotkern_take([" + text_ + "])}", flag)) {}

std::vector<TemplateValue> Expression::evaluate(const SpacePoint &point) const {
    std::vector<TemplateValue> results;
    if (text_.empty())
        return results;
    BuildOptions options{.values = point.values(), .prelude = false};
    options.values.insert(options.values.end(), values_.begin(), values_.end());
    options.values.push_back({"hotkern_take", template_function([&](const std::vector<TemplateValue> &list) {
                                  results = list;
                                  return TemplateValue("");
                              })});
    try {
        render(device_, source_, options);
    } catch (const Error &error) {
        // The place and the line that it quotes are those of the template above.
        std::string_view problem = split(error.what(), '\n').at(0);
        if (const std::size_t start = problem.find("error: "); start != std::string_view::npos)
            problem.remove_prefix(start + std::string_view("error: ").size());
        throw UsageError(fmt::format("{} '{}': {}", flag_, text_, problem));
    }
    return results;
}

Range Expression::range(const SpacePoint &point) const {
    Range range;
    for (const TemplateValue &size : evaluate(point)) {
        const bool is_number = size.kind() == TemplateValue::Kind::integer || size.kind() == TemplateValue::Kind::real;
        if (range.rank == 3 || !is_number || !(size.as_real() >= 0 && size.as_real() < 0x1p53))
            throw UsageError(
                fmt::format("{} '{}': give one to three sizes, such as 1024 or 64,64/ITEMS", flag_, text_));
        range.sizes[range.rank++] = static_cast<std::size_t>(std::ceil(size.as_real()));
    }
    return range;
}

std::optional<Space> parse_space(const std::vector<std::string> &parameters, const std::vector<std::string> &conditions,
                                 const Device &device, const std::vector<NamedValue> &values) {
    if (parameters.empty() && !conditions.empty())
        throw UsageError("--where needs a --space");
    if (parameters.empty())
        return std::nullopt;
    std::vector<SpaceParameter> parsed;
    parsed.reserve(parameters.size());
    for (const std::string &text : parameters) {
        const std::size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos)
            throw UsageError(fmt::format("--space '{}' needs a name and values: write --space TILE=8,16,32", text));
        parsed.push_back(
            {text.substr(0, equals), parse_parameter_values(text, std::string_view(text).substr(equals + 1))});
    }
    std::vector<Expression> all;
    all.reserve(conditions.size());
    for (const std::string &text : conditions)
        all.emplace_back("--where", text, device, values);
    const auto allows = [all](const SpacePoint &point) {
        return std::ranges::all_of(all, [&](const Expression &each) {
            return std::ranges::all_of(each.evaluate(point), &TemplateValue::as_bool);
        });
    };
    return as_usage([&] { return Space(std::move(parsed), all.empty() ? Space::Condition() : allows); });
}

} // namespace hotkern::cli
