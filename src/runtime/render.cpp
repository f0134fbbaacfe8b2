#include "runtime/render.hpp"

#include "support/device_type.hpp"

namespace hotkern::runtime {

Rendered render(const detail::SourceState &source, const BuildOptions &options, const Destination &destination) {
    return {source.text ? source.text : source::read_text(source.name),
            support::declare_structs(options.structs, destination.compiler->traits().language)};
}

} // namespace hotkern::runtime
