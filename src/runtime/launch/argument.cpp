#include <hotkern/argument.hpp>

#include "runtime/device/view.hpp"

#include <cstring>
#include <new>

namespace hotkern {

using detail::Passed;

void Argument::own(const detail::RawArgument &raw) {
    raw_ = raw;
    if (detail::is_view(raw.passed)) {
        owner_ = static_cast<const detail::View *>(raw.data)->shared_from_this();
    } else if (detail::is_value(raw.passed)) {
        is_inline_ = raw.type->size <= sizeof bytes_;
        if (is_inline_) {
            std::memcpy(bytes_, raw.data, raw.type->size);
        } else {
            const auto copy = std::make_shared<const std::string>(static_cast<const char *>(raw.data), raw.type->size);
            raw_.data = copy->data();
            owner_ = copy;
        }
    }
}

Argument Argument::exact(const Type &type, const void *bytes) {
    return detail::own({{bytes}, &type, Passed::exact_value, false});
}

Argument Argument::number(double value) {
    return detail::own({{&value}, &type_of<double>(), Passed::number, false});
}

Argument Argument::number(double real, double imaginary) {
    const double parts[] = {real, imaginary};
    return detail::own({{parts}, &complex_type_of(Scalar::f64), Passed::number, false});
}

} // namespace hotkern
