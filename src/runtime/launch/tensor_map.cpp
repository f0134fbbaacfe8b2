#include "runtime/launch/tensor_map.hpp"

#include <fmt/core.h>

namespace hotkern {

TensorMap::TensorMap(const AnyArray &array, const Shape &box, const TensorMapOptions &options) {
    support::require_usable_drivers();
    const detail::View &view = detail::Access::state(array);
    const detail::Storage &storage = *view.storage;
    auto mapped = std::make_shared<runtime::MappedView>();
    static_cast<detail::View &>(*mapped) = view;
    mapped->box = box;
    mapped->options = options;
    const backend::Native address = view.size != 0 ? storage.memory->native + view.byte_offset : 0;
    try {
        mapped->map = storage.device->encode_tensor_map({address, *view.type, view.shape, view.strides, box, options});
    } catch (const ArgumentError &error) {
        throw ArgumentError(fmt::format("tensor map of an array of {} with shape {} and box {}: {}",
                                        to_string(*view.type), to_string(view.shape), to_string(box), error.what()));
    }
    state_ = std::move(mapped);
}

AnyArray TensorMap::array() const {
    return detail::Access::wrap<AnyArray>(detail::Access::shared(*this));
}

const Shape &TensorMap::box() const {
    return runtime::as_mapped(state()).box;
}

const TensorMapBytes &TensorMap::bytes() const {
    return runtime::as_mapped(state()).map;
}

bool detail::is_writable_tensor_map(const RawArgument &argument) {
    return argument.passed == Passed::tensor_map && !static_cast<const View *>(argument.data)->read_only;
}

} // namespace hotkern
