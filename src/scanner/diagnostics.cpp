#include "scanner/diagnostics.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace hotkern::scanner {

namespace {

struct Message {
    std::string_view file;
    std::size_t line = 0;
    std::size_t column = 0; ///< 0 if the compiler gives none.
    std::string_view severity;
    std::string_view text;
};

bool take_prefix(std::string_view &text, std::string_view prefix) {
    const bool is_there = text.starts_with(prefix);
    text.remove_prefix(is_there ? prefix.size() : 0);
    return is_there;
}

/// Reads "error: " or NVRTC's "warning #177-D: ". The number, which a pragma can suppress, stays in `text`.
std::string_view take_severity(std::string_view &text) {
    for (const std::string_view severity :
         {"error", "warning", "note", "remark", "fatal error", "catastrophic error"}) {
        std::string_view rest = text;
        if (take_prefix(rest, severity) &&
            (take_prefix(rest, ": ") || (rest.starts_with(" #") && take_prefix(rest, " ")))) {
            text = rest;
            return severity.ends_with("error") ? "error" : severity;
        }
    }
    return {};
}

/// Reads "file:7:3: ", "file:7: " or "file(7): ". PoCL puts " <Spelling=...>" before the last colon.
bool take_position(std::string_view &text, Message &message) {
    for (std::size_t at = text.find_first_of(":(", 1); at != text.npos; at = text.find_first_of(":(", at + 1)) {
        std::string_view rest = text.substr(at + 1);
        message.column = 0;
        if (!support::take_number(rest, message.line) || (text[at] == '(' && !take_prefix(rest, ")")))
            continue;
        if (rest.size() > 1 && rest[0] == ':' && support::is_digit(rest[1]) && take_prefix(rest, ":"))
            support::take_number(rest, message.column);
        if (rest.starts_with(" <Spelling="))
            rest.remove_prefix(std::min(rest.substr(0, 4096).find(">: "), rest.size() - 1) + 1);
        if (take_prefix(rest, ": ")) {
            message.file = text.substr(0, at);
            text = rest;
            return true;
        }
    }
    return false;
}

std::optional<Message> parse_message(std::string_view line) {
    Message message;
    message.severity = take_severity(line);
    if (line.starts_with(' ') || !take_position(line, message))
        return std::nullopt;
    if (message.severity.empty())
        message.severity = take_severity(line);
    message.text = line;
    return message.severity.empty() ? std::nullopt : std::optional(message);
}

bool is_caret_line(std::string_view line) {
    return support::contains(line, "^") && line.find_first_not_of(" \t^~|") == std::string_view::npos;
}

bool is_unit_name_character(char c) {
    return support::is_identifier_character(c) || c == '.' || c == '-';
}

/// Calls `replace(name, output)` for each word that looks like a unit's name, and keeps the rest of `text`.
template <class Replace>
std::string replace_unit_names(std::string_view text, Replace replace) {
    std::string output;
    for (std::size_t at = text.find("hk"); at != std::string_view::npos; at = text.find("hk")) {
        std::size_t end = std::find_if_not(text.begin() + at, text.end(), is_unit_name_character) - text.begin();
        while (text[end - 1] == '.')
            --end;
        const bool starts_word = at == 0 || !is_unit_name_character(text[at - 1]);
        output += text.substr(0, at);
        if (const std::string_view name = text.substr(at, end - at); !starts_word || !replace(name, output))
            output += name;
        text.remove_prefix(end);
    }
    return output.append(text);
}

class LogTidier {
public:
    explicit LogTidier(const Scan &scan) {
        for (const Listing &listing : scan.listings)
            files_.try_emplace(listing.name, File{&listing});
    }

