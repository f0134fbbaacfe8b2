#include "build_flags.hpp"
#include "command.hpp"
#include "console.hpp"

#include <hotkern/artifact.hpp>

#include <CLI/CLI.hpp>

#include <memory>

namespace hotkern::cli {

namespace {

constexpr const char *render_footer = R"(The prelude is not shown: `hotkern build --keep DIR` saves it with the rest.

Examples:
  hotkern render matmul.hk --set T=f32 --set tile=16
  hotkern render matmul.hk --set T=f64 --set tile=32 --target sm_90)";

struct RenderRequest {
    std::string file;
    std::string target;
    BuildFlags flags;
};

void render_file(const RenderRequest &request, Invocation &invocation) {
    BuildOptions options = request.flags.options();
    options.target = request.target;
    const auto print = [&](Json line, const std::string &text) {
        if (invocation.json)
            line.set("source", text).print();
        else
            print_bytes(text);
    };
    Json line = Json::object().set("file", request.file);
    try {
        const Source source = request.flags.source(request.file);
        if (!request.target.empty())
            print(line.set("target", request.target), render(source, options));
        else
            for (const Device &device : request.flags.devices(source.language()))
                print(line.set("device", device.info().id), render(device, source, options));
    } catch (const Error &error) {
        report_failure(invocation, line, error);
    }
}

} // namespace

void add_render_command(CLI::App &app, Invocation &invocation) {
    const auto request = std::make_shared<RenderRequest>();
    CLI::App &command =
        add_command(app, invocation, "render", "Print a portable source as it is rendered for a device", render_footer);
    command.add_option("FILE", request->file, "A kernel source")->required()->option_text(" ");
    command.add_option("--target", request->target, "Render for a CUDA architecture, such as sm_90, with no GPU")
        ->option_text("ARCH");
    request->flags.add_to(command);
    command.callback([request, &invocation] { render_file(*request, invocation); });
}

} // namespace hotkern::cli
