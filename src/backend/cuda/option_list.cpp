#include "backend/cuda/option_list.hpp"

#include "scanner/option_table.hpp"

namespace hotkern::backend::cuda {

std::vector<Setting> settings_in(const std::vector<std::string> &words) {
    std::vector<Setting> settings;
    for (std::size_t at = 0; at < words.size(); ++at) {
        const scanner::KnownOption option = scanner::look_up_option(words[at]);
        const std::size_t first = at;
        const bool takes_next =
            option.value.empty() && at + 1 < words.size() &&
            (option.role == scanner::OptionRole::nested || option.role <= scanner::OptionRole::undefine ||
             (option.role == scanner::OptionRole::setting && !words[at + 1].starts_with('-')));
        const std::string_view name =
            option.name.substr(std::min(option.name.find_first_not_of('-'), option.name.size()));
        const std::string value = takes_next ? words[++at] : std::string(option.value);
        settings.push_back({std::string(name), value, first, at});
    }
    return settings;
}

} // namespace hotkern::backend::cuda
