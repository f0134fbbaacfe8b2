#include "runtime/tune/recipe.hpp"

#include "dialect/types.hpp"
#include "runtime/build/link.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/launch/program_state.hpp"
#include "runtime/static_kernel/virtual_grid.hpp"
#include "runtime/tune/local_sizes.hpp"
#include "support/path.hpp"
#include "support/text.hpp"
#include "template/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace hotkern::runtime {

namespace {

using detail::TracedCall;
using detail::Tracer;
using detail::TunedCall;

/// The build's thread has met a call that only the caller's can trace.
struct NeedsAnotherTrace {};

/// Replaces each whole word `from`. False if there is none.
bool replace_word(std::string &text, std::string_view from, std::string_view to) {
    bool has_replaced = false;
    const auto is_part_of_word = [&](std::size_t at) {
        return at < text.size() && support::is_identifier_character(text[at]);
    };
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1))
        if (!is_part_of_word(at - 1) && !is_part_of_word(at + from.size())) {
            text.replace(at, from.size(), to);
            at += to.size() - 1;
            has_replaced = true;
        }
    return has_replaced;
}

/// Empty for a value that only a template can take.
std::optional<std::string> device_text(const TemplateValue &value, Api api) {
    using Kind = TemplateValue::Kind;
    switch (value.kind()) {
    case Kind::boolean:
        return value.as_bool() ? "1" : "0";
    case Kind::integer:
    case Kind::text:
        return tuning::value_text(value);
    case Kind::real:
        return detail::ValueAccess::is_single(value) ? detail::float_literal(static_cast<float>(value.as_real()))
                                                     : detail::float_literal(value.as_real());
    case Kind::type:
        return dialect::type_name(value.as_type(), dialect::of(api));
    default:
        return std::nullopt;
    }
}

bool can_name_a_macro(std::string_view name) {
    return !name.empty() && !support::is_digit(name[0]) && std::ranges::all_of(name, support::is_identifier_character);
}

std::string name_among_kernels(const Program &program, const std::string &name, const Source &source) {
    if (!name.empty())
        return name;
    const std::vector<Signature> signatures = program.artifact().signatures();
    if (signatures.size() != 1)
        throw ArgumentError(fmt::format("{} has {} kernels. Name the one to tune", source.name(), signatures.size()));
    return signatures[0].name;
}

void check_tune_options(const TuneOptions &options, bool is_traced) {
    if (!(options.seconds >= 0 && options.tolerance.value_or(0) >= 0 && options.absolute_tolerance.value_or(0) >= 0))
        throw ArgumentError("tune: the seconds and the tolerances must be numbers that are not negative");
    if (options.sizes && options.static_sizes)
        throw ArgumentError("tune: give either sizes or static_sizes");
    if (is_traced && (options.static_sizes || options.local_memory))
        throw ArgumentError("tune: a traced kernel takes neither static_sizes nor local_memory. Its function can size "
                            "a shared array by the point");
}

} // namespace

std::vector<detail::RawArgument> with_local_memory(std::span<const detail::RawArgument> arguments,
                                                   std::size_t local_bytes) {
    std::vector<detail::RawArgument> all;
    all.reserve(arguments.size() + 1);
    all.assign(arguments.begin(), arguments.end());
    if (local_bytes != SIZE_MAX)
        all.push_back(detail::erase(local(local_bytes)));
    return all;
}

Recipe::Recipe(std::optional<Context> place, Source text, std::string kernel_name, const Space *given,
               TuneOptions given_options)
    : context(std::move(place)), source(std::move(text)), name(std::move(kernel_name)),
      tunes_local_size(given == nullptr), space(given != nullptr ? *given : space_of_local_sizes()),
      options(std::move(given_options)) {
    check_tune_options(options, is_traced());
    for (const SpaceParameter &parameter : space.parameters()) {
        if (parameter.name == local_size_parameter) {
            has_local_parameter_ = true;
            for (std::size_t index = 0; !tunes_local_size && index != parameter.values.size(); ++index)
                local_extents_in(parameter.values[index]);
        }
        if (std::ranges::count(options.build.defines, parameter.name, &Define::name) != 0 ||
            std::ranges::count(options.build.values, parameter.name, &NamedValue::name) != 0)
            throw ArgumentError(
                fmt::format("tune: {} is both a parameter of the space and among the build's defines or "
                            "values. Leave one out",
                            parameter.name));
    }
}

std::string Recipe::title() const {
    return name.empty() ? std::string(support::file_name(source.name())) : name;
}

