#include "backend/compiler.hpp"

#include <fmt/core.h>

#include <utility>

namespace hotkern::backend {

std::string line_directive(std::string_view name) {
    std::string quoted;
    for (const char c : name) {
        if (c == '"' || c == '\\' || c == '?')
            quoted += '\\';
        quoted += c == '\n' || c == '\r' ? ' ' : c;
    }
    return fmt::format("#line 1 \"{}\"\n", quoted);
}

Compiler &Compiler::sibling(const std::string &name, bool /*is_for_device*/) {
    throw BuildError(fmt::format("cannot use the compiler \"{}\": this device has none but its driver's. Leave the "
                                 "compiler empty",
                                 name));
}

void CompilerTraits::add_variables(std::shared_ptr<VariableWatch> from, VariableState state) {
    watch = std::move(from);
    variables = std::move(state);
    identity.insert(identity.end(), variables.fields.begin(), variables.fields.end());
    bypass_reason = variables.bypass_reason;
}

} // namespace hotkern::backend
