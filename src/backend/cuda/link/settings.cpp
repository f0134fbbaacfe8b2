#include "backend/cuda/link/settings.hpp"

#include "backend/cuda/option_list.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <map>

namespace hotkern::backend::cuda {

namespace {

std::vector<std::string> words_of(const std::vector<std::string> &options, const support::Fields &variables) {
    std::string text = support::join(options, " ");
    for (const support::Field &field : variables)
        if (field.label.ends_with("_FLAGS"))
            text.insert(field.label.ends_with("PREPEND_FLAGS") ? 0 : text.size(), ' ' + field.value + ' ');
    std::vector<std::string> words;
    for (const std::string_view word : support::split(text, ' '))
        if (!word.empty())
            words.emplace_back(word);
    return words;
}

bool chooses_kind_of_code(const Setting &setting) {
    return setting.is({"rdc", "relocatable-device-code", "dc", "device-c", "dlto", "dlink-time-opt", "ewp",
                       "extensible-whole-program", "dw", "device-w"});
}

} // namespace

bool asks_for_relocatable_code(const std::vector<std::string> &options, const support::Fields &variables) {
    if (options.empty() && variables.empty())
        return false;
    bool asks = false;
    for (const Setting &setting : settings_in(words_of(options, variables)))
        if (chooses_kind_of_code(setting))
            asks = setting.value != "false" && !setting.is({"dw", "device-w"});
    return asks;
}

std::vector<std::string> object_options(const std::vector<std::string> &options, bool lto) {
    std::vector<std::string> kept;
    auto next = options.begin();
    for (const Setting &setting : settings_in(options)) {
        const auto end = options.begin() + static_cast<std::ptrdiff_t>(setting.last) + 1;
        if (!chooses_kind_of_code(setting))
            kept.insert(kept.end(), next, end);
        next = end;
    }
    kept.emplace_back(lto ? "-dlto" : "-rdc=true");
    return kept;
}

LinkSettings::LinkSettings(const CompileRequest &request, const Target &usual, const support::Fields &variables)
    : target(usual), lto(request.lto) {
    bool fast_math = request.fast_math;
    std::map<std::string, bool> arithmetic;
    for (const Setting &setting : settings_in(words_of(request.options, variables))) {
        if (setting.is({"arch", "gpu-architecture"})) {
            target = Target::parse(setting.value).value_or(target);
        } else if (setting.is({"gencode", "generate-code"})) {
            target = target.with_gencode(setting.value);
        } else if (setting.is({"use_fast_math"})) {
            fast_math = true;
        } else if (setting.is({"ftz", "prec-div", "prec-sqrt", "fmad"})) {
            arithmetic[setting.name == "fmad" ? "fma" : setting.name] = setting.value == "true";
        } else if (setting.is({"G", "device-debug"})) {
            for_code_.emplace_back("-g");
            lto = false;
        } else if (setting.is({"lineinfo", "generate-line-info"})) {
            for_code_.emplace_back("-lineinfo");
        } else if (setting.is({"maxrregcount"})) {
            for_code_.push_back("-maxrregcount=" + setting.value);
        } else if (setting.is({"Xptxas", "ptxas-options"})) {
            for (const std::string_view part : support::split(setting.value, ','))
                for_code_.push_back(fmt::format("-Xptxas={}", part));
        } else if (setting.is({"jtd", "jump-table-density"})) {
            for_lto_.push_back("-jump-table-density=" + setting.value);
        } else if (setting.is({"split-compile"})) {
            for_lto_.push_back("-split-compile=" + setting.value);
        } else if (setting.is({"device-stack-protector"}) && setting.value != "false") {
            for_code_.emplace_back("-device-stack-protector");
        }
    }
    if (fast_math) // the separate options win
        arithmetic.insert({{"ftz", true}, {"prec-div", false}, {"prec-sqrt", false}});
    for (const auto &[name, is_on] : arithmetic)
        for_lto_.push_back(fmt::format("-{}={:d}", name, is_on));
    lto = lto || target.is_ptx; // nothing else links into PTX
}

std::vector<std::string> LinkSettings::options(bool has_lto_ir, bool wants_ptx) const {
    std::vector<std::string> all = for_code_;
    all.push_back("-arch=" + Target{target.architecture, target.suffix, wants_ptx}.name());
    if (has_lto_ir) {
        all.emplace_back("-lto");
        all.insert(all.end(), for_lto_.begin(), for_lto_.end());
    }
    if (wants_ptx)
        all.emplace_back("-ptx");
    return all;
}

} // namespace hotkern::backend::cuda
