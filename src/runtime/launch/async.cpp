#include <hotkern/async.hpp>

#include "runtime/build/background.hpp"
#include "runtime/launch/program_state.hpp"

namespace hotkern {

std::future<Program> build_async(const Context &context, const Source &source, const BuildOptions &options) {
    return runtime::start_in_background([=] {
        return detail::Access::wrap<Program>(
            runtime::build_program(context, source, options, runtime::CompilePolicy::beside_others));
    });
}

} // namespace hotkern
