#include "backend/cuda/nvrtc/options.hpp"

#include "scanner/option_table.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

using scanner::is_listed;
using scanner::OptionRole;

// The lists have names without their dashes.

/// They are about host code or nvcc's own work, or ask for what NVRTC always does.
constexpr std::string_view needless_options =
    "O O0 O1 O2 O3 optimize g debug c compile cubin shared m64 machine x t threads ccbin compiler-bindir cudart "
    "expt-relaxed-constexpr expt-extended-lambda extended-lambda allow-unsupported-compiler default-stream code "
    "gpu-code forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts Xfatbin "
    "compress-mode no-compress static-global-template-stub Wno-deprecated-gpu-targets Wall Wextra fPIC";

/// NVRTC reuses a precompiled header after its files have changed, so hotkern's own take their place.
constexpr std::string_view precompiling_options =
    "pch create-pch use-pch pch-dir pch-verbose pch-messages instantiate-templates-in-pch";

/// Starts of the host compiler's options that cannot change device code.
constexpr std::string_view host_only_options =
    "-W -O -g -fPIC -fpic -fopenmp -pthread -march -mtune -mavx -mfma -msse -mf16c -fvisibility -fdiagnostics "
    "-fno-strict-aliasing -fno-omit-frame-pointer -fconcepts -ffast-math -funroll-loops -rdynamic";

struct Option {
    std::string text;
    std::string_view name; ///< Without its dashes
    std::string value;
    OptionRole role;
};

std::string_view unquoted(std::string_view value) {
    const bool is_quoted =
        value.size() >= 2 && value.front() == value.back() && support::contains("\"'", value.substr(0, 1));
    return is_quoted ? value.substr(1, value.size() - 2) : value;
}

/// A string may hold several options, and a value may be the next string.
std::vector<Option> separate(const std::vector<std::string> &raw) {
    std::vector<Option> options;
    bool lacks_value = false;
    for (const std::string &text : raw) {
        for (const std::string_view piece : scanner::split_options(text)) {
            if (piece.empty())
                continue;
            if (lacks_value && (options.back().role != OptionRole::setting || !piece.starts_with('-'))) {
                options.back().value = piece;
                lacks_value = false;
                continue;
            }
            const scanner::KnownOption known = scanner::look_up_option(piece);
            options.push_back({std::string(piece),
                               known.name.substr(std::min(known.name.find_first_not_of('-'), known.name.size())),
                               std::string(known.value), known.role});
            lacks_value = known.value.empty() && known.role != OptionRole::flag && known.role != OptionRole::unknown;
        }
    }
    return options;
}

std::vector<std::string> items_of(std::string_view list) {
    const std::string words = support::replace_all(unquoted(list), ",", " ");
    std::vector<std::string> items;
    for (const std::string_view word : support::split(words, ' '))
        if (!word.empty())
            items.emplace_back(word);
    return items;
}

void take_generate_code(std::string_view value, const Target &target, std::vector<std::string> &options) {
    const Target specific = target.with_gencode(value);
    if (std::string option = "--gpu-architecture=" + specific.name();
        specific != target && std::find(options.begin(), options.end(), option) == options.end())
        options.push_back(std::move(option));
}

/// Of the front end's options, NVRTC has only those that suppress a warning by its number.
bool take_front_end_options(std::string_view value, std::vector<std::string> &options) {
    for (const std::string &item : items_of(value)) {
        const std::string_view number = std::string_view(item).substr(item.find('=') + 1);
        if (item.starts_with('-') && !support::starts_with_one_of(item, "--diag_suppress --display_error_number"))
            return false;
        if (!number.empty() && support::is_digit(number[0]))
            options.push_back(fmt::format("--diag-suppress={}", number));
    }
    return true;
}

bool is_for_host_alone(const Option &option) {
    const std::vector<std::string> items = items_of(option.value);
    return is_listed(option.name, "Xcompiler compiler-options") &&
           std::all_of(items.begin(), items.end(), [](const std::string &item) {
               return support::starts_with_one_of(item, host_only_options) && item != "-Wp";
           });
}

void take(const Option &option, const Target &target, std::vector<std::string> &options) {
    const std::string_view name = option.name;
    if (name.empty() || option.role == OptionRole::unknown)
        return options.push_back(option.text);
    if (is_listed(name, "Xptxas ptxas-options")) {
        for (const std::string &item : items_of(option.value))
            options.push_back("--ptxas-options=" + item);
    } else if (is_listed(name, "res-usage resource-usage")) {
        options.emplace_back("--ptxas-options=-v");
    } else if (is_listed(name, "use_fast_math use-fast-math")) {
        options.emplace_back("--use_fast_math");
    } else if (is_listed(name, "gencode generate-code")) {
        take_generate_code(option.value, target, options);
    } else if (is_listed(name, needless_options) || is_listed(name, precompiling_options) ||
               is_for_host_alone(option) ||
               (is_listed(name, "arch gpu-architecture") && is_listed(option.value, "native all all-major")) ||
               (name == "Werror" && option.value == "cross-execution-space-call") ||
               (name == "Xcudafe" && take_front_end_options(option.value, options))) {
        return;
    } else if (option.role == OptionRole::flag || option.value.empty()) {
        options.push_back(option.text);
    } else {
        const std::string_view dashes = option.text.starts_with("--") ? "--" : "-";
        options.push_back(fmt::format("{}{}={}", dashes, name, option.value));
    }
}

} // namespace

NvrtcOptions nvrtc_options(const std::vector<std::string> &raw, const Target &target) {
    const std::vector<Option> given = separate(raw);
    const bool has_undefine = std::any_of(given.begin(), given.end(),
                                          [](const Option &option) { return option.role == OptionRole::undefine; });
    NvrtcOptions result;
    for (const Option &option : given) {
        const std::size_t equals = option.value.find('=');
        if (option.role == OptionRole::define && !has_undefine && !option.value.empty())
            result.defines.emplace_back(option.value.substr(0, equals),
                                        equals == std::string::npos ? "1" : option.value.substr(equals + 1));
        else
            take(option, target, result.options);
    }
    return result;
}

} // namespace hotkern::backend::cuda
