#pragma once

#include <hotkern/type.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hotkern::cli {

struct ElementType {
    const char *name;     ///< As on the command line
    const char *npy_name; ///< As in a .npy file, without the byte order
    Scalar scalar;
    std::size_t size;
    std::size_t lanes = 1; ///< 2 for a complex number
};

std::span<const ElementType> element_types();

/// Elements in row-major order and in the host's byte order.
struct HostArray {
    const ElementType *type = nullptr;
    std::vector<std::size_t> shape{};
    std::string bytes{};

    std::size_t size() const { return bytes.size() / type->size; }
};

/// Empty if it overflows.
std::optional<std::size_t> size_in_bytes(const ElementType &type, const std::vector<std::size_t> &shape);

} // namespace hotkern::cli