std::pair<std::string, BuildOptions> Recipe::request(const SpacePoint &point) const {
    std::pair<std::string, BuildOptions> made(name, options.build);
    auto &[kernel, build] = made;
    for (NamedValue &named : point.values()) {
        if (named.name == local_size_parameter)
            continue;
        const std::optional<std::string> text = device_text(named.value, context->device().info().api);
        // As a macro, it would also replace the template's own parameter of that name.
        if (text && can_name_a_macro(named.name) && !replace_word(kernel, named.name, *text))
            build.defines.emplace_back(named.name, *text);
        build.values.push_back(std::move(named));
    }
    if (kernel.ends_with('>') && std::ranges::count(build.instances, kernel) == 0)
        build.instances.push_back(kernel);
    return made;
}

Launch Recipe::sizes(const SpacePoint &point, const TunedCall &call) const {
    Launch launch = call.launch;
    launch.wait_for = {};
    launch.signal = nullptr;
    if (options.sizes)
        take_missing_sizes(launch, options.sizes(point, call.arguments));
    if (has_local_parameter_ && !is_static() && launch.local.rank == 0)
        launch.local = range_of_extents(local_extents_in(point[local_size_parameter]));
    return launch;
}

StaticSizes Recipe::static_sizes(const SpacePoint &point, const TunedCall &call) const {
    StaticSizes fixed = options.static_sizes(point, call.arguments);
    if (!has_local_parameter_ || fixed.local[0].rank() != 0)
        return fixed;
    std::vector<std::size_t> extents = local_extents_in(point[local_size_parameter]);
    if (tunes_local_size && !extents.empty()) { // that space has x first
        extents.resize(std::max(extents.size(), fixed.global[0].rank()), 1);
        std::ranges::reverse(extents);
    }
    fixed.local = Shape(std::move(extents));
    return fixed;
}

std::size_t Recipe::local_bytes(const SpacePoint &point, const TunedCall &call) const {
    return options.local_memory ? std::min(options.local_memory(point, call.arguments), SIZE_MAX - 1) : SIZE_MAX;
}

bool FunctionResults::operator==(const FunctionResults &other) const {
    const auto parts = [](const FunctionResults &results) {
        const Launch &launch = results.sizes;
        return std::tie(launch.global, launch.at_least, launch.groups, launch.local, launch.offset, launch.cluster,
                        launch.cooperative, launch.dependent, results.local_bytes, results.rest);
    };
    return parts(*this) == parts(other);
}

FunctionResults Recipe::ask_functions(const SpacePoint &point, const TunedCall &call) const {
    FunctionResults results{
        options.sizes ? options.sizes(point, call.arguments) : Launch{}, local_bytes(point, call), {}};
    if (options.key)
        results.rest = options.key(call.arguments);
    if (is_static())
        results.rest += variant_name(point, call);
    return results;
}

bool Recipe::has_local_size(const PointVariant &variant, const TunedCall &call) const {
    if (is_static())
        return static_sizes(variant.point, call).local[0].rank() != 0;
    Launch launch = sizes(variant.point, call);
    if (is_traced())
        (*call.trace)(variant, [&](const Tracer &tracer, const TracedCall &traced) {
            take_missing_sizes(launch, traced.sizes != nullptr ? *traced.sizes : Launch{});
            take_missing_sizes(launch, {.local = tracer.options().local});
        });
    return launch.local.rank != 0 || launch.groups.rank != 0;
}

std::string Recipe::variant_name(const SpacePoint &point, const TunedCall &call) const {
    support::Writer writer;
    for (std::size_t axis = 0; axis != point.indices().size(); ++axis)
        if (is_traced() || space.parameters()[axis].name != local_size_parameter)
            writer.number(point.indices()[axis]);
    for (const std::uint64_t word : call.constants)
        writer.fixed(word);
    if (is_static()) {
        const StaticSizes fixed = static_sizes(point, call);
        for (std::size_t device = 0; device != context->devices().size(); ++device)
            writer.text(to_string(fixed.global[device])).text(to_string(fixed.local[device]));
    }
    return writer.take();
}

std::function<void()> Recipe::begin_plain_build(const std::shared_ptr<PointVariant> &variant) const {
    return [variant, place = *context, text = source, made = request(variant->point)] {
        variant->program = Program(place, text, made.second);
        variant->kernel = variant->program.kernel(name_among_kernels(variant->program, made.first, text));
    };
}

