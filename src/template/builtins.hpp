#pragma once

#include "template/budget.hpp"
#include "template/values.hpp"

#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>

// What every template has without being given it.

namespace hotkern::templates {

/// A function such as `range`, or a group such as `math`.
std::optional<Value> builtin(std::string_view name);

Value device_params(const DeviceInfo &device);

Value attribute_of(const Value &owner, std::string_view name, Budget &budget);

/// Whether `owner.name(...)` is for `call_method`.
bool has_methods(const Value &owner, std::string_view name);
Value call_method(const Value &owner, std::string_view name, const TemplateCall &call);

/// A member of `functions`.
std::optional<Value> builtin_module_maker(std::string_view name);

/// A call's arguments in the order of `parameters`, of which the first `required` must be given. Others are null.
std::array<const Value *, 3> bound_arguments(const TemplateCall &call,
                                             std::initializer_list<std::string_view> parameters, std::size_t required);

} // namespace hotkern::templates
