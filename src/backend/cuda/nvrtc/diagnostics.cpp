#include "backend/cuda/nvrtc/diagnostics.hpp"

#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "backend/cuda/reflection/reflection.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

/// CCCL defines INT_MAX, INFINITY and others without asking whether they are defined, in words that vary by version.
bool is_about_redefining_a_standard_macro(std::string_view heading) {
    const std::size_t of = heading.rfind(" of ");
    return support::contains(heading, "warning #47-D") && heading.ends_with(')') && of != std::string_view::npos &&
           is_standard_header(support::file_name(heading.substr(of + 4, heading.size() - of - 5)));
}

bool is_noise(std::string_view message) {
    const std::string_view heading = heading_of(message);
    if (heading.starts_with("Remark: The warnings can be suppressed") || is_about_redefining_a_standard_macro(heading))
        return true;
    if (is_error(message))
        return false;
    if (support::contains(heading, "warning #20012-D")) // __device__ on a defaulted function, which has no effect
        return true;
    // nvcc hands other tools' pragmas on to the host compiler.
    const bool is_for_host_compiler = support::contains(message, "pragma clang") ||
                                      support::contains(message, "pragma GCC") ||
                                      support::contains(message, "pragma ide");
    return mentions_reflection(message) || (support::contains(heading, "warning #161-D") && is_for_host_compiler);
}

std::string shortened_message(std::string_view message) {
    constexpr std::size_t first_lines = 8;
    constexpr std::size_t last_lines = 2;
    constexpr std::size_t half_width = 200;
    const std::vector<std::string_view> lines = support::split(support::trim(message), '\n');
    std::string text;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string_view line = lines[i];
        const bool is_excerpt = line.ends_with(" ^") || (i + 1 < lines.size() && lines[i + 1].ends_with(" ^"));
        if (i < first_lines || i + last_lines >= lines.size())
            text += is_excerpt || line.size() <= 3 * half_width
                        ? fmt::format("{}\n", line)
                        : fmt::format("{} ... {}\n", line.substr(0, half_width), line.substr(line.size() - half_width));
        else if (i == first_lines)
            text += "            ...\n";
    }
    return text;
}

} // namespace

std::vector<std::string_view> messages_of(std::string_view log) {
    std::vector<std::string_view> messages;
    while (!log.empty()) {
        std::size_t end = 0;
        do
            end = std::min(log.find('\n', end), log.size() - 1) + 1;
        while (end < log.size() &&
               (log[end] == ' ' || log[end] == '\n' || support::contains(heading_of(log.substr(end)), "): note #")));
        messages.push_back(log.substr(0, end));
        log.remove_prefix(end);
    }
    return messages;
}

std::string_view heading_of(std::string_view message) {
    return message.substr(0, message.find('\n'));
}

std::string_view text_at_caret(std::string_view message) {
    const std::vector<std::string_view> lines = support::split(message, '\n');
    const bool has_caret = lines.size() > 2 && lines[2].ends_with('^') && lines[2].size() <= lines[1].size();
    return has_caret ? lines[1].substr(lines[2].size() - 1) : "";
}

bool is_error(std::string_view message) {
    const std::string_view heading = heading_of(message);
    const std::string_view before_warning = heading.substr(0, heading.find("warning"));
    return support::contains(before_warning, "error:") || support::contains(before_warning, "error #") ||
           support::contains(before_warning, "error   :") || support::contains(before_warning, "fatal   :");
}

std::string without_messages(std::string_view log, const std::function<bool(std::string_view)> &unwanted) {
    std::string kept;
    for (const std::string_view message : messages_of(log))
        if (!unwanted(message))
            kept += message;
    return kept;
}

std::string shortened(std::string_view log) {
    constexpr std::size_t most_errors = 5;
    std::string text;
    std::size_t errors = 0;
    for (const std::string_view message : messages_of(log))
        if (is_error(message) && ++errors <= most_errors)
            text += shortened_message(message);
    if (errors > most_errors)
        text += fmt::format("note: the compiler reported {} more errors\n", errors - most_errors);
    return errors == 0 ? std::string(log) : text;
}

std::string tidy_log(std::string_view log) {
    constexpr std::string_view instance_pragma = "#pragma nv_mangled_name ";
    std::string text = support::replace_all(without_messages(log, is_noise), nowhere, "");
    text = support::replace_all(text, "__nv_name_map", "<instances>");
    text = support::replace_all(text, instance_pragma, std::string(instance_pragma.size(), ' '));
    const std::string_view trimmed = support::trim(text);
    return trimmed.empty() ? std::string() : std::string(trimmed) + '\n';
}

} // namespace hotkern::backend::cuda
