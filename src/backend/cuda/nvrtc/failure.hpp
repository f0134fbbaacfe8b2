#pragma once

#include "backend/compiler.hpp"

namespace hotkern::backend::cuda {

/// The tidied log of a failed compile as the user should see it. Each error begins with a line of the request's own
/// texts, the log is cut to its first errors, and a note tells what to do about code that NVRTC cannot compile.
std::string explain_failure(std::string_view log, const CompileRequest &request,
                            const std::vector<std::string> &toolkit_folders);

} // namespace hotkern::backend::cuda
