#pragma once

#include "backend/opencl/program.hpp"

namespace hotkern::backend::opencl {

// Reflection for OpenCL C: the compiler evaluates constant expressions that are appended to a program.

/// Integer constant expressions, each below 2^31 - 1, that succeed or fail together.
struct ProbeQuery {
    std::vector<std::string> expressions;
    std::string declarations{}; ///< Its own, which are dropped with it
};

struct ProbeResult {
    std::vector<std::uint32_t> values; ///< One for each expression; none if the compiler refused any of them
};

struct Probe {
    std::string declarations; ///< Shared by the queries
    /// The names in all of the above that must not be read as the user's macros.
    std::vector<std::string> plain_names;
    std::vector<ProbeQuery> queries;
};

enum class ProbeMethod {
    attributes, ///< Reads the values back as kernels' required local sizes. No launch, but drivers may cap them.
    launch,     ///< Runs a kernel that stores the values
};

/// The cheaper one on this device.
ProbeMethod preferred_method(const ClHardware &hardware);

/// Compiles the request once more, in a program of its own, and again for as long as queries are refused. Falls back
/// on the other method by itself. Throws CompileFailure if the request does not compile even without a query.
std::vector<ProbeResult> reflect(const Site &site, const CompileRequest &request, const Probe &probe,
                                 ProbeMethod method);

} // namespace hotkern::backend::opencl
