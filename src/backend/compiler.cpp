#include "backend/compiler.hpp"

#include <utility>

namespace hotkern::backend {

void CompilerTraits::add_variables(std::shared_ptr<VariableWatch> from, VariableState state) {
    watch = std::move(from);
    variables = std::move(state);
    identity.insert(identity.end(), variables.fields.begin(), variables.fields.end());
    bypass_reason = variables.bypass_reason;
}

} // namespace hotkern::backend
