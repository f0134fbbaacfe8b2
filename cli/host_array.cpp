#include "host_array.hpp"

#include <algorithm>

namespace hotkern::cli {

std::span<const ElementType> element_types() {
    static constexpr ElementType types[] = {
        {"i8", "i1", Scalar::i8, 1},         {"i16", "i2", Scalar::i16, 2},      {"i32", "i4", Scalar::i32, 4},
        {"i64", "i8", Scalar::i64, 8},       {"u8", "u1", Scalar::u8, 1},        {"u16", "u2", Scalar::u16, 2},
        {"u32", "u4", Scalar::u32, 4},       {"u64", "u8", Scalar::u64, 8},      {"f16", "f2", Scalar::f16, 2},
        {"f32", "f4", Scalar::f32, 4},       {"f64", "f8", Scalar::f64, 8},      {"c64", "c8", Scalar::f32, 8, 2},
        {"c128", "c16", Scalar::f64, 16, 2}, {"bool", "b1", Scalar::boolean, 1},
    };
    return types;
}

std::optional<std::size_t> size_in_bytes(const ElementType &type, const std::vector<std::size_t> &shape) {
    if (std::find(shape.begin(), shape.end(), 0) != shape.end())
        return 0;
    std::size_t bytes = type.size;
    for (const std::size_t extent : shape)
        if (__builtin_mul_overflow(bytes, extent, &bytes))
            return std::nullopt;
    return bytes;
}

} // namespace hotkern::cli
