#include "runtime/build/render.hpp"

#include "backend/target_info.hpp"
#include "dialect/types.hpp"
#include "runtime/build/constant_source.hpp"
#include "template/render.hpp"

#include <optional>

namespace hotkern::runtime {

namespace {

std::shared_ptr<const std::string> bytes_of(const scanner::TextPointer &text) {
    return {text, &text->bytes};
}

void render_template(Rendered &rendered, const std::string &name, const BuildOptions &options,
                     const std::vector<const Type *> &structs, const DeviceInfo &device) {
    const auto read_file = [](const std::string &path) { return bytes_of(scanner::read_text(path)); };
    auto map = std::make_shared<const templates::LineMap>(templates::render(
        {name, bytes_of(rendered.text)}, {device, options.values, options.arguments, structs, read_file}));
    rendered.template_text = rendered.text;
    rendered.text = scanner::clean_text(map->text, name);
    rendered.trace_log_back = [map = std::move(map), name](std::string_view log) { return map->locate(log, name); };
}

} // namespace

Rendered render(const detail::SourceState &source, const BuildOptions &options, const Target &target) {
    if (source.is_object)
        throw BuildError(source.name + " is compiled already, so it can only be linked: give it in `link` or with "
                                       "--link, beside a source");
    const bool is_portable = dialect::is_portable(source.language);
    std::optional<DeviceInfo> of_target;
    const DeviceInfo &device =
        target.device != nullptr ? *target.device : of_target.emplace(backend::info_of_target(options.target));

    Rendered rendered{source.is_file()  ? source.reader->read(source.name)
                      : source.generate ? scanner::clean_text(source.generate(device), source.name)
                                        : source.text};
    const dialect::Dialect &language = dialect::of(target.api);
    if (is_portable && options.prelude) {
        rendered.preamble = language.prelude();
        rendered.defines = dialect::prelude_flags(device, options.fast_math);
    }
    check_constants(options.constants, device);
    const std::vector<const Type *> structs = is_portable ? structs_with_constants(options) : options.structs;
    rendered.preamble += dialect::declare_structs(structs, language);
    if (is_portable && !options.constants.empty())
        rendered.preamble += language.declare_constants(options.constants);
    if (is_portable && templates::has_template_syntax(rendered.text->bytes))
        render_template(rendered, source.name, options, structs, device);
    return rendered;
}

} // namespace hotkern::runtime
