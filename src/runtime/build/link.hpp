#pragma once

#include "runtime/build/build.hpp"

// A linked program takes a cached build for each source, to an object, and one more for the link. The link's key holds
// the objects' keys, so a hit reads no object.

namespace hotkern::runtime {

/// As `build`, for a source with BuildOptions::link.
Loaded build_linked(const Target &target, const Source &source, const BuildOptions &options, backend::Device *device,
                    CompilePolicy policy);

/// Tells what such a program is made from. The parts that have a plan lack their ids.
PlanPointer plan_of_unbuilt_link(const Target &target, const Source &source, const BuildOptions &options);

/// The result of `build_plan` for a plan of Stage::object, as an input of a link.
LinkPart part_of(const std::shared_ptr<const detail::ArtifactState> &object);

/// For `build_plan`. The first part must have a plan. The link has its name, target, cache and options.
PlanPointer plan_of_link(std::vector<LinkPart> parts);

/// What `scan_plan` and `compile_request` give for such a plan.
ResolvedInputs inputs_of_link(const Plan &plan);
backend::CompileRequest link_request(const Plan &plan);

/// Gives a linked artifact its objects' logs and outside inputs, since a hit reads no object.
void inherit_from_objects(backend::Artifact &linked, const std::vector<backend::LinkInput> &objects);

/// The objects' logs and the linker's, as the user should see them.
std::string log_of_link(const Plan &plan, const backend::Artifact &linked);

/// Such as "a.cu with b.cu, c.o".
std::string names_of(const std::vector<LinkPart> &parts);

} // namespace hotkern::runtime
