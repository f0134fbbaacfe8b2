#pragma once

#include "casters.hpp"

#include <hotkern/program.hpp>

// From Python's keywords to BuildOptions, and the builds that take them.

/// The annotation of `**options`, for nb::sig.
#define HOTKERN_BUILD_KEYWORDS "**options: typing.Unpack[hotkern._hints.BuildOptions]"

namespace hotkern::python {

/// Raises TypeError for a keyword that is none of BuildOptions' fields.
BuildOptions build_options_from(const nb::dict &keywords);

/// From a mapping, or from a list of names and pairs. A value is text, a number, or None for 1.
std::vector<Define> defines_from(nb::handle defines);

/// From a mapping of names to texts.
std::vector<Header> headers_from(nb::handle headers);

/// From one path or several.
std::vector<std::string> paths_from(nb::handle paths);

/// A list of texts. One text is split as a shell would.
std::vector<std::string> compiler_options_from(nb::handle options);

/// A context, or anything that `hk.as_context` takes.
Context context_from(nb::handle context);

/// As Program's constructor, but without the GIL, and Ctrl-C interrupts it.
Program build_program(const Context &context, const Source &source, const BuildOptions &options);

} // namespace hotkern::python
