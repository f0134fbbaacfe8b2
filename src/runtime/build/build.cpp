#include "runtime/build/build.hpp"

#include "runtime/build/deferred_entry.hpp"
#include "runtime/build/keep.hpp"
#include "runtime/build/preload.hpp"
#include "runtime/build/workers.hpp"
#include "scanner/diagnostics.hpp"
#include "support/clock.hpp"
#include "support/file.hpp"
#include "support/log.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <span>

namespace hotkern::runtime {

namespace {

backend::Artifact artifact_in(const cache::FoundPointer &found) {
    return backend::parse_artifact({found->payload, found});
}

/// One walk along the path.
class Builder {
public:
    Builder(PlanPointer plan, backend::Device *device, CompilePolicy policy)
        : plan_(*plan), device_(device), policy_(policy) {
        built_->plan = std::move(plan);
    }

    Loaded run() {
        if (!plan_.keep_folder.empty() || !find_through_manifest())
            for (const scanner::ScanMode mode : scanner::scan_modes)
                if (attempt(mode))
                    break;
        built_->report.key = built_->id.combined().hex();
        return {std::move(built_), std::move(module_)};
    }

private:
    bool has_compiler() const { return !plan_.traits().identity.empty(); }

    /// Takes an entry if the driver does.
    bool accept(const cache::FoundPointer &found) {
        try {
            built_->artifact = artifact_in(found);
            if (device_ != nullptr && !(module_ = use_preloaded(*device_, found->id)))
                module_ = device_->load(built_->artifact);
        } catch (const support::FormatError &) {
            return false;
        } catch (const backend::RejectedBinary &) {
            return false;
        }
        built_->id = found->id;
        built_->report.cache = CacheResult::hit;
        if (module_ && module_->compiles_late)
            built_->late = DeferredEntry::for_stored(*built_, *module_, found->build_seconds);
        return true;
    }

    cache::Accept acceptor() {
        return [this](const cache::FoundPointer &found) { return accept(found); };
    }

    bool find(const cache::KeyId &id) {
        return (has_compiler() ? plan_.cache->find(id, acceptor())
                               : plan_.cache->find_for_any_compiler(id, acceptor())) != nullptr;
    }

    /// The way of most hits: a stored list of dependencies stands in for the scan.
    bool find_through_manifest() {
        if (!plan_.cache || !plan_.traits().bypass_reason.empty() || !scanner::may_include(plan_.request))
            return false;
        const support::Digest target = cache::digest_of(plan_.traits().target);
        manifest_name_ = support::hash(support::Writer()
                                           .digest(scanner::manifest_name(plan_.request))
                                           .digest(cache::digest_of(plan_.own_fields))
                                           .digest(target)
                                           .bytes());
        const std::optional<scanner::ManifestMatch> match =
            scanner::match_manifest(plan_.cache->read_manifest(*manifest_name_), plan_.request);
        if (!match || !find({match->inputs, target, cache::digest_of(plan_.traits().identity)}))
            return false;
        if (!match->updated_manifest.empty())
            plan_.cache->write_manifest(*manifest_name_, match->updated_manifest);
        if (!built_->artifact.log.empty())
            built_->log = shown_log(plan_, built_->artifact.log, scanner::origins(*match, plan_.request));
        return true;
    }

    /// False if the scan's guess was wrong.
    bool attempt(scanner::ScanMode mode) {
        const ResolvedInputs work = scan_plan(plan_, mode);
        if (!plan_.keep_folder.empty())
            keep_inputs(plan_, work);
        const std::string &bypass_reason =
            plan_.traits().bypass_reason.empty() ? work.scan.bypass_reason : plan_.traits().bypass_reason;
        if (!plan_.cache)
            return compile_past_cache(work, "the cache is off");
        if (!bypass_reason.empty())
            return compile_past_cache(work, bypass_reason);
        if (find(work.id))
            return finish_cached(work);

        // Where no compile may show the guess to be wrong, the entry of a more cautious scan is the only sign.
        if (work.scan.guessed && (!has_compiler() || plan_.cache->settings().mode == CacheMode::require))
            for (const scanner::ScanMode later : std::span(scanner::scan_modes).subspan(static_cast<int>(mode) + 1))
                if (const ResolvedInputs cautious = scan_plan(plan_, later);
                    cautious.scan.bypass_reason.empty() && find(cautious.id))
                    return finish_cached(cautious);
        if (is_known_wrong_guess(work))
            return false;
        require_compiler();
        cache::Obtained obtained = plan_.cache->obtain(work.key, acceptor());
        return obtained.found ? finish_cached(work) : compile_and_store(work, std::move(obtained.claim));
    }

