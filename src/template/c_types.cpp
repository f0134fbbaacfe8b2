#include "template/c_types.hpp"

#include "dialect/types.hpp"
#include "support/text.hpp"
#include "template/renderer.hpp"

#include <algorithm>

namespace hotkern::templates {

namespace {

/// In the order of `Scalar`.
constexpr std::string_view scalar_words[] = {"void", "bool", "i8",  "u8",  "i16",  "u16", "i32",
                                             "u32",  "i64",  "u64", "f16", "bf16", "f32", "f64"};

bool holds_struct(const Type &outer, const Type &wanted) {
    return &outer == &wanted || std::any_of(outer.members, outer.members + outer.member_count,
                                            [&](const Member &member) { return holds_struct(*member.type, wanted); });
}

std::string add_plain_module(Renderer &renderer, std::string text, std::string name) {
    return renderer.text_of(Module(std::move(text), {.name = std::move(name)}, {})).as_text();
}

} // namespace

const Type *type_named(std::string_view word) {
    if (word == "c64" || word == "c128")
        return &complex_type_of(word == "c64" ? Scalar::f32 : Scalar::f64);
    for (std::size_t i = 1; i < std::size(scalar_words); ++i)
        if (const Type &type = type_of(static_cast<Scalar>(i)); word == scalar_words[i] || word == to_string(type))
            return &type;
    return nullptr;
}

std::string type_word(const Type &type) {
    if (type.name != nullptr)
        return type.name;
    if (type.kind == TypeKind::complex)
        return fmt::format("c{}", 8 * type.size);
    if (type.kind == TypeKind::structure && type.scalar == Scalar::none)
        return fmt::format("bytes{}", type.size);
    const std::string_view scalar = scalar_words[static_cast<std::size_t>(type.scalar)];
    return type.lanes > 1 ? fmt::format("{}x{}", scalar, type.lanes) : std::string(scalar);
}

bool same_type(const Type &a, const Type &b) {
    return a.kind == b.kind && a.scalar == b.scalar && a.lanes == b.lanes && a.size == b.size && a.name == b.name;
}

std::string c_name(const Type &type, Renderer &renderer) {
    const Environment &environment = renderer.environment();
    const dialect::Dialect &language = dialect::of(environment.device.api);
    if (type.name != nullptr && std::none_of(environment.declared_structs.begin(), environment.declared_structs.end(),
                                             [&](const Type *declared) { return holds_struct(*declared, type); })) {
        const auto name_of = [&](const Type &member) { return renderer.text_of(member).as_text(); };
        return add_plain_module(renderer, dialect::declare_struct(type, "${prefix}", language, name_of), type.name);
    }
    if (type.scalar == Scalar::f64 && !environment.device.has_double)
        fail("the type {} needs double precision, which the device lacks; test device_params.has_double",
             type_word(type));
    std::string name = dialect::type_name(type, language);
    if (const std::string includes = language.includes_for(name); !includes.empty() && type.name == nullptr)
        add_plain_module(renderer, std::string(support::trim(includes)), "header");
    return name;
}

} // namespace hotkern::templates
