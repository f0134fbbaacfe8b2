#pragma once

#include "template/budget.hpp"
#include "template/line_map.hpp"

#include <hotkern/device_info.hpp>
#include <hotkern/template_value.hpp>

#include <memory>
#include <span>
#include <string>

// The template engine's face. Safe on any thread.

namespace hotkern::templates {

struct Environment {
    const DeviceInfo &device;
    std::span<const NamedValue> values{}; ///< The last of a name counts
    std::span<const TemplateValue> arguments{};
    /// Structs that are declared before the text under their own names.
    std::span<const Type *const> declared_structs{};
    /// Gives the text of a snippet's or module's file.
    std::shared_ptr<const std::string> (*read_file)(const std::string &path) = nullptr;
    Limits limits{};
};

/// False if the text would render as itself.
bool has_template_syntax(std::string_view text);

/// The modules that the template uses follow its leading includes. Throws BuildError, with the template's place.
LineMap render(Document document, const Environment &environment);

} // namespace hotkern::templates
