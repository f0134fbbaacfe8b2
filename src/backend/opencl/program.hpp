#pragma once

#include "backend/opencl/hardware.hpp"
#include "backend/opencl/owned.hpp"
#include "backend/opencl/staging.hpp"
#include "support/signal_guard.hpp"

namespace hotkern::backend::opencl {

/// Where a program is built.
struct Site {
    cl_context context = nullptr;
    const ClHardware *hardware = nullptr;
};

struct Compiled {
    Owned<cl_program> program; ///< Null if the compiler refused the source or the options
    std::string log;
    bool has_argument_info = false;
    bool is_repeatable = false; ///< See Staging
};

/// Keeps the drivers' compilers from taking the host's signals, apart from `except`.
inline support::SignalGuard guard_signals(int except = 0) {
    return support::SignalGuard({"LLVM", "libclang", "libpocl"}, except);
}

/// The options for building the request's binary again. Some of them act only then, such as -cl-denorms-are-zero.
std::string load_options_of(const CompileRequest &request);

/// Runs the driver's compiler. Throws DeviceError for a failure that is not the request's fault.
Compiled try_compile(const Site &site, const CompileRequest &request, const Additions &additions = {});

/// Throws CompileFailure rather than return no program.
Compiled compile_program(const Site &site, const CompileRequest &request);

/// Of a program built for one device. On PoCL this makes general machine code for every kernel, which is slow.
/// Throws DeviceError rather than return a binary that could not be loaded.
std::string binary_of(const ClHardware &hardware, cl_program program);

} // namespace hotkern::backend::opencl
