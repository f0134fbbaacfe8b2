#pragma once

#include "interpreter.hpp"

namespace hotkern::python {

/// The same queue or event, which now keeps `owner` alive.
template <class Public>
Public with_owner(const Public &handle, nb::handle owner) {
    const auto both = std::make_shared<std::pair<Kept, Public>>(keep(owner), handle);
    auto &state = detail::Access::state(handle);
    return detail::Access::wrap<Public>(std::shared_ptr<std::remove_reference_t<decltype(state)>>(both, &state));
}

} // namespace hotkern::python
