#pragma once

#include "template/syntax.hpp"

#include <hotkern/module.hpp>

#include <memory>
#include <optional>
#include <string>

namespace hotkern::templates {

/// A snippet or a module.
struct Piece final : TemplateObject, std::enable_shared_from_this<Piece> {
    bool is_module = false;
    TemplateOptions options;
    std::shared_ptr<const Syntax> syntax; ///< Null for a file
    std::string path;
    std::string
        builtin_types; ///< Of a built-in module: a code for its types, which with its name tells it from all others

    std::string description() const override;
    std::optional<Value> call(const TemplateCall &call) const override;
    std::optional<Value> text(const TemplateCall &call) const override { return this->call(call); }
};

} // namespace hotkern::templates
