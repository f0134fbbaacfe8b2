#pragma once

#include <span>
#include <string_view>

// Device functions that are written once, in what OpenCL C and CUDA C++ have in common. Traced kernels and portable
// sources both call them, and get only those that they use.

namespace hotkern::dialect {

/// In the texts, `$name` stands for another recipe with the same type and operation, or for one of the words that
/// `Helpers::word` knows, such as `$T` for the type.
struct Recipe {
    enum Varies : unsigned char { never, by_type, by_type_and_operation };

    std::string_view name;
    Varies varies;
    std::string_view result;
    std::string_view parameters;
    /// Empty if only a `warp_body` calls it.
    std::string_view body;
    /// What replaces `body` where the compiler takes PTX. Empty if `body` serves there too.
    std::string_view warp_body{};
};

std::span<const Recipe> memory_recipes();
std::span<const Recipe> group_recipes();
std::span<const Recipe> random_recipes();

} // namespace hotkern::dialect
