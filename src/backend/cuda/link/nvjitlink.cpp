#include "backend/cuda/link/nvjitlink.hpp"

#include "support/deep_stack.hpp"
#include "support/library.hpp"
#include "support/signal_guard.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <memory>

namespace hotkern::backend::cuda {

NvJitLink::NvJitLink(const std::string &library, int major) {
    try {
        const support::Library loaded(library);
        // Every minor version has the names of the first, and the earliest have no others.
#define HOTKERN_NVJITLINK_RESOLVE(ours, name, ...)                                                                     \
    api_.ours = reinterpret_cast<decltype(api_.ours)>(loaded.symbol(fmt::format("__" #name "_{}_0", major).c_str()));  \
    if (api_.ours == nullptr)                                                                                          \
        throw Error("it lacks " #name);
        HOTKERN_NVJITLINK_FUNCTIONS(HOTKERN_NVJITLINK_RESOLVE)
#undef HOTKERN_NVJITLINK_RESOLVE
    } catch (const Error &error) {
        throw DeviceError(fmt::format("cannot load {}: {}", library, error.what()));
    }
}

NvJitLink::Result NvJitLink::run(const std::vector<Input> &inputs, std::vector<std::string> options) const {
    const bool wants_ptx = std::count(options.begin(), options.end(), "-ptx") != 0;
    options.emplace_back("-no-cache"); // its own cache starts the driver
    std::vector<const char *> words(options.size());
    std::transform(options.begin(), options.end(), words.begin(), [](const std::string &word) { return word.c_str(); });

    // It reads PTX up to a NUL, whatever the size, and binaries as aligned records.
    std::vector<std::string> copies;
    copies.reserve(inputs.size());
    for (const Input &input : inputs)
        copies.emplace_back(input.bytes.substr(input.bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));

    nvJitLink *handle = nullptr;
    int status = link_success;
    support::run_on_deep_stack([&] {
        const support::SignalGuard guard({"nvJitLink"});
        status = api_.create(&handle, static_cast<std::uint32_t>(words.size()), words.data());
        if (status == link_unknown_option) { // the earliest have no cache
            if (handle != nullptr)
                api_.destroy(&handle);
            status = api_.create(&handle, static_cast<std::uint32_t>(words.size() - 1), words.data());
        }
        for (std::size_t at = 0; at < inputs.size() && status == link_success; ++at)
            status = api_.add(handle, inputs[at].kind, copies[at].c_str(), copies[at].size(), inputs[at].name.c_str());
        if (status == link_success)
            status = api_.complete(handle);
    });
    if (handle == nullptr)
        return {"", fmt::format("error: nvJitLink refuses the options {}\n", support::join(options, " "))};
    const std::unique_ptr<nvJitLink *, decltype(api_.destroy)> destroyer(&handle, api_.destroy);

    const auto fetch = [&](auto get_size, auto get) {
        std::size_t size = 0;
        std::string bytes(get_size(handle, &size) == link_success ? size : 0, '\0');
        return bytes.empty() || get(handle, bytes.data()) == link_success ? bytes : std::string();
    };
    const auto up_to_nul = [](const std::string &text) { return text.substr(0, text.find('\0')); };
    const std::string errors = up_to_nul(fetch(api_.errors_size, api_.errors));
    Result result{"", errors + up_to_nul(fetch(api_.notes_size, api_.notes))};
    // It reports success after some errors, such as a symbol that is defined twice.
    if (status == link_success && !support::contains(errors, "error"))
        result.binary =
            wants_ptx ? up_to_nul(fetch(api_.ptx_size, api_.ptx)) + '\0' : fetch(api_.cubin_size, api_.cubin);
    else if (errors.empty())
        result.log += fmt::format("error: nvJitLink failed with code {}\n", status);
    return result;
}

} // namespace hotkern::backend::cuda
