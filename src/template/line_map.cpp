#include "template/line_map.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

namespace hotkern::templates {

namespace {

constexpr std::size_t longest_shown_line = 200;
constexpr unsigned most_notes = 8;

std::vector<std::size_t> line_starts(std::string_view text) {
    std::vector<std::size_t> starts{0};
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1))
        starts.push_back(end + 1);
    return starts;
}

/// Finds lines in time that does not grow with the number of messages.
class Positions {
public:
    std::string of(const Document &document, std::size_t offset, bool with_column) {
        auto &starts = starts_[&document];
        if (starts.empty())
            starts = line_starts(*document.text);
        const auto line = std::upper_bound(starts.begin(), starts.end(), offset) - starts.begin();
        return with_column ? fmt::format("{}:{}:{}", document.name, line, offset - starts[line - 1] + 1)
                           : fmt::format("{}:{}", document.name, line);
    }

private:
    std::map<const Document *, std::vector<std::size_t>> starts_;
};

std::string frame_notes(const std::vector<Frame> &frames, std::uint32_t frame, Positions &positions) {
    std::string notes;
    for (unsigned count = 0; frame != 0; frame = frames[frame].used_at.frame, ++count) {
        const auto &[document, used_at] = frames[frame];
        if (count == 0)
            notes += host_note(*document);
        if (count < most_notes || used_at.frame == 0)
            notes += fmt::format("\n{}: note: expanded from here",
                                 positions.of(*frames[used_at.frame].document, used_at.offset, false));
    }
    return notes;
}

/// Takes ":number" off the front of `text`; 0 if it is not there.
std::size_t take_position_number(std::string_view &text) {
    std::size_t number = 0;
    if (!text.starts_with(':'))
        return 0;
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), number);
    if (error != std::errc{})
        return 0;
    text.remove_prefix(end - text.data());
    return number;
}

auto span_at(const LineMap &map, std::size_t offset) {
    const auto after = std::upper_bound(map.spans.begin(), map.spans.end(), offset,
                                        [](std::size_t wanted, const Span &span) { return wanted < span.start; });
    return after == map.spans.begin() ? after : after - 1;
}

/// With no column to go by, a line is blamed on the last-expanded template that has text in it: the notes then lead
/// on to those that used it.
std::size_t likeliest_offset(const LineMap &map, std::size_t begin, std::size_t end) {
    std::size_t best = begin;
    long best_frame = -1;
    for (auto span = span_at(map, begin); span != map.spans.end() && span->start < end; ++span) {
        const std::size_t from = std::max<std::size_t>(span->start, begin);
        const std::size_t to = std::min(span + 1 == map.spans.end() ? end : span[1].start, end);
        const std::size_t first = std::string_view(map.text).substr(from, to - from).find_first_not_of(" \t\r\n");
        if (first != std::string_view::npos && span->place.frame > best_frame) {
            best = from + first;
            best_frame = span->place.frame;
        }
    }
    return best;
}

} // namespace

std::string host_note(const Document &document) {
    if (document.host.file.empty())
        return {};
    return fmt::format("\n{}:{}: note: {} is written here", document.host.file, document.host.line, document.name);
}

std::string error_at(const Document &document, std::size_t offset, std::string_view message) {
    const std::string_view text = *document.text;
    offset = std::min(offset, text.size());
    const std::size_t begin = text.substr(0, offset).rfind('\n') + 1;
    const std::string_view line = text.substr(begin, text.find('\n', begin) - begin);
    return fmt::format("{}: error: {}\n    {}", Positions().of(document, offset, true), message,
                       support::trim(line).substr(0, longest_shown_line));
}

std::string LineMap::notes(std::uint32_t frame) const {
    Positions positions;
    return frame_notes(frames, frame, positions);
}

std::string LineMap::locate(std::string_view log, std::string_view name) const {
    if (spans.empty())
        return std::string(log);
    const std::vector<std::size_t> starts = line_starts(text);
    Positions positions;
    std::vector<std::string> lines;
    std::string notes; // They follow the message's indented lines.
    for (const std::string_view line : support::split(log, '\n')) {
        if (!lines.empty() && !line.starts_with(' ') && !line.starts_with('\t'))
            lines.back() += std::exchange(notes, {});
        constexpr std::string_view included = "In file included from ";
        const std::string_view lead = line.starts_with(included) ? included : "";
        std::string_view rest = line.substr(lead.size());
        const bool is_ours = rest.starts_with(name);
        rest.remove_prefix(is_ours ? name.size() : 0);
        const std::size_t number = is_ours ? take_position_number(rest) : 0;
        if (number == 0) {
            lines.emplace_back(line);
            continue;
        }
        const std::size_t column = take_position_number(rest);
        const std::size_t begin = std::min(starts[std::min(number, starts.size()) - 1], text.size() - 1);
        const std::size_t last = std::min(text.find('\n', begin), text.size() - 1);
        const std::size_t offset =
            column == 0 ? likeliest_offset(*this, begin, last + 1) : begin + std::min(column - 1, last - begin);
        const Span &span = *span_at(*this, offset);
        const std::size_t origin = span.place.offset + (span.is_copy ? offset - span.start : 0);
        lines.push_back(
            fmt::format("{}{}{}", lead, positions.of(*frames[span.place.frame].document, origin, column != 0), rest));
        notes += frame_notes(frames, span.place.frame, positions);
    }
    return support::join(lines, "\n") + notes;
}

} // namespace hotkern::templates
