#include "backend/cuda/target.hpp"

#include "support/text.hpp"

#include <charconv>

namespace hotkern::backend::cuda {

namespace {

constexpr int first_with_exact_features = 90;
constexpr int first_with_family_features = 100;

void add_spellings(int architecture, std::vector<std::string> &names) {
    names.push_back(Target{architecture}.name());
    if (architecture >= first_with_exact_features)
        names.push_back(Target{architecture, 'a'}.name());
    if (architecture >= first_with_family_features)
        names.push_back(Target{architecture, 'f'}.name());
}

} // namespace

std::optional<Target> Target::parse(std::string_view name) {
    Target target;
    target.is_ptx = name.starts_with("compute_");
    if (!target.is_ptx && !name.starts_with("sm_"))
        return {};
    const char *const end = name.data() + name.size();
    const char *const rest = std::from_chars(name.data() + name.find('_') + 1, end, target.architecture).ptr;
    if (rest != end && ((*rest == 'a' && target.architecture >= first_with_exact_features) ||
                        (*rest == 'f' && target.architecture >= first_with_family_features)))
        target.suffix = *rest;
    if (target.architecture < 10 || target.name() != name)
        return {};
    return target;
}

std::string Target::name() const {
    return (is_ptx ? "compute_" : "sm_") + std::to_string(architecture) + std::string(suffix != 0 ? 1 : 0, suffix);
}

bool Target::runs_on(int gpu) const {
    if (suffix == 'a')
        return architecture == gpu;
    return architecture <= gpu && (architecture / 10 == gpu / 10 || (is_ptx && suffix == 0));
}

std::string targets_that_run_on(int gpu) {
    std::vector<std::string> names;
    add_spellings(gpu, names);
    return support::join(names, ", ") + ", or PTX up to " + Target{gpu, 0, true}.name();
}

std::string targets_among(const std::vector<int> &architectures) {
    std::vector<std::string> names;
    for (const int architecture : architectures)
        add_spellings(architecture, names);
    return support::join(names, ", ") + "; with compute_ for sm_ they give PTX";
}

} // namespace hotkern::backend::cuda