    bool finish_cached(const ResolvedInputs &work) {
        if (manifest_name_)
            plan_.cache->write_manifest(
                *manifest_name_,
                scanner::add_to_manifest(plan_.cache->read_manifest(*manifest_name_), work.scan, work.id.inputs));
        if (!built_->artifact.log.empty())
            built_->log = shown_log(plan_, built_->artifact.log, work.scan.origins);
        return true;
    }

    bool compile_and_store(const ResolvedInputs &work, std::unique_ptr<cache::Claim> claim) {
        const double start = support::steady_seconds();
        if (!compile(work))
            return false;
        if (!scanner::compiler_saw_scanned_bytes(work.scan))
            return finish_uncached(work, "a header changed while the compiler ran");
        const double seconds = support::steady_seconds() - start;

        built_->report = {CacheResult::miss, claim->reason()};
        if (device_ != nullptr)
            use_preloaded(*device_, work.id);
        if (built_->artifact.binary.view.empty()) {
            built_->late = DeferredEntry::for_unfetched(*built_, module_, std::move(claim), seconds);
        } else {
            claim->publish(backend::serialise(built_->artifact), seconds);
            if (module_ && module_->compiles_late)
                built_->late = DeferredEntry::for_stored(*built_, *module_, seconds);
        }
        return finish_cached(work);
    }

    bool compile_past_cache(const ResolvedInputs &work, const std::string &reason) {
        if (plan_.cache && plan_.cache->settings().mode == CacheMode::require)
            throw BuildError(fmt::format("{} cannot come from the cache, as the mode 'require' asks: {}",
                                         plan_.request.name, reason));
        require_compiler();
        return compile(work) && finish_uncached(work, reason);
    }

    bool finish_uncached(const ResolvedInputs &work, const std::string &reason) {
        cache::count_bypass();
        built_->report = {CacheResult::bypass, reason};
        built_->log = shown_log(plan_, built_->artifact.log, work.scan.origins);
        if (built_->artifact.binary.view.empty())
            built_->late = DeferredEntry::for_unfetched(*built_, module_, nullptr, 0);
        if (support::log_enabled(LogLevel::info))
            support::log(LogLevel::info, fmt::format("{} was built without the cache: {}", plan_.request.name, reason));
        return true;
    }

    static support::Digest wrong_guess_name(const ResolvedInputs &work) {
        return support::hash(support::Writer().text("wrong guess").digest(work.id.combined()).bytes());
    }

    bool is_known_wrong_guess(const ResolvedInputs &work) const {
        return work.scan.guessed && plan_.cache && !plan_.cache->read_manifest(wrong_guess_name(work)).empty();
    }

    void require_compiler() const {
        if (policy_ == CompilePolicy::cache_only)
            throw WouldCompile{};
        if (!has_compiler())
            throw BuildError(fmt::format("cannot build {}: no bundle has it, and {}", plan_.request.name,
                                         plan_.traits().why_absent));
    }

    /// False if the scan's guess was wrong.
    bool compile(const ResolvedInputs &work) {
        if (is_known_wrong_guess(work)) // perhaps learnt by the process that this one waited for
            return false;
        backend::CompileRequest request = compile_request(plan_, work);
        request.is_one_of_many = policy_ == CompilePolicy::beside_others;
        try {
            run_compiler(request);
        } catch (const backend::CompileFailure &failure) {
            if (work.scan.guessed && scanner::guess_was_wrong(failure.what())) {
                if (plan_.cache)
                    plan_.cache->write_manifest(wrong_guess_name(work), "yes");
                return false;
            }
            const std::string log = shown_log(plan_, scanner::tidy_log(failure.what(), work.scan), work.scan.origins);
            throw BuildError(fmt::format("cannot build {}:\n{}", plan_.request.name, support::trim(log)));
        }
        built_->id = work.id;
        built_->artifact.log = scanner::tidy_log(built_->artifact.log, work.scan);
        return true;
    }

