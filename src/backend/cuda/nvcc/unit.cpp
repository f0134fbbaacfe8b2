#include "backend/cuda/nvcc/unit.hpp"

#include "backend/cuda/link/settings.hpp"
#include "backend/cuda/reflection/symbols.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace hotkern::backend::cuda {

namespace {

/// Each is a run of nvcc. Kernels that are still unknown after so many are described from the binary.
constexpr int most_reflections = 8;

constexpr const char *main_file = "hotkern-main.cu";
constexpr std::string_view results_array = "__hotkern_results";

/// The portable prelude has 64-bit types that differ from the host's, so its names for them become other words.
std::string beside_host_types(const std::string &preamble) {
    if (!support::contains(preamble, "long long int64_t;"))
        return preamble;
    return "#include <cstdint>\n#define int64_t hk_int64_t\n#define uint64_t hk_uint64_t\n" + preamble;
}

std::string address_list(const std::vector<std::string> &expressions) {
    std::string list;
    for (const std::string &expression : expressions)
        list += fmt::format("(void *)&{},\n", expression);
    return list;
}

/// The symbols in ".global .u64 __hotkern_results[2] = {a, b};".
std::vector<std::string> results_in(std::string_view ptx) {
    const std::size_t name = ptx.find(fmt::format("{}[", results_array));
    if (name == std::string_view::npos)
        return {};
    const std::size_t open = ptx.find('{', name) + 1;
    return split_list(ptx.substr(open, ptx.find('}', open) - open));
}

/// A declaration ends with the first line that ends in `;`, and a definition with a `}` that stands alone.
std::string without_reflection(std::string_view ptx) {
    std::string kept;
    bool is_cutting = false;
    bool is_in_body = false;
    for (const std::string_view line : support::split(ptx, '\n')) {
        is_cutting = is_cutting || (line.starts_with('.') && (support::contains(line, "__hotkern_show") ||
                                                              support::contains(line, results_array)));
        if (!is_cutting)
            kept.append(line).push_back('\n');
        is_in_body = is_cutting && line != "}" && (is_in_body || line == "{");
        is_cutting = is_cutting && line != "}" && (is_in_body || !line.ends_with(';'));
    }
    return kept;
}

} // namespace

NvccUnit::NvccUnit(const CompileRequest &request, const NvccToolkit &toolkit, const Target &target,
                   const NvccVariables &variables)
    : request_(request), toolkit_(toolkit), variables_(variables), options_(request, target),
      wants_ptx_(LinkSettings(request, target, {}).target.is_ptx), words_(options_.words),
      outside_(toolkit.root, folder_.path()) {
    outside_.add_text(request.main.text);
    for (const Header &header : request.headers) {
        // Names come from the user, and none may lead out of the folder.
        stage("files/" + support::replace_all(header.name, "..", "__"), line_directive(header.name) + header.text);
        outside_.add_text(header.text);
    }
    if (!request.includes_are_quoted)
        words_.push_back("-I" + folder_.path() + "/files");
    for (std::size_t index = 0; index < request.include_folders.size(); ++index)
        words_.push_back("-I" + folder_.link(fmt::format("folder-{}-", index), request.include_folders[index]));
    if (toolkit.version >= 13000) // or private names would differ from run to run
        words_.push_back("--frandom-seed=0x" + support::hash(request.main.text).hex().substr(0, 8));
    words_.push_back(fmt::format("-Xcompiler=-v,-MD,-MF,{}/rule,-imacros,{}", folder_.path(),
                                 stage("macros.h", line_directive("<defines>") + options_.early_macros)));
}

std::string NvccUnit::stage(const std::string &name, std::string_view text) const {
    std::string path = fmt::format("{}/{}", folder_.path(), name);
    support::make_folders(support::parent_path(path), 0700);
    support::remove_file(path);
    support::write_new_file(path, text);
    return path;
}

