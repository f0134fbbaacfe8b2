#include "backend/cuda/nvcc/options.hpp"

#include "backend/cuda/link/settings.hpp"
#include "backend/cuda/option_list.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace hotkern::backend::cuda {

namespace {

/// A string may hold several words, as NVRTC allows. A macro's value runs to the next option.
std::vector<std::string> split_into_words(const std::vector<std::string> &options) {
    std::vector<std::string> words;
    for (const std::string &option : options) {
        bool is_in_value = !words.empty() && (words.back() == "-D" || words.back() == "--define-macro");
        bool is_first = true;
        for (const std::string_view word : support::split(support::trim(option), ' ')) {
            const bool starts_option = word.size() > 1 && word[0] == '-' && !support::is_digit(word[1]);
            if (is_in_value && !is_first && !starts_option && support::contains(words.back(), "="))
                words.back().append(" ").append(word);
            else if (!word.empty())
                words.emplace_back(word);
            if (starts_option)
                is_in_value = support::starts_with_one_of(word, "-D --define-macro");
            is_first = false;
        }
    }
    return words;
}

/// Without a value, the macro is undefined.
void set_macro(NvccOptions &options, std::string_view name, std::optional<std::string_view> value) {
    const bool is_early = support::starts_with_one_of(name, "_ CUDA CCCL LIBCU NDEBUG");
    std::string &text = is_early ? options.early_macros : options.late_macros;
    text += fmt::format("#undef {}\n", name.substr(0, name.find('(')));
    if (value)
        text += fmt::format("#define {} {}\n\n", name, *value);
}

} // namespace

NvccOptions::NvccOptions(const CompileRequest &request, const Target &usual) {
    for (const Define &define : request.defines)
        set_macro(*this, define.name, define.value);
    const std::vector<std::string> given = split_into_words(request.options);
    bool names_unknown_target = false;
    for (const Setting &setting : settings_in(given)) {
        const std::string_view value = setting.value;
        const bool is_target = setting.is({"arch", "gpu-architecture"});
        if (setting.is({"D", "define-macro"})) {
            const std::size_t equals = value.find('=');
            set_macro(*this, value.substr(0, equals),
                      equals == std::string_view::npos ? "1" : value.substr(equals + 1));
        } else if (setting.is({"U", "undefine-macro"})) {
            set_macro(*this, value, std::nullopt);
        } else if (!setting.is({"c",  "compile", "cubin",       "ptx",           "fatbin", "ltoir",   "shared",
                                "x",  "o",       "output-file", "dlto",          "MD",     "MMD",     "MP",
                                "MF", "MT",      "gencode",     "generate-code", "code",   "gpu-code"}) &&
                   !(is_target && (Target::parse(value) || support::starts_with_one_of(value, "native all")))) {
            names_unknown_target = names_unknown_target || is_target;
            words.insert(words.end(), given.begin() + static_cast<std::ptrdiff_t>(setting.first),
                         given.begin() + static_cast<std::ptrdiff_t>(setting.last) + 1);
        }
    }
    for (const std::string &word : words)
        if (word.find_first_of("$`;&|<>()\n") != std::string::npos)
            throw CompileFailure(fmt::format("error: cannot give nvcc the option {}: it passes its options through a "
                                             "shell, which would not take this one as text\n",
                                             word));
    const bool wants_lto_ir = request.stage == Stage::object && request.lto;
    Target target = LinkSettings(request, usual, {}).target;
    target.is_ptx = target.is_ptx && !wants_lto_ir; // or nvcc writes PTX in place of the LTO-IR
    if (!names_unknown_target)
        words.push_back("-arch=" + target.name());
    if (request.fast_math)
        words.insert(words.begin(), "--use_fast_math");
    if (wants_lto_ir)
        words.emplace_back("-rdc=true");
}

} // namespace hotkern::backend::cuda
