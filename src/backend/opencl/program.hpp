#pragma once

#include "backend/opencl/hardware.hpp"
#include "backend/opencl/owned.hpp"
#include "backend/opencl/staging.hpp"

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
};

/// Runs the driver's compiler. Throws DeviceError for a failure that is not the request's fault.
Compiled try_compile(const Site &site, const CompileRequest &request, const Additions &additions = {});

/// Throws CompileFailure rather than return no program.
Compiled compile_program(const Site &site, const CompileRequest &request);

/// Of a program built for one device. On PoCL this makes general machine code for every kernel, which is slow.
std::string binary_of(cl_program program);

} // namespace hotkern::backend::opencl
