#include "backend/cuda/nvrtc/diagnostics.hpp"

#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "backend/cuda/reflection/reflection.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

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
    const std::string_view heading = message.substr(0, message.find('\n'));
    if (heading.starts_with("Remark: The warnings can be suppressed") || is_about_redefining_a_standard_macro(heading))
        return true;
    return mentions_reflection(message) && !support::contains(heading, "error");
}

} // namespace

std::string without_messages(std::string_view log, const std::function<bool(std::string_view)> &unwanted) {
    std::string kept;
    while (!log.empty()) {
        std::size_t end = 0;
        do
            end = std::min(log.find('\n', end), log.size() - 1) + 1;
        while (end < log.size() && (log[end] == ' ' || log[end] == '\n'));
        if (!unwanted(log.substr(0, end)))
            kept += log.substr(0, end);
        log.remove_prefix(end);
    }
    return kept;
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
