#pragma once

#include "cache/cache.hpp"
#include "runtime/build/render.hpp"
#include "scanner/inputs.hpp"

#include <hotkern/device.hpp>

#include <memory>
#include <optional>

namespace hotkern::runtime {

struct Plan;
using PlanPointer = std::shared_ptr<const Plan>;

/// One input of a linked program.
struct LinkPart {
    std::string name;
    PlanPointer plan; ///< For its object. Null for a ready one.
    cache::KeyId id;  ///< A ready one's has only `inputs`
    std::string bypass_reason{};
    std::shared_ptr<const backend::Artifact> object{}; ///< Null if it has not been fetched
};

/// One build as the user asked for it, before any header is read. Immutable.
struct Plan {
    Target target;
    scanner::Request request;
    std::string preamble;
    bool fast_math = false;
    std::vector<std::string> instances;
    std::function<std::string(std::string_view)> trace_log_back;
    scanner::TextPointer template_text; ///< Null unless the source is a template
    std::string keep_folder;
    bool is_portable = false;
    bool has_prelude = false;
    bool is_verbatim = false; ///< See backend::CompileRequest. Such a build fails rather than bypass the cache.
    std::vector<ConstantArray> constants;
    /// The key's inputs that the scanner does not see.
    support::Fields own_fields;
    /// The key's compiler part.
    support::Fields identity;
    std::shared_ptr<cache::Cache> cache; ///< Null in the mode `off`
    Configuration configuration;

    backend::Stage stage = backend::Stage::program;
    bool lto = true;
    std::vector<LinkPart> parts; ///< For Stage::link, where all else is as for the first of them

    const backend::CompilerTraits &traits() const { return target.compiler->traits(); }
};

/// Throws BuildError if the device cannot run the source's language.
Target target_of(const Device &device, const Source &source, const BuildOptions &options);

/// For `options.target`.
Target named_target(const Source &source, const BuildOptions &options);

PlanPointer make_plan(const Target &target, const Source &source, const BuildOptions &options,
                      backend::Stage stage = backend::Stage::program);

/// A plan with its headers read.
struct ResolvedInputs {
    scanner::Scan scan;
    cache::Key key;
    cache::KeyId id;
};

ResolvedInputs scan_plan(const Plan &plan, scanner::ScanMode mode);

/// The inputs whose key is `id`, for compiling them again. Empty if a header or a variable has changed since.
std::optional<ResolvedInputs> scan_again(const Plan &plan, const cache::KeyId &id);

backend::CompileRequest compile_request(const Plan &plan, const ResolvedInputs &inputs);

/// A stored log as the user should see it.
std::string shown_log(const Plan &plan, std::string_view log, const std::vector<scanner::Origin> &origins);

} // namespace hotkern::runtime
