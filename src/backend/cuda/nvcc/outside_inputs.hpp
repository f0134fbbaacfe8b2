#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/nvcc/process.hpp"

#include <cstdint>
#include <map>
#include <set>

// nvcc reads the system's and the toolkit's headers and runs the host's compiler, and only a compile tells which. So an
// artifact lists them, each with what was found, and a hit looks at each again. A label is one of
//
//   file PATH      its digest, or "absent"
//   path PATH      "present" or "absent": a place where a new header would be found first, or is asked for
//   program NAME   its fingerprint; a bare name stands for every program of that name on PATH
//
// Paths within nvcc's toolkit begin with <toolkit>, so that its place does not matter.

namespace hotkern::backend::cuda {

/// Collects them over the runs for one artifact.
class OutsideInputs {
public:
    /// Make it before the first run. What lies in `own_folder` is the request's, and is left out.
    OutsideInputs(std::string toolkit_root, std::string own_folder);

    /// `rule` is the preprocessor's list of files, in the syntax of make.
    void add_run(const Transcript &transcript, std::string_view rule);

    /// For a text that may ask whether a header exists.
    void add_text(std::string_view text);

    void write_to(Artifact &artifact) const;

private:
    void add(std::string_view kind, const std::string &path);
    void add_first_gap(const std::string &folder, std::string_view name);
    void add_places_ahead_of(const std::string &header);

    std::string root_;
    std::string own_folder_;
    std::int64_t start_ns_;
    std::vector<std::string> folders_;
    std::set<std::string> asked_for_;
    std::map<std::string, std::string> found_; ///< By label
    std::string bypass_reason_;
};

/// Such as "the file /usr/include/math.h changed". Empty if all are as they were.
std::string first_change(const support::Fields &outside_inputs, const std::string &toolkit_root);

std::string program_fingerprint(const std::string &name);

} // namespace hotkern::backend::cuda