    std::string run(std::string_view log) {
        const std::vector<std::string_view> lines = support::split(log, '\n');
        for (std::size_t at = 0; at < lines.size(); ++at) {
            const std::string line = without_folders(lines[at]);
            if (const std::optional<Message> message = parse_message(line)) {
                const bool has_excerpt = at + 2 < lines.size() && is_caret_line(lines[at + 2]);
                if (write_message(*message, has_excerpt ? lines[at + 1] : "", has_excerpt ? lines[at + 2] : ""))
                    at += has_excerpt ? 2 : 0;
            } else if (!support::trim(line).empty() && !line.starts_with("In file included from hk0-")) {
                output_.append(line).append("\n");
            }
        }
        return std::move(output_);
    }

private:
    struct File {
        const Listing *listing;
        std::vector<std::string_view> lines = {}; ///< Split at first use.

        std::optional<std::string_view> line(std::size_t number) {
            if (lines.empty())
                lines = support::split(listing->text->bytes, '\n');
            return number > 0 && number < lines.size() ? std::optional(lines[number - 1]) : std::nullopt;
        }
    };

    /// A back end may keep the unit in a temporary folder, whose path has no spaces.
    std::string without_folders(std::string_view line) const {
        return replace_unit_names(line, [&](std::string_view name, std::string &output) {
            if (output.ends_with('/') && files_.contains(name))
                output.resize(output.find_last_of(" \"'=(<") + 1);
            return false;
        });
    }

    /// Whether it showed the user's line, in place of the compiler's own `excerpt` and `caret`.
    bool write_message(Message message, std::string_view excerpt, std::string_view caret) {
        auto file = files_.find(message.file);
        if (file != files_.end() && !file->second.listing->text) {
            const Listing &generated = *file->second.listing;
            message = {generated.parent, generated.line, 0, message.severity, message.text};
            file = files_.find(message.file);
        }
        const std::optional<std::string_view> source =
            file == files_.end() ? std::nullopt : file->second.line(message.line);
        // NVRTC tells the column only by its caret, under a copy of the line that it indents.
        if (source && message.column == 0 && !caret.empty() && excerpt.ends_with(*source))
            if (const std::size_t indent = excerpt.size() - source->size(); caret.find('^') >= indent)
                message.column = caret.find('^') - indent + 1;
        output_ +=
            fmt::format("{}:{}{}: {}: {}\n", message.file, message.line,
                        message.column > 0 ? fmt::format(":{}", message.column) : "", message.severity, message.text);
        if (source)
            write_source(*source, message.column);
        return source.has_value();
    }

    void write_source(std::string_view source, std::size_t column) {
        constexpr std::size_t widest = 240; // generated code can have lines of megabytes
        const auto boundary = [&](std::size_t at) {
            while (at < source.size() && (source[at] & 0xC0) == 0x80)
                ++at;
            return at;
        };
        const bool has_caret = column > 0 && column <= source.size() + 1;
        const std::size_t begin = has_caret && column > widest ? boundary(column - widest / 2) : 0;
        const std::size_t end = boundary(begin + widest);
        output_.append("    ").append(source.substr(begin, end - begin)).append(end < source.size() ? "...\n" : "\n");
        if (!has_caret)
            return;
        output_ += "    ";
        for (std::size_t at = begin; at + 1 < column; at = boundary(at + 1))
            output_ += source[at] == '\t' ? '\t' : ' ';
        output_ += "^\n";
    }

    std::unordered_map<std::string_view, File> files_;
    std::string output_;
};

} // namespace

std::string tidy_log(std::string_view log, const Scan &scan) {
    return log.empty() ? std::string() : LogTidier(scan).run(log);
}

std::string locate_log(std::string_view log, const std::vector<Origin> &origins) {
    std::unordered_map<std::string_view, std::string_view> paths;
    for (const Origin &origin : origins)
        paths.try_emplace(origin.name, origin.path);
    return replace_unit_names(log, [&](std::string_view name, std::string &output) {
        const auto found = paths.find(name);
        if (found != paths.end())
            output += found->second;
        return found != paths.end();
    });
}

} // namespace hotkern::scanner
