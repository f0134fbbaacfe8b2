// A program's `__device__` and `__constant__` variables, as arrays.

#include <hotkern/program.hpp>

#include "dialect/dialect.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/device/view.hpp"
#include "runtime/launch/layout_check.hpp"
#include "runtime/launch/minifloat.hpp"
#include "runtime/launch/program_state.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/launch/type_match.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace hotkern {

namespace {

using backend::VariableEntry;

/// A variable's bytes, and its entry if the artifact has one.
struct FoundVariable {
    const detail::ArtifactState &built;
    const VariableEntry *entry;
    Buffer bytes;
};

/// Null if the artifact has no type for it.
const VariableEntry *variable_entry(const detail::ArtifactState &built, std::string_view name) {
    const std::string compact = support::replace_all(name.substr(name.starts_with("::") ? 2 : 0), " ", "");
    const VariableEntry *found = nullptr;
    const VariableEntry *by_symbol = nullptr; // as that of `extern "C"` in a namespace
    for (const VariableEntry &entry : built.artifact.variables) {
        by_symbol = entry.symbol == name ? &entry : by_symbol;
        if (support::replace_all(entry.element.name, " ", "") != compact)
            continue;
        if (found != nullptr)
            throw ArgumentError(fmt::format("{} has several variables named '{}'. Rename one, or put it in a namespace",
                                            built.plan->request.name, name));
        found = &entry;
    }
    return found != nullptr ? found : by_symbol;
}

[[noreturn]] void refuse_missing_variable(const detail::ArtifactState &built, std::string_view name) {
    const dialect::Dialect &language = dialect::of(built.plan->target.api);
    if (!language.constants_are_variables())
        throw ArgumentError(fmt::format("cannot reach the variable '{}' of {}: {} gives the host no access to a "
                                        "program's variables. Pass an array, or declare a constant array in the build "
                                        "options and fill it with set_constant",
                                        name, built.plan->request.name, language.title()));
    std::vector<std::string> names;
    names.reserve(built.artifact.variables.size());
    for (const VariableEntry &entry : built.artifact.variables)
        names.push_back(entry.element.name);
    throw ArgumentError(fmt::format("{} has no variable '{}'. It has {}. The compiler drops a static or const one that "
                                    "no kernel reads from memory",
                                    built.plan->request.name, name,
                                    names.empty() ? "none" : support::join(names, ", ")));
}

FoundVariable find_variable(detail::ProgramState &program, std::string_view name, std::size_t place) {
    support::require_usable_drivers();
    backend::Device &device = detail::Access::state(program.context).at(place);
    const runtime::Loaded &loaded = program.on_device[place];
    const VariableEntry *const entry = variable_entry(*loaded.artifact, name);
    const std::string symbol(entry != nullptr ? entry->symbol : name);

    // All views of a variable share one Storage, which knows the commands that use it.
    const std::lock_guard lock(program.mutex);
    auto known = program.variables.find({place, symbol});
    if (known == program.variables.end()) {
        std::size_t size = 0;
        std::shared_ptr<backend::Memory> memory = loaded.module->variable(symbol, size);
        if (!memory)
            refuse_missing_variable(*loaded.artifact, name);
        const auto view = runtime::view_of_memory(program.context, device, std::move(memory), size);
        known = program.variables.emplace(std::pair(place, symbol), detail::Access::wrap<Buffer>(view)).first;
    }
    return {*loaded.artifact, entry, known->second};
}

/// The host's type for elements that the compiler describes. A struct is just its bytes.
const Type &host_type_for(const Parameter &element) {
    const Type &type = element.type;
    if (const std::optional<Float8Format> format = runtime::float8_format_of(element))
        return type_of(*format);
    if (const Scalar format = runtime::short_float_format_of(element); format != Scalar::none)
        return type_of(format);
    if (type.kind == TypeKind::complex)
        return complex_type_of(type.scalar);
    const bool is_built_in = type.kind != TypeKind::structure && type_of(type.scalar, type.lanes).size == type.size;
    return is_built_in ? type_of(type.scalar, type.lanes) : opaque_type(type.size);
}

/// The compiler has put a const variable's value into the code, so a write would change only some of its uses.
AnyArray array_over(const FoundVariable &variable, const Type &type) {
    const AnyArray array = AnyArray(variable.bytes, type).reshape(Shape(variable.entry->extents));
    return variable.entry->element.is_const ? array.read_only() : array;
}

} // namespace

AnyArray Program::variable(std::string_view name, std::size_t device) const {
    const FoundVariable found = find_variable(state(), name, device);
    if (found.entry == nullptr)
        throw ArgumentError(fmt::format("the binary of {} does not tell the type of the variable '{}', which has {} "
                                        "bytes. Give its element type",
                                        found.built.plan->request.name, name, found.bytes.size_bytes()));
    return array_over(found, host_type_for(found.entry->element));
}

AnyArray Program::variable(std::string_view name, const Type &type, std::size_t device) const {
    const FoundVariable found = find_variable(state(), name, device);
    const auto refusal = [&](std::string_view problem) {
        return ArgumentError(fmt::format("the variable '{}' of {} {}", name, found.built.plan->request.name, problem));
    };
    if (type.size == 0)
        throw refusal("needs an element type, not void");
    if (found.entry == nullptr) {
        if (found.bytes.size_bytes() % type.size != 0)
            throw refusal(fmt::format("has {} bytes, which are no whole number of {}", found.bytes.size_bytes(),
                                      to_string(type)));
        const support::LogScope scope = runtime::log_scope(found.built.plan->configuration);
        support::warn_once(fmt::format("variable {}", name),
                           refusal("is checked by size alone, since the binary does not tell its type").what());
        return {found.bytes, type};
    }

    const Parameter &element = found.entry->element;
    if (const std::string difference = runtime::layout_difference({found.built, element.name, 0, element}, type);
        !difference.empty())
        throw refusal(fmt::format("is of {}, but {}", element.type_name, difference));
    if (type.size != element.type.size || !runtime::type_fits(type, element, runtime::Held::in_array))
        throw refusal(fmt::format("is of {}, not of {}{}", element.type_name, to_string(type),
                                  runtime::size_remark(type, element.type)));
    return array_over(found, type);
}

} // namespace hotkern
