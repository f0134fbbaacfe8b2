#include <hotkern/source.hpp>

#include "dialect/dialect.hpp"
#include "runtime/build/source_state.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

namespace hotkern {

namespace {

/// Only CUDA has compiled code that does not depend on one driver.
constexpr Language object_language = Language::cuda;

Source make_source(detail::SourceState state) {
    return detail::Access::wrap<Source>(std::make_shared<const detail::SourceState>(std::move(state)));
}

} // namespace

Source Source::file(std::string path) {
    for (const Language language : languages())
        if (path.ends_with(dialect::extension_of(language)))
            return file(std::move(path), language);
    for (const char *extension : {".ltoir", ".cubin", ".ptx", ".fatbin", ".o", ".a"})
        if (path.ends_with(extension))
            return make_source({.language = object_language, .name = std::move(path), .is_object = true});
    throw BuildError(fmt::format("cannot tell the language of '{}': it ends in none of .cl (OpenCL C), .cu (CUDA C++) "
                                 "and .hk (portable). Rename it, or give the language",
                                 path));
}

Source Source::file(std::string path, Language language) {
    return make_source(
        {.language = language, .name = std::move(path), .reader = std::make_shared<scanner::TextReader>()});
}

Source Source::text(std::string text, Language language, std::string name) {
    if (name.empty())
        name = std::string("source") + dialect::extension_of(language);
    scanner::TextPointer cleaned = scanner::clean_text(std::move(text), name);
    return make_source({language, std::move(name), std::move(cleaned)});
}

Source Source::opencl(std::string text, std::string name) {
    return Source::text(std::move(text), Language::opencl, std::move(name));
}

Source Source::cuda(std::string text, std::string name) {
    return Source::text(std::move(text), Language::cuda, std::move(name));
}

Source Source::portable(std::string text, std::string name) {
    return Source::text(std::move(text), Language::portable, std::move(name));
}

Source Source::generated(std::function<std::string(const DeviceInfo &)> generate, Language language, std::string name) {
    if (!generate)
        throw ArgumentError("Source::generated: the function is empty");
    detail::SourceState state = detail::Access::state(text("", language, std::move(name)));
    state.text = nullptr;
    state.generate = std::move(generate);
    return make_source(std::move(state));
}

Source Source::object(std::string bytes, std::string name) {
    return make_source({.language = object_language,
                        .name = name.empty() ? "object" : std::move(name),
                        .is_object = true,
                        .object = std::make_shared<const std::string>(std::move(bytes))});
}

Source Source::with_headers(std::vector<Header> headers) const {
    detail::SourceState extended = state();
    extended.headers.insert(extended.headers.end(), std::make_move_iterator(headers.begin()),
                            std::make_move_iterator(headers.end()));
    return make_source(std::move(extended));
}

Language Source::language() const {
    return state().language;
}

const std::string &Source::name() const {
    return state().name;
}

std::optional<std::string_view> Source::content() const {
    return state().text ? std::optional<std::string_view>(state().text->bytes) : std::nullopt;
}

const std::function<std::string(const DeviceInfo &)> &Source::generator() const {
    return state().generate;
}

const std::vector<Header> &Source::headers() const {
    return state().headers;
}

} // namespace hotkern
