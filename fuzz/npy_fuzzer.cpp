// The .npy reader refuses an input with an Error, or gives an array that survives being written and read again.

#include "npy.hpp"

#include <hotkern/error.hpp>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

namespace {

using hotkern::cli::HostArray;

std::optional<HostArray> read_from_memory(std::string bytes) {
    std::FILE *file = ::fmemopen(bytes.data(), bytes.size(), "rb");
    if (file == nullptr)
        return std::nullopt;
    std::optional<HostArray> array;
    try {
        array = hotkern::cli::read_npy(file, "input", UINT64_MAX);
    } catch (const hotkern::Error &) {
        array.reset();
    }
    std::fclose(file);
    return array;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    const std::optional<HostArray> array = read_from_memory({data, data + size});
    if (!array)
        return 0;
    const std::optional<HostArray> again = read_from_memory(npy_header(*array) + array->bytes);
    if (size_in_bytes(*array->type, array->shape) != array->bytes.size() || !again || again->type != array->type ||
        again->shape != array->shape || again->bytes != array->bytes)
        std::abort();
    return 0;
}
