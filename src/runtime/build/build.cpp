#include "runtime/build/build.hpp"

#include "dialect/types.hpp"
#include "runtime/build/background.hpp"
#include "runtime/build/deferred_entry.hpp"
#include "runtime/build/keep.hpp"
#include "runtime/build/link.hpp"
#include "runtime/build/preload.hpp"
#include "runtime/build/running_compile.hpp"
#include "runtime/build/workers.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/cache/get_or_build.hpp"
#include "scanner/diagnostics.hpp"
#include "support/clock.hpp"
#include "support/file.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <span>

namespace hotkern::runtime {

namespace {

/// For loading an artifact, when the inputs that it was built from are no longer at hand.
backend::CompileRequest request_again(const Plan &plan, const cache::KeyId &id) {
    const std::optional<ResolvedInputs> inputs = scan_again(plan, id);
    if (!inputs)
        throw backend::RejectedBinary(fmt::format("a header of {} changed while it was loaded", plan.request.name));
    return compile_request(plan, *inputs);
}

/// Empty if the plan has no use for a manifest.
std::optional<support::Digest> manifest_name_of(const Plan &plan) {
    if (!plan.cache || plan.stage == backend::Stage::link || !plan.traits().bypass_reason.empty() ||
        !scanner::may_include(plan.request))
        return std::nullopt;
    return support::hash(support::Writer()
                             .digest(scanner::manifest_name(plan.request))
                             .digest(cache::digest_of(plan.own_fields))
                             .digest(cache::digest_of(plan.traits().target))
                             .digest(cache::digest_of(plan.identity))
                             .bytes());
}

support::Digest wrong_guess_name(const ResolvedInputs &inputs) {
    return support::hash(support::Writer().text("wrong guess").digest(inputs.id.combined()).bytes());
}

bool is_known_wrong_guess(const Plan &plan, const ResolvedInputs &inputs) {
    return inputs.scan.guessed && plan.cache && !plan.cache->read_manifest(wrong_guess_name(inputs)).empty();
}

/// Takes one plan to a loaded artifact.
class Builder {
public:
    Builder(PlanPointer plan, backend::Device *device, CompilePolicy policy)
        : plan_(*plan), device_(device), policy_(policy) {
        built_->plan = std::move(plan);
    }

    Loaded run() {
        const BuildInProgress in_progress;
        if (!plan_.keep_folder.empty() || look_up_through_manifest() == Lookup::miss)
            for (const scanner::ScanMode mode : scanner::scan_modes)
                if (attempt(mode) == Attempt::done)
                    break;
        built_->report.key = built_->id.combined().hex();
        defer_late_code();
        return {std::move(built_), std::move(module_)};
    }

private:
    enum class Lookup { hit, miss };
    enum class Attempt { done, wrong_guess };

    /// The compiler took a branch that the scan had skipped.
    struct WrongGuess {};

    bool has_compiler() const { return !plan_.identity.empty(); }

    /// Takes an entry if the driver loads it. `inputs` is null if there was no scan.
    cache::Accept loader(const ResolvedInputs *inputs) {
        return [this, inputs](const cache::FoundPointer &found) {
            try {
                built_->artifact = backend::parse_artifact({found->payload, found});
                if (!(outdated_ = plan_.target.compiler->outdated(built_->artifact)).empty())
                    return false;
                if (device_ != nullptr && !(module_ = use_preloaded(*device_, found->id)))
                    module_ = device_->load(built_->artifact, [&] {
                        return inputs != nullptr ? compile_request(plan_, *inputs) : request_again(plan_, found->id);
                    });
            } catch (const support::FormatError &) {
                return false;
            } catch (const backend::RejectedBinary &) {
                return false;
            }
            built_->id = found->id;
            built_->report.cache = CacheResult::hit;
            built_->build_seconds = found->build_seconds;
            is_from_memory_ = std::string_view(found->store) == "memory";
            return true;
        };
    }

    /// Neither waits nor compiles. With no compiler, any bundle's binary that the device can run will do.
    Lookup look_up(cache::KeyId id, const cache::Accept &load) {
        if (has_compiler())
            return plan_.cache->find(id, load) ? Lookup::hit : Lookup::miss;
        if (plan_.cache->find_for_any_compiler(id, load))
            return Lookup::hit;
        for (const support::Fields &target : plan_.traits().other_targets)
            if (id.target = cache::digest_of(target); plan_.cache->find_for_any_compiler(id, load))
                return Lookup::hit;
        return Lookup::miss;
    }

