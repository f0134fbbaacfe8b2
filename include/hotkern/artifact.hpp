#pragma once

#include <hotkern/build_options.hpp>
#include <hotkern/device.hpp>
#include <hotkern/signature.hpp>
#include <hotkern/source.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace hotkern {

namespace detail {
struct ArtifactState;
}

/// What a binary is: an OpenCL driver's own, CUDA machine code, or PTX text.
enum class BinaryFormat { opencl, cubin, ptx };

/// A compiled program that is loaded nowhere: its binary, its kernels' signatures and the compiler's log.
/// Safe to share among threads.
class HOTKERN_API Artifact : public detail::Handle<detail::ArtifactState> {
public:
    /// For `clCreateProgramWithBinary` or `cuModuleLoadData`. Valid while this object lives; PTX ends with a NUL.
    std::string_view binary() const;

    /// What `binary` holds.
    BinaryFormat format() const;

    /// One for each kernel.
    std::vector<Signature> signatures() const;

    /// The name under which the binary has a kernel, which for C++ is mangled.
    const std::string &symbol(std::string_view kernel) const;

    /// The compiler's warnings, with the user's files and lines. A hit has them too.
    const std::string &log() const;

    /// Whether it came from the cache, and why not.
    const BuildReport &report() const;
};

/// Compiles, through the cache, for the CUDA architecture in `options.target`. Needs no GPU and no driver.
HOTKERN_API Artifact compile(const Source &source, const BuildOptions &options);

/// Compiles, through the cache, for a device, and loads nothing.
HOTKERN_API Artifact compile(const Device &device, const Source &source, const BuildOptions &options = {});

/// What `Program::source` would give for the CUDA architecture in `options.target`. Compiles nothing.
HOTKERN_API std::string render(const Source &source, const BuildOptions &options);

/// The same for a device.
HOTKERN_API std::string render(const Device &device, const Source &source, const BuildOptions &options = {});

} // namespace hotkern
