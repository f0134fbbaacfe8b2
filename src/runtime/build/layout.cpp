// A struct's layout, as the compiler of a program gives it.

#include "runtime/build/build.hpp"
#include "runtime/build/link.hpp"
#include "runtime/build/workers.hpp"
#include "runtime/cache/get_or_build.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

/// The source that defines a kernel or a variable. In a linked program it is one of the parts, and has no plan if that
/// came compiled.
struct KernelSource {
    const Plan *plan;
    cache::KeyId id;
    std::size_t part = 0;
};

KernelSource source_of(const detail::ArtifactState &built, const std::string &kernel) {
    if (built.plan->parts.empty())
        return {built.plan.get(), built.id};
    const auto &variables = built.artifact.variables;
    const auto variable = std::ranges::find(variables, kernel, [](const auto &each) { return each.element.name; });
    const std::size_t origin = variable != variables.end() ? variable->origin : find_kernel(built, kernel).origin;
    const LinkPart &part = built.plan->parts.at(origin);
    return {part.plan.get(), part.id, origin};
}

backend::Artifact compile_layout_probe(const detail::ArtifactState &built, const KernelSource &source,
                                       const backend::LayoutQuery &query) {
    const Plan &plan = *source.plan;
    const std::optional<ResolvedInputs> inputs = scan_again(plan, source.id);
    if (!inputs || !plan.target.compiler->outdated(built.artifact).empty())
        throw BuildError(fmt::format("cannot check struct {}: a header of {}, or a variable of its compiler, has "
                                     "changed since it was built. Build it again",
                                     query.type_name, plan.request.name));
    backend::CompileRequest request = compile_request(plan, *inputs);
    request.layouts = {query};
    if (!built.plan->parts.empty() && plan.target.compiler->linker().needs_sources) {
        request.objects = link_request(*built.plan).objects;
        request.objects.erase(request.objects.begin() + static_cast<std::ptrdiff_t>(source.part));
    }
    return run_compiler(plan.target, request, CompilePolicy::alone).artifact;
}

} // namespace

std::optional<backend::Layout> ask_layout(const detail::ArtifactState &built, const backend::LayoutQuery &query) {
    const KernelSource source = source_of(built, query.kernel);
    if (source.plan == nullptr)
        return std::nullopt;
    const Plan &plan = *source.plan;
    if (built.report.cache == CacheResult::bypass)
        return compile_layout_probe(built, source, query).layouts.at(0);

    cache::Key key{{{"program", source.id.inputs.hex()},
                    {"struct", query.type_name},
                    {"members", support::join(query.members, " ")}},
                   plan.traits().target,
                   plan.identity,
                   fmt::format("{}: layout of {}", support::file_name(plan.request.name), query.type_name)};
    if (!key.compiler.empty()) {
        // An entry with fewer details still serves where there is no compiler.
        key.compiler.push_back({"layout revision", "2"});
        // It covers the headers that are installed with the compiler, which may define the struct.
        key.compiler.push_back({"program's compiler", source.id.compiler.hex()});
    }
    std::optional<backend::Layout> layout;
    const cache::Accept accept = [&](const cache::FoundPointer &found) {
        try {
            const backend::Artifact probe = backend::parse_artifact({found->payload, found});
            if (probe.layouts.size() == 1 && probe.layouts[0].members.size() == query.members.size() &&
                plan.target.compiler->outdated(probe).empty())
                layout = probe.layouts[0];
        } catch (const support::FormatError &) {
            return false;
        }
        return layout.has_value();
    };
    const auto build = [&] {
        const backend::Artifact probe = compile_layout_probe(built, source, query);
        layout = probe.layouts.at(0);
        return Product{backend::serialise(probe), probe.bypass_reason};
    };

    if (key.compiler.empty()) // the program came from a bundle, perhaps for an older target
        plan.cache->find_for_any_compiler({key.id().inputs, built.id.target, {}}, accept);
    else if (plan.cache->settings().mode == CacheMode::require)
        plan.cache->find(key.id(), accept);
    else
        get_or_build({plan.cache.get(), key, key.id(), {}, accept, build});
    return layout;
}

} // namespace hotkern::runtime
