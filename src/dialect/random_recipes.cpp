// Counter-based random numbers: Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
// as 1, 2, 3" (SC 2011), and the Box-Muller transform.
//
// Devices differ in their log, sin, sqrt and division, and in what they fuse. So the real arithmetic here is all `fma`,
// which every device rounds correctly, or is exact.

#include "dialect/recipes.hpp"

namespace hotkern::dialect {

namespace {

constexpr std::string_view position = "$ulong seed, $ulong index, $ulong stream";

constexpr Recipe random_table[] = {
    {"random_bits", Recipe::never, "uint4", position,
     R"(    uint4 block = $make_uint4(($uint)index, ($uint)(index >> 32), ($uint)stream, ($uint)(stream >> 32));
    $uint low = ($uint)seed, high = ($uint)(seed >> 32);
#pragma unroll
    for (int at = 0; at != 10; ++at, low += 0x9e3779b9u, high += 0xbb67ae85u) {
        const $ulong left = ($ulong)block.x * 0xd2511f53u, right = ($ulong)block.z * 0xcd9e8d57u;
        block = $make_uint4(($uint)(right >> 32) ^ block.y ^ low, ($uint)right,
                            ($uint)(left >> 32) ^ block.w ^ high, ($uint)left);
    }
    return block;
)"},

    // In the recipes by type, `bits` has random bits at its top: 32 for a float, and 64 for a double.
    {"uniform", Recipe::by_type, "$T", "$ulong bits",
     "    return ($T)($U)(bits >> (64 - $digits)) * ($T)(1.0f / (($ulong)1 << $digits));\n"},
    {"times", Recipe::by_type, "$T", "$T left, $T right", "    return $fma(left, right, ($T)0);\n"},

    // -2 log(u), where u is the middle of the bits' interval. With u = m 2^e, log(m) is 2 atanh((m - 1) / (m + 1)).
    // Newton's method finds the quotient.
    {"minus_two_log", Recipe::by_type, "$T", "$ulong bits",
     R"(    const $T unit = sizeof(unit) == 4 ? 0x1p-32f : 0x1p-64f;
    const $U word = ($U)$pack($fma(($T)($U)(bits >> (64 - 8 * sizeof(unit))), unit, unit * 0.5f));
    const $U count = (($U)$pack(1.4142135f) - word) >> ($digits - 1);
    const $T value = $unpack(word + (count << ($digits - 1))), sum = $fma(value, ($T)1, ($T)1);
    $T inverse = $fma(sum, ($T)-0.2426f, ($T)1);
    for (int at = 0; at != (sizeof(unit) == 4 ? 3 : 4); ++at)
        inverse = $fma(inverse, $fma(-sum, inverse, ($T)1), inverse);
    const $T ratio = $fma(value, inverse, -inverse), square = $times(ratio, ratio);
    return $fma(($T)(int)count, $two_log_two, $times(ratio * -4, $atanh_series));
)"},

    // Halving the exponent guesses the reciprocal of the root, and Newton's method refines it.
    {"root", Recipe::by_type, "$T", "$T value",
     R"(    $T inverse = $unpack((($ulong)(sizeof(value) == 4 ? 0x5f37u : 0x5fe7u) << (8 * sizeof(value) - 16)) - ($pack(value) >> 1));
    for (int at = 0; at != (sizeof(value) == 4 ? 3 : 4); ++at)
        inverse = $fma(inverse * 0.5f, $fma(-$times(value, inverse), inverse, ($T)1), inverse);
    return $times(value, inverse);
)"},

    // The angle is 2 pi times the fraction `turn`: a number of quarter turns, and at most an eighth on either side.
    {"normals", Recipe::by_type, "$T2", "$ulong bits, $ulong turn",
     R"(    const int count = (int)((turn + (($ulong)1 << 61)) >> 62);
    const $T angle = $times(($T)($S)(turn << 2 >> (64 - 8 * sizeof(angle))), $angle_unit), square = $times(angle, angle);
    const $T sine = $times(angle, $sine_series), cosine = $cosine_series, radius = $root($minus_two_log(bits));
    const $T left = count & 1 ? -sine : cosine, right = count & 1 ? cosine : sine;
    return $make_T2($times(count & 2 ? -left : left, radius), $times(count & 2 ? -right : right, radius));
)"},

    {"random_uniform_float", Recipe::never, "float4", position,
     R"(    const uint4 block = $random_bits(seed, index, stream);
    return $make_float4($uniform(($ulong)block.x << 32), $uniform(($ulong)block.y << 32),
                        $uniform(($ulong)block.z << 32), $uniform(($ulong)block.w << 32));
)"},
    {"random_uniform_double", Recipe::never, "$T2", position,
     R"(    const uint4 block = $random_bits(seed, index, stream);
    return $make_T2($uniform(($ulong)block.y << 32 | block.x), $uniform(($ulong)block.w << 32 | block.z));
)"},
    {"random_normal_float", Recipe::never, "float4", position,
     R"(    const uint4 block = $random_bits(seed, index, stream);
    const float2 low = $normals(($ulong)block.x << 32, ($ulong)block.y << 32);
    const float2 high = $normals(($ulong)block.z << 32, ($ulong)block.w << 32);
    return $make_float4(low.x, low.y, high.x, high.y);
)"},
    {"random_normal_double", Recipe::never, "$T2", position,
     R"(    const uint4 block = $random_bits(seed, index, stream);
    return $normals(($ulong)block.y << 32 | block.x, ($ulong)block.w << 32 | block.z);
)"},
};

} // namespace

std::span<const Recipe> random_recipes() {
    return random_table;
}

} // namespace hotkern::dialect