std::string NvccUnit::text_with(const Reflection *reflection, bool has_instances) const {
    std::string text = line_directive("<defines>") + options_.late_macros + line_directive("<preamble>") +
                       beside_host_types(request_.preamble) + '\n' + line_directive(request_.main.name) +
                       request_.main.text + "\n\n";
    std::string results = reflection != nullptr ? address_list(reflection->expressions()) : "";
    if (has_instances && !request_.instances.empty()) {
        // The host's array has the instances made, and leaves no trace in the device's code.
        text += fmt::format("{}void *hotkern_instances[] = {{{}}};\n", line_directive("<instances>"),
                            address_list(request_.instances));
        results += reflection != nullptr ? address_list(request_.instances) : "";
    }
    if (!results.empty())
        text += fmt::format("{}{}\ntemplate <class> __global__ void __hotkern_show() {{}}\n"
                            "__device__ void *{}[] = {{{}}};\n",
                            line_directive(reflection_file), reflection->text(), results_array, results);
    return text;
}

NvccUnit::Run NvccUnit::run(std::initializer_list<const char *> kind, const std::string &input) const {
    const std::string product = folder_.path() + "/product";
    const std::string rule = folder_.path() + "/rule";
    support::remove_file(product);
    std::vector<std::string> arguments = words_;
    arguments.insert(arguments.end(), kind.begin(), kind.end());
    arguments.insert(arguments.end(), {"-v", "-o", product, input});
    const support::ProgramResult result = run_nvcc(toolkit_, std::move(arguments), variables_, folder_.path());
    const Transcript transcript(result.output);

    std::string log = support::replace_all(transcript.messages, input, request_.main.name);
    log = support::replace_all(log, folder_.path() + "/files/", "");
    for (std::size_t index = 0; index < request_.include_folders.size(); ++index)
        log = support::replace_all(log, fmt::format("{}/folder-{}-", folder_.path(), index),
                                   request_.include_folders[index]);
    if (result.status.value_or(0) != 0 || !support::file_status(product))
        return {"", support::trim(log).empty() ? toolkit_.description() + " failed, and gives no reason\n" : log};
    if (input.ends_with(".cu"))
        outside_.add_run(transcript, support::file_status(rule) ? support::read_file(rule, UINT32_MAX) : "");
    return {support::read_file(product, UINT32_MAX), std::move(log)};
}

NvccUnit::Run NvccUnit::compile(std::initializer_list<const char *> kind, const std::string &text) const {
    return run(kind, stage(std::string("files/") + main_file, text));
}

Output NvccUnit::build(const Reflection &reflection) const {
    const bool wants_lto_ir = request_.stage == Stage::object && request_.lto;
    const bool has_results = !reflection.expressions().empty() || !request_.instances.empty();
    Output output;
    if (has_results || !wants_lto_ir) {
        Run first = compile({"-ptx"}, text_with(&reflection, true));
        output.log = std::move(first.log);
        if (first.product.empty())
            return output;
        output.lowered = results_in(first.product);
        output.lowered.resize(reflection.expressions().size() + request_.instances.size());
        output.ptx = without_reflection(first.product);
    }
    // Nothing can be cut from LTO-IR, or from PTX whose debug information refers to it.
    if (wants_lto_ir || (has_results && support::contains(output.ptx, ".debug_info"))) {
        const std::string text = text_with(nullptr, true);
        Run plain = wants_lto_ir ? compile({"-ltoir", "-dlto"}, text) : compile({"-ptx"}, text);
        output.log = std::move(plain.log);
        if (plain.product.empty())
            return output;
        (wants_lto_ir ? output.lto_ir : output.ptx) = std::move(plain.product);
    }
    if (!wants_lto_ir && !wants_ptx_) {
        Run assembled = run({"-cubin"}, stage("program.ptx", output.ptx));
        output.log += assembled.log;
        if (assembled.product.empty())
            return output;
        output.cubin = std::move(assembled.product);
    }
    output.ptx += '\0';
    output.succeeded = true;
    return output;
}

Output NvccUnit::reflect(const Reflection &reflection) const {
    Output output;
    if (++reflections_ > most_reflections)
        return output;
    Run made = compile({"-ptx"}, text_with(&reflection, false));
    output.lowered = results_in(made.product);
    output.succeeded = output.lowered.size() == reflection.expressions().size();
    output.log = std::move(made.log);
    return output;
}

} // namespace hotkern::backend::cuda
