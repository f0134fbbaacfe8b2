#include "runtime/tune/local_sizes.hpp"

#include "support/forever.hpp"
#include "tune/points.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

struct LocalSizes {
    static std::vector<TemplateValue> values() {
        std::vector<TemplateValue> all(1);
        for (int x = 32; x <= 1024; x *= 2)
            all.emplace_back(x);
        for (int x = 8; x <= 1024; x *= 2)
            for (int y = 1; y <= 32; y *= 2)
                if (x * y >= 64 && x * y <= 1024)
                    all.push_back(TemplateValue::tuple({x, y}));
        for (int x = 8; x <= 256; x *= 2)
            for (int y = 1; y <= 8; y *= 2)
                for (int z = 1; z <= 8; z *= 2)
                    if (x * y * z >= 128 && x * y * z <= 512)
                        all.push_back(TemplateValue::tuple({x, y, z}));
        return all;
    }

    Space space{{{std::string(local_size_parameter), values()}}};
};

} // namespace

const Space &space_of_local_sizes() {
    return support::forever<LocalSizes>().space;
}

std::vector<std::size_t> local_extents_in(const TemplateValue &value) {
    using Kind = TemplateValue::Kind;
    std::vector<std::size_t> extents;
    if (value.kind() == Kind::none)
        return extents;
    for (const TemplateValue &extent : value.kind() == Kind::list ? value.as_list() : std::vector{value}) {
        if (extent.kind() != Kind::integer || extent.as_real() < 1)
            throw ArgumentError(fmt::format("the space's {} has the value {}. Give a positive integer, or one for each "
                                            "dimension",
                                            local_size_parameter, tuning::value_text(value)));
        extents.push_back(extent.as_unsigned());
    }
    return extents;
}

Range range_of_extents(const std::vector<std::size_t> &extents) {
    Range range;
    if (extents.size() > std::size(range.sizes))
        throw ArgumentError(fmt::format("a local size has at most three dimensions, and not {}", extents.size()));
    range.rank = static_cast<unsigned>(extents.size());
    std::ranges::copy(extents, range.sizes);
    return range;
}

} // namespace hotkern::runtime