    /// Most hits go this way: the manifest lists the headers, so nothing is scanned.
    Lookup look_up_through_manifest() {
        if (!(manifest_name_ = manifest_name_of(plan_)))
            return Lookup::miss;
        const support::Digest target = cache::digest_of(plan_.traits().target);
        const std::optional<scanner::ManifestMatch> match =
            scanner::match_manifest(plan_.cache->read_manifest(*manifest_name_), plan_.request);
        if (!match || look_up({match->key.inputs, target, match->key.compiler}, loader(nullptr)) == Lookup::miss)
            return Lookup::miss;
        if (!match->updated_manifest.empty())
            plan_.cache->write_manifest(*manifest_name_, match->updated_manifest);
        if (!built_->artifact.log.empty())
            built_->log = shown_log(plan_, built_->artifact.log, scanner::origins(*match, plan_.request));
        return Lookup::hit;
    }

    Attempt attempt(scanner::ScanMode mode) {
        const ResolvedInputs inputs = scan_plan(plan_, mode);
        if (!plan_.keep_folder.empty())
            keep_inputs(plan_, inputs);
        const std::string &bypass_reason =
            plan_.traits().bypass_reason.empty() ? inputs.scan.bypass_reason : plan_.traits().bypass_reason;
        if (plan_.is_verbatim && (!plan_.cache || !bypass_reason.empty()))
            throw BuildError(fmt::format("cannot cache {}: {}", plan_.request.name,
                                         plan_.cache ? bypass_reason : "the cache is off"));
        if (plan_.cache && bypass_reason.empty() && look_up_without_compiling(inputs, mode) == Lookup::hit)
            return Attempt::done;
        if (is_known_wrong_guess(plan_, inputs))
            return Attempt::wrong_guess;
        if (policy_ == CompilePolicy::cache_only)
            throw WouldCompile{};
        if (!outdated_.empty() && plan_.cache->settings().mode == CacheMode::require)
            throw BuildError(fmt::format("{} must be compiled, but the cache mode is 'require' (HOTKERN_CACHE): {}",
                                         plan_.request.name, outdated_));
        if (!has_compiler())
            throw BuildError(fmt::format("cannot build {}: no bundle has it, and {}", plan_.request.name,
                                         plan_.traits().why_absent));
        try {
            const Outcome outcome = get_or_build({plan_.cache.get(), inputs.key, inputs.id, bypass_reason,
                                                  loader(&inputs), [&] { return compile(inputs, bypass_reason); }});
            built_->report = {outcome.result, outcome.reason};
            if (outcome.result == CacheResult::miss && !outdated_.empty())
                built_->report.reason = outdated_;
            if (outcome.result != CacheResult::hit)
                built_->build_seconds = outcome.build_seconds;
        } catch (const WrongGuess &) {
            return Attempt::wrong_guess;
        }
        finish(inputs);
        return Attempt::done;
    }

    /// Misses at once for a build that may compile, since `get_or_build` looks that up.
    Lookup look_up_without_compiling(const ResolvedInputs &inputs, scanner::ScanMode mode) {
        const bool never_compiles = !has_compiler() || plan_.cache->settings().mode == CacheMode::require;
        if (!never_compiles && policy_ != CompilePolicy::cache_only)
            return Lookup::miss;
        const auto serves = [&](const ResolvedInputs &candidate) {
            const bool is_hit =
                candidate.scan.bypass_reason.empty() && look_up(candidate.id, loader(&candidate)) == Lookup::hit;
            if (is_hit)
                finish(candidate);
            return is_hit;
        };
        if (serves(inputs))
            return Lookup::hit;
        // No compile can show that the scan guessed wrong, but the entry may be stored under a more careful scan's key.
        if (inputs.scan.guessed && never_compiles)
            for (const scanner::ScanMode later : std::span(scanner::scan_modes).subspan(static_cast<int>(mode) + 1))
                if (serves(scan_plan(plan_, later)))
                    return Lookup::hit;
        return Lookup::miss;
    }

