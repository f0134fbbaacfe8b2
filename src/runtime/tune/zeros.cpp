#include "runtime/tune/zeros.hpp"

#include "runtime/tune/stopwatch.hpp"

#include <hotkern/error.hpp>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <utility>

namespace hotkern::runtime {

namespace {

constexpr std::size_t bytes_read_at_once = 1 << 20;

/// A prime, so that no tile or row is likely to repeat another.
constexpr std::size_t numbers_in_period = 65521;

/// The bits of 1/16 and of 1. All bits between them are numbers between them.
std::pair<std::uint64_t, std::uint64_t> bits_of_range(Scalar scalar) {
    switch (scalar) {
    case Scalar::f16:
        return {0x2C00, 0x3C00};
    case Scalar::bf16:
        return {0x3D80, 0x3F80};
    case Scalar::f32:
        return {0x3D800000, 0x3F800000};
    default:
        return {0x3FB0000000000000, 0x3FF0000000000000};
    }
}

} // namespace

bool is_of_floats(const Type &type) {
    return type.scalar >= Scalar::f16;
}

bool holds_only_zeros(std::string_view bytes, const Type &type) {
    for (std::size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != std::string_view::npos; ++at)
        if (bytes[at] != '\x80' || !is_of_floats(type) || (at + 1) % type_of(type.scalar).size != 0)
            return false;
    return true;
}

bool holds_only_zeros(const Queue &queue, const Buffer &memory, const Type &type) try {
    std::string piece;
    for (std::size_t at = 0; at != memory.size_bytes(); at += piece.size()) {
        piece.resize(std::min(bytes_read_at_once, memory.size_bytes() - at));
        memory.sub_buffer(at, piece.size()).read(queue, piece.data(), piece.size());
        if (!holds_only_zeros(piece, type))
            return false;
    }
    return true;
} catch (const DeviceError &) {
    return false; // the owner of a native handle may have forbidden the host to read it
}

RandomFill::RandomFill(const Queue &queue, Buffer memory, Scalar scalar, std::uint64_t seed)
    : memory_(std::move(memory)) {
    const std::size_t size = type_of(scalar).size;
    const auto [low, high] = bits_of_range(scalar);
    std::mt19937_64 random(seed);
    std::string numbers(std::min(numbers_in_period * size, memory_.size_bytes()), '\0');
    for (std::size_t at = 0; at + size <= numbers.size(); at += size) {
        const std::uint64_t bits = low + random() % (high - low);
        std::memcpy(&numbers[at], &bits, size);
    }
    period_ = try_allocate(queue, numbers.size());
    if (period_)
        period_.write(queue, numbers.data(), numbers.size());
}

void RandomFill::apply(const Queue &queue) const {
    if (!period_)
        return;
    memory_.sub_buffer(0, period_.size_bytes()).copy_from(queue, period_);
    for (std::size_t done = period_.size_bytes(); done < memory_.size_bytes(); done *= 2) {
        const std::size_t size = std::min(done, memory_.size_bytes() - done);
        memory_.sub_buffer(done, size).copy_from(queue, memory_.sub_buffer(0, size));
    }
}

} // namespace hotkern::runtime
