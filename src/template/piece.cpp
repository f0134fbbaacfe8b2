#include "template/piece.hpp"

#include "support/path.hpp"
#include "template/renderer.hpp"

namespace hotkern::templates {

namespace {

std::shared_ptr<Piece> new_piece(bool is_module, TemplateOptions options) {
    refuse_reserved_names(options.values);
    auto piece = std::make_shared<Piece>();
    piece->is_module = is_module;
    piece->options = std::move(options);
    if (piece->options.name.empty())
        piece->options.name = is_module ? "module" : "snippet";
    return piece;
}

std::shared_ptr<const TemplateObject> piece_of_text(bool is_module, std::string text, TemplateOptions options,
                                                    HostPlace place) {
    const auto piece = new_piece(is_module, std::move(options));
    if (text.size() > Limits{}.text_bytes)
        throw BuildError(fmt::format("{} is larger than {} MiB, which is the limit", piece->description(),
                                     Limits{}.text_bytes >> 20));
    const Document document{piece->options.name, std::make_shared<const std::string>(std::move(text)),
                            std::move(place)};
    try {
        piece->syntax = std::make_shared<const Syntax>(parse(document));
    } catch (const PlacedError &error) {
        throw PlacedError(error.what() + host_note(document));
    }
    return piece;
}

std::shared_ptr<const TemplateObject> piece_of_file(bool is_module, std::string path, TemplateOptions options) {
    if (const std::string_view name = support::file_name(path); options.name.empty())
        options.name = name.substr(0, name.find('.'));
    const auto piece = new_piece(is_module, std::move(options));
    piece->path = std::move(path);
    return piece;
}

} // namespace

std::string Piece::description() const {
    return fmt::format("the {} '{}'", is_module ? "module" : "snippet", options.name);
}

std::optional<Value> Piece::call(const TemplateCall &call) const {
    Renderer &renderer = Inside::renderer(call);
    return is_module ? Value(renderer.add_module(*this, call)) : renderer.expand_snippet(*this, call);
}

} // namespace hotkern::templates

namespace hotkern {

Snippet::Snippet(std::string text, TemplateOptions options, HostPlace place)
    : Snippet(templates::piece_of_text(false, std::move(text), std::move(options), std::move(place))) {}

Snippet Snippet::file(std::string path, TemplateOptions options) {
    return Snippet(templates::piece_of_file(false, std::move(path), std::move(options)));
}

Module::Module(std::string text, TemplateOptions options, HostPlace place)
    : Module(templates::piece_of_text(true, std::move(text), std::move(options), std::move(place))) {}

Module Module::file(std::string path, TemplateOptions options) {
    return Module(templates::piece_of_file(true, std::move(path), std::move(options)));
}

const DeviceInfo &TemplateCall::device() const {
    return renderer_.environment().device;
}

std::string TemplateCall::text(const TemplateValue &value) const {
    return renderer_.text_of(value).as_text();
}

TemplateValue TemplateCall::call(const TemplateValue &callee, std::span<const TemplateValue> arguments,
                                 std::span<const NamedValue> keywords) const {
    return renderer_.call(callee, arguments, keywords);
}

void TemplateCall::require_arguments(std::size_t count) const {
    if (!keywords_.empty())
        templates::fail("this function takes no argument by name, such as '{}'", keywords_[0].name);
    if (arguments_.size() != count)
        templates::fail("this function takes {} argument{}, not {}", count, count == 1 ? "" : "s", arguments_.size());
}

} // namespace hotkern