    void finish(const ResolvedInputs &inputs) {
        if (manifest_name_ && built_->report.cache != CacheResult::bypass)
            plan_.cache->write_manifest(*manifest_name_,
                                        scanner::add_to_manifest(plan_.cache->read_manifest(*manifest_name_),
                                                                 inputs.scan, {inputs.id.inputs, inputs.id.compiler}));
        if (device_ != nullptr && built_->report.cache == CacheResult::miss)
            use_preloaded(*device_, inputs.id);
        if (plan_.stage == backend::Stage::link)
            built_->log = log_of_link(plan_, built_->artifact);
        else if (!built_->artifact.log.empty())
            built_->log = shown_log(plan_, built_->artifact.log, inputs.scan.origins);
    }

    /// Throws WrongGuess.
    Product compile(const ResolvedInputs &inputs, const std::string &bypass_reason) {
        if (is_known_wrong_guess(plan_, inputs)) // the process that this one waited for may have found that out
            throw WrongGuess{};
        backend::CompileRequest request = compile_request(plan_, inputs);
        request.is_one_of_many = policy_ == CompilePolicy::beside_others;
        request.allows_snapshot = device_ != nullptr;
        backend::Artifact &artifact = built_->artifact;
        try {
            const CompileInProgress listed(plan_.request.name);
            backend::Built result = run_compiler(plan_.target, request, policy_, device_);
            artifact = std::move(result.artifact);
            module_ = std::move(result.module);
        } catch (const backend::CompileFailure &failure) {
            if (inputs.scan.guessed && scanner::guess_was_wrong(failure.what())) {
                if (plan_.cache)
                    plan_.cache->write_manifest(wrong_guess_name(inputs), "yes");
                throw WrongGuess{};
            }
            if (plan_.stage == backend::Stage::link)
                throw BuildError(
                    fmt::format("cannot link {}:\n{}", names_of(plan_.parts), support::trim(failure.what())));
            const std::string log =
                shown_log(plan_, scanner::tidy_log(failure.what(), inputs.scan), inputs.scan.origins);
            throw BuildError(fmt::format("cannot build {}:\n{}", plan_.request.name, support::trim(log)));
        }
        built_->id = inputs.id;
        artifact.source = backend::SharedBytes::of(request.main.text);
        if (!plan_.is_verbatim)
            artifact.log = scanner::tidy_log(artifact.log, inputs.scan);
        inherit_from_objects(artifact, request.objects);

        if (!plan_.cache || !bypass_reason.empty())
            return {};
        if (!artifact.bypass_reason.empty())
            return {{}, artifact.bypass_reason};
        if (!plan_.traits().is_current())
            return {{}, "one of the compiler's variables changed while it ran"};
        if (artifact.binary.view.empty()) { // the driver could give no snapshot
            artifact.format = backend::Format::opencl;
            artifact.binary = backend::SharedBytes::of(module_->late_code->fetch_binary());
        }
        if (artifact.binary.view.empty())
            return {{}, "the driver's own cache was deleted while the compiler ran"};
        return {backend::serialise(artifact)};
    }

    void defer_late_code() {
        const bool has_late_code = module_ && module_->late_code;
        if (!has_late_code && built_->artifact.has_driver_binary())
            return;
        built_->deferred = std::make_shared<DeferredEntry>(*built_, has_late_code ? module_->late_code : nullptr);
        // Whoever compiles without loading wants the binary. A process that builds one program twice may well go on,
        // and a snapshot is slow to load.
        if (!module_ || (is_from_memory_ && built_->artifact.kernels.size() <= backend::few_kernels))
            built_->binary();
        if (module_)
            built_->deferred->watch(*module_);
    }

