#pragma once

#include <hotkern/build_options.hpp>
#include <hotkern/handle.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The cache for code that makes its own OpenCL calls. Opt-in: hotkern.hpp does not include it.

namespace hotkern {

namespace detail {
struct NativeProgramState;
}

/// What `clBuildProgram`, `clCompileProgram` or `clLinkProgram` is told.
struct NativeBuild {
    NativeHandle context{};               ///< A `cl_context`
    std::vector<NativeHandle> devices{};  ///< Some of its `cl_device_id`s; empty for all
    std::optional<std::string> options{}; ///< Unset for a null pointer, which a driver may tell from an empty string
    std::string name = "source.cl";       ///< Stands for the program in messages, and groups the reasons for misses
};

/// A `cl_program` that is built through the cache, and is what the driver would have made of the same source and
/// options. Unlike a `Program`, it gets no declarations or options of hotkern's, and has no checked kernels. Safe to
/// share among threads.
class HOTKERN_API NativeProgram : public detail::Handle<detail::NativeProgramState> {
public:
    /// In place of `clCreateProgramWithSource` and `clBuildProgram`. Throws Error if the build fails, and also, without
    /// compiling, if it cannot be cached. Give such a source to the driver.
    static NativeProgram build(const NativeBuild &build, std::string source);

    /// The same in place of `clCompileProgram`. The result is a compiled object, as if made from its binaries.
    static NativeProgram compile(const NativeBuild &build, std::string source, std::vector<Header> headers = {});

    /// The same in place of `clLinkProgram`, for an executable. Each object is from `compile`, for at least these
    /// devices. The program has the first one's name.
    static NativeProgram link(const NativeBuild &build, const std::vector<NativeProgram> &objects);

    /// One `cl_program` for all the devices. It is lent. Keep this object for as long as its kernels are launched, so
    /// that machine code which the driver makes late is added to the cache.
    NativeHandle native() const;

    /// For `clCreateProgramWithBinary`, on one of the build's devices. Valid while this object lives.
    std::string_view binary(std::size_t device = 0) const;

    /// The log in the driver's own words. A hit has it too.
    const std::string &log(std::size_t device = 0) const;

    /// Whether it came from the cache, and why not.
    const BuildReport &report(std::size_t device = 0) const;

    /// What the compiler took, now or when the entry was made.
    double compile_seconds(std::size_t device = 0) const;
};

/// Makes hotkern call the functions of a `cl_icd_dispatch` table, which is copied, in place of those of
/// `libOpenCL.so.1`. It is for a program that has its loader under another name, or that is a layer. The table needs
/// the functions of OpenCL 1.2. Throws Error if hotkern has used OpenCL already.
HOTKERN_API void use_opencl_functions(NativeHandle table);

} // namespace hotkern
