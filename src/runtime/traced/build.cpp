// From a trace to a program, and from the compiler's lines back to the host's.

#include "runtime/traced/state.hpp"

#include "dialect/dialect.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/launch/program_state.hpp"
#include "support/forever.hpp"
#include "support/text.hpp"
#include "trace/types.hpp"

#include <hotkern/cache_settings.hpp>

#include <fmt/core.h>

#include <charconv>
#include <map>

namespace hotkern::runtime {

namespace {

using trace::Fill;

/// The type under which the runtime's check sees a value as the printed kernel declares it.
const Type &type_as_passed(const Type &type) {
    if (type.kind != TypeKind::structure)
        return trace::is_half(type.scalar) ? type_of(Scalar::u16, type.lanes) : type;
    // The printed struct has the host's layout by construction, so no compile is spent on comparing its members.
    struct Undescribed {
        std::mutex mutex;
        std::map<const Type *, Type> types;
    };
    auto &known = support::forever<Undescribed>();
    const std::lock_guard lock(known.mutex);
    return known.types.try_emplace(&type, Type{TypeKind::structure, Scalar::none, 0, type.size, type.alignment})
        .first->second;
}

/// The context's devices of one API, since a text is for one.
Context devices_with_api(const Context &context, Api api) {
    const detail::ContextState &all = Access::state(context);
    auto some = std::make_shared<detail::ContextState>();
    for (std::size_t index = 0; index != all.devices.size(); ++index)
        if (all.devices[index].info().api == api) {
            some->devices.push_back(all.devices[index]);
            some->opened.push_back(all.opened[index]);
        }
    return some->devices.size() == all.devices.size() ? context : Access::wrap<Context>(std::move(some), context);
}

/// Puts the host's file and line before each message about a line of the text.
[[noreturn]] void throw_located(const BuildError &error, const std::string &name, const trace::Graph &graph,
                                const trace::Printed &printed) {
    std::string log;
    std::optional<trace::Id> first;
    for (const std::string_view line : support::split(error.what(), '\n')) {
        std::size_t number = 0;
        if (line.starts_with(name + ':'))
            std::from_chars(line.data() + name.size() + 1, line.data() + line.size(), number);
        log += log.empty() ? "" : "\n";
        if (number != 0 && number <= printed.line_nodes.size()) {
            const trace::Id node = printed.line_nodes[number - 1];
            log += fmt::format("{}:{}: printed as ", graph.location(node).file, graph[node].line);
            if (!first && support::contains(line, "error"))
                first = node;
        }
        log += line;
    }
    throw TraceError(graph.location(first.value_or(trace::none)), log);
}

/// Refuses `exact` where it cannot be kept. Without it, `/` and `sqrt` are still correctly rounded where they can be.
void choose_rounding(BuildOptions &build, const KernelOptions &options, const Context &targets,
                     const SourceLocation &where) {
    const dialect::Dialect &language = dialect::of(targets.device().info().api);
    const bool is_loose = build.fast_math || language.loosens_arithmetic(build.options);
    if (options.exact && is_loose)
        throw TraceError(where, "the option exact cannot be kept together with fast_math or a like option of the "
                                "compiler. Leave one of them out");
    bool all_need_option = !options.exact && !is_loose;
    for (const Device &device : targets.devices()) {
        const DeviceInfo &info = device.info();
        if (options.exact && !(info.has_exact_division && info.has_ieee_floats))
            throw TraceError(where,
                             fmt::format("the option exact cannot be kept on {}, {}. Leave it out, or choose "
                                         "another device",
                                         describe(info),
                                         info.has_exact_division
                                             ? "whose floats lack IEEE 754's subnormals or rounding"
                                             : "which does not promise to round / and sqrt of floats correctly"));
        all_need_option &= !language.rounding_option(info).empty();
    }
    if (all_need_option)
        build.options.emplace_back(language.rounding_option(targets.device().info()));
}

} // namespace

bool may_compile(const KernelOptions &options, const Context &context, Api api) {
    const Configuration &own = configuration_for(context, options.build);
    return status_of(api).compiler_problem.empty() &&
           options.build.cache_mode.value_or(own ? own.cache_settings().mode : cache_settings().mode) !=
               CacheMode::require;
}

trace::Printed print_trace(const KernelOptions &options, const Trace &trace, const TaggedCall &call,
                           const dialect::DriverFaults &faults) {
    trace::PrintOptions how{call.key.api, options.exact, call.key.has_id_offset};
    how.may_alias = trace.graph.mixes_types || call.key.may_alias;
    for (const ArgumentTag &tag : call.tags())
        how.with_offset.push_back(tag.with_offset);
    how.is_folded = call.key.is_folded;
    how.faults = faults;
    return trace::print(trace.graph, how);
}

std::shared_ptr<Variant> build_variant(const KernelOptions &options, std::shared_ptr<const Trace> trace,
                                       const Context &context, const TaggedCall &call) {
    const trace::Graph &graph = trace->graph;
    const dialect::Dialect &language = dialect::of(call.key.api);
    const Context targets = devices_with_api(context, call.key.api);
    dialect::DriverFaults faults;
    for (const Device &device : targets.devices())
        language.add_faults(device.info(), faults);
    const trace::Printed printed = print_trace(options, *trace, call, faults);
    if (printed.parameters.size() > max_traced_parameters)
        refuse_traced(options.name, fmt::format("with shapes and strides it has {} parameters, and the limit is {}",
                                                printed.parameters.size(), max_traced_parameters));
    for (const Device &device : targets.devices())
        if (printed.uses_double && !device.info().has_double)
            throw TraceError(graph.location(printed.first_double),
                             fmt::format("this needs double, which {} lacks. Use float, or in a Python kernel the "
                                         "option single_precision=True",
                                         describe(device.info())));

    auto variant = std::make_shared<Variant>(std::move(trace));
    BuildOptions build = options.build;
    choose_rounding(build, options, targets, graph.location(trace::none));
    build.options.insert(build.options.end(), printed.compiler_options.begin(), printed.compiler_options.end());
    const std::string name = printed.kernel + language.extension();
    try {
        variant->program = Program(targets, Source::text(printed.text, language.language(), name), build);
    } catch (const BuildError &error) {
        throw_located(error, name, graph, printed);
    }
    variant->kernel = variant->program.kernel(printed.kernel);
    for (DeviceKernel &on_device : Access::state(variant->kernel).on_device)
        on_device.casts_before_offset = true;
    variant->key = call.key;
    variant->tags.assign(call.tags().begin(), call.tags().end());
    variant->context = Access::shared(context);
    variant->check_nodes = printed.check_nodes;
    for (const trace::Slot &slot : printed.parameters)
        if (slot.fill == Fill::value)
            variant->fillers.push_back({slot, &type_as_passed(*graph.arguments[slot.argument].type)});
        else if (slot.fill == Fill::memory)
            variant->fillers.push_back({slot, graph.index_type,
                                        // A vectorised map is told at each launch whether its arrays are aligned.
                                        variant->trace->lanes == 1 ? graph.arguments[slot.argument].alignment - 1 : 0,
                                        graph.array(graph.arguments[slot.argument].node).is_written,
                                        graph.array(graph.arguments[slot.argument].node).is_overwritten});
        else if (slot.fill != Fill::offset) // it goes with the memory
            variant->fillers.push_back({slot, slot.fill == Fill::rounded ? &type_of(Scalar::f32) : graph.index_type});
    return variant;
}

} // namespace hotkern::runtime