    const Plan &plan_;
    backend::Device *device_;
    CompilePolicy policy_;
    std::optional<support::Digest> manifest_name_;
    std::shared_ptr<detail::ArtifactState> built_ = std::make_shared<detail::ArtifactState>();
    std::shared_ptr<backend::Module> module_;
    std::string outdated_; ///< Why the compiler no longer stands by the last entry that was found
    bool is_from_memory_ = false;
};

/// The first release wrote integer defines without a suffix, declared no struct as packed, and converted Latin-1.
PlanPointer plan_of_first_release(const Target &target, const Source &source, BuildOptions options) {
    for (Define &define : options.defines)
        if (define.is_number && (define.value.ends_with('U') || define.value.ends_with('L')))
            define.value.erase(define.value.find_last_not_of("UL") + 1);
    const dialect::WithoutPacking unpacked;
    auto plan = std::make_shared<Plan>(*make_plan(target, source, options));
    plan->request.has_first_release_key = true;
    return plan;
}

/// Where nothing can be compiled, the first release's bundles go on serving.
Loaded build_or_find_older(const Target &target, const Source &source, const BuildOptions &options,
                           backend::Device *device, CompilePolicy policy) {
    const bool is_linked = !options.link.empty() || target.compiler->needs_link(options.options);
    PlanPointer plan = is_linked ? nullptr : make_plan(target, source, options);
    try {
        return is_linked ? build_linked(target, source, options, device, policy)
                         : build_plan(std::move(plan), device, policy);
    } catch (const BuildError &) {
        if (!target.compiler->traits().identity.empty() || !options.link.empty())
            throw;
    }
    Loaded loaded = Builder(plan_of_first_release(target, source, options), device, policy).run();
    support::warn_once(
        "older bundle " + source.name(),
        fmt::format("{} comes from a bundle of hotkern 0.1.0, where an integer define has no type, a "
                    "declared struct may lack the host's layout, and Latin-1 became UTF-8. Make the bundle again",
                    source.name()));
    return loaded;
}

} // namespace

Loaded build(const Target &target, const Source &source, const BuildOptions &options, backend::Device *device,
             CompilePolicy policy) {
    if (policy == CompilePolicy::alone && is_build_thread())
        policy = CompilePolicy::beside_others;
    const double start = support::steady_seconds();
    const support::LogScope scope = log_scope(options.configuration);
    Loaded loaded;
    try {
        loaded = build_or_find_older(target, source, options, device, policy);
    } catch (const support::FileError &error) {
        throw BuildError(error.what());
    }
    detail::ArtifactState &built = *loaded.artifact;
    built.report.milliseconds = (support::steady_seconds() - start) * 1000;
    if (!built.log.empty() && !built.plan->is_verbatim && !UnreportedWarnings::apply())
        support::log(LogLevel::warn,
                     fmt::format("the compiler says of {}:\n{}", source.name(), support::trim(built.log)));
    return loaded;
}

Loaded build_plan(PlanPointer plan, backend::Device *device, CompilePolicy policy) {
    const support::LogScope scope = log_scope(plan->configuration);
    return Builder(std::move(plan), device, policy).run();
}

std::vector<cache::KeyId> possible_keys(const Plan &plan) {
    if (!plan.cache || !plan.traits().bypass_reason.empty())
        return {};
    if (const std::optional<support::Digest> name = manifest_name_of(plan))
        if (const auto match = scanner::match_manifest(plan.cache->read_manifest(*name), plan.request))
            return {{match->key.inputs, cache::digest_of(plan.traits().target), match->key.compiler}};
    const bool never_compiles = plan.identity.empty() || plan.cache->settings().mode == CacheMode::require;
    std::vector<cache::KeyId> keys;
    for (const scanner::ScanMode mode : scanner::scan_modes) {
        const ResolvedInputs inputs = scan_plan(plan, mode);
        if (is_known_wrong_guess(plan, inputs))
            continue;
        if (inputs.scan.bypass_reason.empty() && (keys.empty() || keys.back() != inputs.id))
            keys.push_back(inputs.id);
        if (!inputs.scan.guessed || !never_compiles)
            break;
    }
    return keys;
}

Loaded load_again(const Loaded &first, backend::Device &device) {
    const detail::ArtifactState &built = *first.artifact;
    Loaded loaded{first.artifact, device.load(built.deferred ? built.deferred->loadable() : built.artifact,
                                              [&] { return request_again(*built.plan, built.id); })};
    if (built.deferred)
        built.deferred->watch(*loaded.module);
    return loaded;
}

} // namespace hotkern::runtime

hotkern::backend::SharedBytes hotkern::detail::ArtifactState::binary() const {
    return artifact.has_driver_binary() ? artifact.binary : deferred->binary();
}
