#pragma once

#include "runtime/tune/stopwatch.hpp"
#include "support/hash.hpp"

#include <hotkern/buffer.hpp>

#include <optional>
#include <string>
#include <vector>

// Holds a candidate's memory against the reference's, on the host.

namespace hotkern::runtime {

struct Tolerance {
    std::optional<double> relative; ///< Empty for the default of each type
    std::optional<double> absolute;
};

/// Some device memory, with the bytes that it should hold.
class Expectation {
public:
    /// Where one array lies. Other bytes must be exactly equal.
    struct Part {
        std::size_t begin = 0, end = 0;
        Type type;
        std::string name;
        double typical = 0; ///< The median size of the results that the reference wrote
        /// Of what the reference left here, unless that is what it found or only zeros
        std::optional<support::Digest> result = std::nullopt;
    };

    /// The first `before` and the last `after` bytes are guards, which nothing may write.
    Expectation(Buffer memory, std::vector<Part> parts, std::size_t before, std::size_t after)
        : memory_(std::move(memory)), parts_(std::move(parts)), before_(before), after_(after) {}

    /// Call before the reference runs.
    void note_start(const Queue &queue);

    /// Call after it. False if it has changed nothing.
    bool note_reference(const Queue &queue);

    const std::vector<Part> &parts() const { return parts_; }

    /// What is wrong with the memory now; empty if nothing is. It is read in pieces through `staging`.
    std::string difference(const Queue &queue, const Tolerance &tolerance, std::span<char> staging,
                           const Tick &tick) const;

private:
    std::size_t compare_at(std::size_t offset, const char *actual, std::size_t known_end, const Tolerance &tolerance,
                           std::string &problem) const;

    Buffer memory_;
    std::vector<Part> parts_;
    std::size_t before_, after_;
    std::string expected_;
};

} // namespace hotkern::runtime