std::function<void()> Recipe::begin_build(const std::shared_ptr<PointVariant> &variant, const TunedCall &call) const {
    if (is_static())
        return [variant, place = *context, text = source, made = request(variant->point),
                fixed = static_sizes(variant->point, call)] {
            variant->folded = StaticKernel(place, text, made.first, fixed, made.second);
            variant->program = variant->folded.program();
            variant->kernel = variant->folded.kernel();
        };
    if (!is_traced())
        return begin_plain_build(variant);

    std::function<void()> build;
    const Launch launch = sizes(variant->point, call);
    (*call.trace)(*variant, [&](const Tracer &tracer, const TracedCall &traced) {
        tracer.source(call.queue.device().info().api, traced);
        std::vector<Argument> owned;
        owned.reserve(traced.arguments.size());
        for (const detail::TracedArgument &argument : traced.arguments)
            owned.push_back(argument.role == detail::Role::passed ? detail::own(argument.raw) : Argument(0));
        build = [tracer, launch, owned, queue = call.queue,
                 defaults = traced.sizes != nullptr ? *traced.sizes : Launch{},
                 list = std::vector(traced.arguments.begin(), traced.arguments.end())]() mutable {
            for (std::size_t index = 0; index != list.size(); ++index)
                if (list[index].role == detail::Role::passed)
                    list[index].raw = detail::erase(owned[index]);
            try {
                tracer.prepare(queue, launch,
                               {list, [](detail::Builder &, detail::Refs) { throw NeedsAnotherTrace{}; }, &defaults});
            } catch (const NeedsAnotherTrace &) {
                return; // `prepare` builds it then
            }
        };
    });
    return build;
}

PlanPointer Recipe::plan(const PointVariant &variant, const TunedCall &call) const {
    const Device &device = call.queue.device();
    Source text = source;
    BuildOptions build;
    if (is_traced())
        (*call.trace)(variant, [&](const Tracer &tracer, const TracedCall &traced) {
            const dialect::Dialect &language = dialect::of(device.info().api);
            text = Source::text(tracer.source(device.info().api, traced), language.language(),
                                name + language.extension());
            build = tracer.options().build;
        });
    else
        build = request(variant.point).second;
    if (is_static()) {
        const std::vector<std::size_t> global = static_sizes(variant.point, call).global[0].extents();
        build = with_static_value(
            std::move(build),
            make_virtual_grid(global, choose_local_extents(global, device.info().warp_size, 1), device.info()));
    }
    build.configuration = configuration_for(context.value_or(call.queue.context()), build);
    const Target target = target_of(device, text, build);
    return build.link.empty() ? make_plan(target, text, build) : plan_of_unbuilt_link(target, text, build);
}

support::Digest Recipe::inputs(const PointVariant &variant, const TunedCall &call) const {
    if (!is_traced())
        return Access::state(variant.kernel).for_queue(Access::state(call.queue)).artifact->id.inputs;
    support::Digest digest;
    (*call.trace)(variant, [&](const Tracer &tracer, const TracedCall &traced) {
        digest = support::hash(tracer.source(call.queue.device().info().api, traced));
    });
    return digest;
}

PreparedLaunch Recipe::prepare(const PointVariant &variant, const Launch &given, std::size_t local,
                               const TunedCall &call) const {
    PreparedLaunch prepared;
    if (is_traced()) {
        (*call.trace)(variant, [&](const Tracer &tracer, const TracedCall &traced) {
            prepared = tracer.prepare(call.queue, given, traced);
        });
        return prepared;
    }
    std::vector<Argument> owned;
    std::ranges::transform(with_local_memory(call.arguments.raw, local), std::back_inserter(owned), detail::own);
    return {variant.kernel, call.queue, is_static() ? variant.folded.real_launch(call.queue, given) : given, owned};
}

void KeptConstants::set(const Queue &queue, std::string_view name, const AnyArray &source) {
    Kept kept{&source.type(), source.size(), std::string(source.size_bytes(), '\0')};
    source.read(queue, kept.bytes.data(), kept.count);
    const std::lock_guard lock(mutex_);
    arrays_.insert_or_assign(std::string(name), std::move(kept));
}

void KeptConstants::give_to(const Program &program) const {
    const std::lock_guard lock(mutex_);
    for (std::size_t device = 0; !arrays_.empty() && device != program.context().devices().size(); ++device) {
        const Queue queue(program.context(), {.device = device});
        for (const auto &[name, kept] : arrays_)
            program.set_constant(queue, name, *kept.type, kept.bytes.data(), kept.count);
    }
}

} // namespace hotkern::runtime
