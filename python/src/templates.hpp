#pragma once

#include "casters.hpp"

#include <hotkern/template_value.hpp>

namespace hotkern::python {

/// Numbers, texts, dtypes, lists and dicts are copied. Any other object is used through Python when a template asks.
TemplateValue template_value_from(nb::handle object);

/// From a mapping.
std::vector<NamedValue> named_values_from(nb::handle values);

} // namespace hotkern::python
