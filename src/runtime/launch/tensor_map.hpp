#pragma once

#include "runtime/device/view.hpp"

#include <hotkern/tensor_map.hpp>

namespace hotkern::runtime {

/// What a TensorMap refers to. Being a view, it is kept alive and ordered by the code that does so for arrays.
struct MappedView : detail::View {
    TensorMapBytes map{};
    Shape box;
    TensorMapOptions options;
};

inline const MappedView &as_mapped(const detail::View &view) {
    return static_cast<const MappedView &>(view);
}

} // namespace hotkern::runtime
