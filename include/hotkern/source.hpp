#pragma once

#include <hotkern/define.hpp>
#include <hotkern/device_info.hpp>
#include <hotkern/handle.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern {

namespace detail {
struct SourceState;
}

/// A program's text, or the file that holds it. Immutable, and safe to share among threads.
class HOTKERN_API Source : public detail::Handle<const detail::SourceState> {
public:
    /// The extension gives the language: .cl, .cu or .hk. The file is read at each build, so it is never stale.
    /// With .ltoir, .cubin, .ptx, .fatbin, .o or .a it is a ready object: see `object`.
    static Source file(std::string path);

    /// The same for a file with any extension.
    static Source file(std::string path, Language language);

    /// `name` stands for the text in messages, and tells programs apart when a miss is explained.
    static Source text(std::string text, Language language, std::string name = {});
    static Source opencl(std::string text, std::string name = {});   ///< Text in OpenCL C
    static Source cuda(std::string text, std::string name = {});     ///< Text in CUDA C++
    static Source portable(std::string text, std::string name = {}); ///< A template for either API

    /// The text that `generate` gives for a device, at each build and on that build's thread. For a CUDA target with no
    /// GPU, the DeviceInfo has the architecture's limits and no id.
    static Source generated(std::function<std::string(const DeviceInfo &)> generate,
                            Language language = Language::portable, std::string name = {});

    /// Compiled CUDA code for BuildOptions::link: LTO-IR, PTX, or a relocatable cubin, fatbin, host object or library.
    static Source object(std::string bytes, std::string name = {});

    /// The same source with in-memory headers that travel with it.
    Source with_headers(std::vector<Header> headers) const;

    /// What it is written in.
    Language language() const;

    /// The path as it was given, or the text's name.
    const std::string &name() const;

    /// The text, with its line ends cleaned. Nothing for a file and for a generated source.
    std::optional<std::string_view> content() const;

    /// The function of a generated source. Empty for any other.
    const std::function<std::string(const DeviceInfo &)> &generator() const;

    /// The in-memory headers that travel with it.
    const std::vector<Header> &headers() const;
};

} // namespace hotkern
