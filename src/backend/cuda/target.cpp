#include "backend/cuda/target.hpp"

#include "support/text.hpp"

#include <charconv>

namespace hotkern::backend::cuda {

namespace {

constexpr int first_with_exact_features = 90;
constexpr int first_with_family_features = 100;

std::vector<Target> spellings_of(int architecture) {
    std::vector<Target> targets{{architecture}};
    if (architecture >= first_with_exact_features)
        targets.push_back({architecture, 'a'});
    if (architecture >= first_with_family_features)
        targets.push_back({architecture, 'f'});
    return targets;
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

Target Target::with_gencode(std::string_view value) const {
    constexpr std::string_view mark = "arch=";
    const std::size_t at = value.find(mark);
    if (at == std::string_view::npos)
        return *this;
    value.remove_prefix(at + mark.size());
    const std::optional<Target> named = parse(value.substr(0, value.find(',')));
    const bool adds_features = named && named->architecture == architecture && named->suffix != 0;
    return {architecture, adds_features ? named->suffix : suffix, is_ptx};
}

bool Target::runs_on(int gpu) const {
    if (suffix == 'a')
        return architecture == gpu;
    return architecture <= gpu && (architecture / 10 == gpu / 10 || (is_ptx && suffix == 0));
}

std::vector<Target> runnable_targets(int gpu) {
    constexpr int oldest_architecture = 50;
    std::vector<Target> targets;
    for (const bool is_ptx : {false, true})
        for (int architecture = gpu; architecture >= oldest_architecture; --architecture)
            for (Target target : spellings_of(architecture))
                if (target.is_ptx = is_ptx; target.runs_on(gpu))
                    targets.push_back(target);
    return targets;
}

std::string targets_that_run_on(int gpu) {
    std::vector<std::string> names;
    for (const Target &target : spellings_of(gpu))
        names.push_back(target.name());
    return support::join(names, ", ") + ", or PTX up to " + Target{gpu, 0, true}.name();
}

std::string targets_among(const std::vector<int> &architectures, int compiler_version) {
    std::vector<std::string> names;
    for (const int architecture : architectures)
        for (const Target &target : spellings_of(architecture))
            if (target.has_suffix_known_to(compiler_version))
                names.push_back(target.name());
    return support::join(names, ", ") + "; with compute_ for sm_ they give PTX";
}

} // namespace hotkern::backend::cuda
