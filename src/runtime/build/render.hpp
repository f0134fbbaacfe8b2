#pragma once

#include "backend/compiler.hpp"
#include "runtime/build/source_state.hpp"

#include <hotkern/build_options.hpp>

#include <functional>
#include <string>
#include <vector>

namespace hotkern::runtime {

/// What a program is built for.
struct Target {
    Api api{};
    backend::Compiler *compiler = nullptr;
    const DeviceInfo *device = nullptr; ///< Null for a named target
};

/// A source in the target's own language.
struct Rendered {
    scanner::TextPointer text;
    std::string preamble;
    std::vector<Define> defines; ///< They precede the user's
    /// If set, turns the lines of `text` in a located log into those that the user wrote.
    std::function<std::string(std::string_view)> trace_log_back;
    scanner::TextPointer template_text; ///< What `text` was rendered from; null if the source is no template
};

/// Throws BuildError.
Rendered render(const detail::SourceState &source, const BuildOptions &options, const Target &target);

} // namespace hotkern::runtime