    void run_compiler(const backend::CompileRequest &request) {
        std::optional<backend::Artifact> artifact = compile_in_worker(plan_.target, request, policy_);
        if (!artifact && device_ != nullptr) {
            const DriverBusy busy;
            backend::Built result = device_->build(*plan_.target.compiler, request);
            built_->artifact = std::move(result.artifact);
            module_ = std::move(result.module);
        } else {
            built_->artifact = artifact ? std::move(*artifact) : plan_.target.compiler->compile(request);
            module_ = device_ != nullptr ? device_->load(built_->artifact) : nullptr;
        }
        built_->artifact.source = backend::SharedBytes::of(request.main.text);
    }

    const Plan &plan_;
    backend::Device *device_;
    CompilePolicy policy_;
    std::optional<support::Digest> manifest_name_;
    std::shared_ptr<detail::ArtifactState> built_ = std::make_shared<detail::ArtifactState>();
    std::shared_ptr<backend::Module> module_;
};

backend::Artifact compile_layout_probe(const detail::ArtifactState &built, const backend::LayoutQuery &query) {
    const Plan &plan = *built.plan;
    const std::optional<ResolvedInputs> work = scan_again(plan, built.id);
    if (!work)
        throw BuildError(
            fmt::format("cannot check struct {}: a header of {} has changed since it was built. Build it again",
                        query.type_name, plan.request.name));
    backend::CompileRequest request = compile_request(plan, *work);
    request.layouts = {query};
    std::optional<backend::Artifact> probe = compile_in_worker(plan.target, request, CompilePolicy::alone);
    return probe ? std::move(*probe) : plan.target.compiler->compile(request);
}

} // namespace

Loaded build(const Target &target, const Source &source, const BuildOptions &options, backend::Device *device,
             CompilePolicy policy) {
    const double start = support::steady_seconds();
    Loaded loaded;
    try {
        loaded = Builder(make_plan(target, source, options), device, policy).run();
    } catch (const support::FileError &error) {
        throw BuildError(error.what());
    }
    detail::ArtifactState &built = *loaded.artifact;
    built.report.milliseconds = (support::steady_seconds() - start) * 1000;
    if (!built.log.empty())
        support::log(LogLevel::warn,
                     fmt::format("the compiler says of {}:\n{}", source.name(), support::trim(built.log)));
    return loaded;
}

Loaded load_again(const Loaded &first, backend::Device &device) {
    backend::Artifact artifact = first.artifact->artifact;
    artifact.binary = first.artifact->binary();
    Loaded loaded{first.artifact, device.load(artifact)};
    if (first.artifact->late)
        first.artifact->late->observe(*loaded.module);
    return loaded;
}

std::optional<backend::Layout> ask_layout(const detail::ArtifactState &built, const backend::LayoutQuery &query) {
    const Plan &plan = *built.plan;
    if (built.report.cache == CacheResult::bypass)
        return compile_layout_probe(built, query).layouts.at(0);

    const cache::Key key{{{"program", built.id.inputs.hex()},
                          {"struct", query.type_name},
                          {"members", support::join(query.members, " ")}},
                         plan.traits().target,
                         plan.traits().identity,
                         fmt::format("{}: layout of {}", support::file_name(plan.request.name), query.type_name)};
    std::vector<backend::Layout> layouts;
    const cache::Accept accept = [&](const cache::FoundPointer &found) {
        try {
            layouts = artifact_in(found).layouts;
        } catch (const support::FormatError &) {
            return false;
        }
        return layouts.size() == 1 && layouts[0].members.size() == query.members.size();
    };
    const bool has_compiler = !key.compiler.empty();
    if (has_compiler ? plan.cache->find(key.id(), accept) : plan.cache->find_for_any_compiler(key.id(), accept))
        return layouts[0];
    if (!has_compiler || plan.cache->settings().mode == CacheMode::require)
        return std::nullopt;
    const cache::Obtained obtained = plan.cache->obtain(key, accept);
    if (obtained.found)
        return layouts[0];
    const double start = support::steady_seconds();
    const backend::Artifact probe = compile_layout_probe(built, query);
    obtained.claim->publish(backend::serialise(probe), support::steady_seconds() - start);
    return probe.layouts.at(0);
}

} // namespace hotkern::runtime

hotkern::backend::SharedBytes hotkern::detail::ArtifactState::binary() const {
    return artifact.binary.view.empty() ? late->binary() : artifact.binary;
}
