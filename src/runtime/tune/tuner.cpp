#include <hotkern/tune.hpp>

#include "runtime/build/constant_source.hpp"
#include "runtime/launch/binding.hpp"
#include "runtime/launch/convert.hpp"
#include "runtime/launch/type_match.hpp"
#include "runtime/tune/tuner_state.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

namespace {

[[noreturn]] void refuse_tuned_argument(const detail::RawArgument *raw, std::size_t index, std::string_view wanted) {
    throw ArgumentError(fmt::format("a function among the options of tune takes argument {} as {}, {}", index, wanted,
                                    raw != nullptr ? "which it is not" : "but the call has no such argument"));
}

const detail::View &required_view(const detail::RawArgument *raw, std::size_t index) {
    if (raw == nullptr || !detail::is_view(raw->passed))
        refuse_tuned_argument(raw, index, "an array");
    return *runtime::view_in(*raw);
}

} // namespace

AnyArray TunedArgument::array() const {
    return detail::Access::wrap<AnyArray>(required_view(raw_, index_).shared_from_this());
}

const Shape &TunedArgument::shape() const {
    return required_view(raw_, index_).shape;
}

Argument TunedArgument::argument() const {
    if (raw_ == nullptr)
        refuse_tuned_argument(raw_, index_, "a kernel's");
    return detail::own(*raw_);
}

long double TunedArgument::number() const {
    if (raw_ == nullptr || !detail::is_value(raw_->passed) || raw_->type->kind != TypeKind::scalar)
        refuse_tuned_argument(raw_, index_, "a number");
    return runtime::read_scalar(raw_->type->scalar, raw_->data);
}

const void *TunedArgument::bytes(std::size_t count) const {
    if (raw_ == nullptr || !detail::is_value(raw_->passed) || raw_->type->size != count)
        refuse_tuned_argument(raw_, index_, fmt::format("a value of {} bytes", count));
    return raw_->data;
}

namespace detail {

Tuner::Tuner(const std::optional<Context> &context, const Source &source, std::string name, const hotkern::Space *space,
             TuneOptions options, std::uint64_t read_values) {
    if (context)
        Access::state(source);
    const bool reads_any = options.sizes || options.static_sizes || options.local_memory || options.key;
    const bool has_state = options.sizes.has_state() || options.static_sizes.has_state() ||
                           options.local_memory.has_state() || options.key.has_state();
    state_.reset(new TunerState{
        {context, source, std::move(name), space, std::move(options)}, reads_any ? read_values : 0, has_state});
}

TunedChoice Tuner::choose_at_once(const TunedCall &call, Launch &real) const {
    TunerState &tuner = state();
    if (tuner.asks_again || call.asks_again)
        return {};
    return tuner.recent.find(runtime::CallPrint(call, tuner.read_values), real);
}

TunedChoice Tuner::choose(const TunedCall &call, Launch &real) const {
    TunerState &tuner = state();
    const runtime::CallPrint print(call, tuner.read_values);
    const TunedChoice known = tuner.asks_again || call.asks_again
                                  ? tuner.recent.find_and_verify(print, tuner.recipe, call, real)
                                  : tuner.recent.find(print, real);
    if (known.variant != nullptr) [[likely]]
        return known;
    const TunerState::Resolved resolved = tuner.resolve(call);
    if (!resolved.may_change)
        tuner.recent.add(print, resolved.choice, resolved.sizes,
                         {resolved.point, tuner.recipe.ask_functions(resolved.point, call)});
    runtime::take_missing_sizes(real, resolved.sizes);
    return resolved.choice;
}

void Tuner::launch(const TunedChoice &choice, const Queue &queue, const Launch &real,
                   std::span<const RawArgument> arguments) {
    if (choice.local_bytes == SIZE_MAX)
        return detail::launch(choice.variant->kernel, queue, real, arguments.data(), arguments.size());
    const std::vector<RawArgument> all = runtime::with_local_memory(arguments, choice.local_bytes);
    detail::launch(choice.variant->kernel, queue, real, all.data(), all.size());
}

void Tuner::launch(const TunedCall &call) const {
    Launch real = call.launch;
    launch(choose(call, real), call.queue, real, call.arguments.raw);
}

PreparedLaunch Tuner::prepare(const TunedCall &call) const {
    Launch real = call.launch;
    const TunedChoice choice = choose(call, real);
    const runtime::Recipe &recipe = state().recipe;
    return recipe.prepare(static_cast<const runtime::PointVariant &>(*choice.variant),
                          recipe.is_static() ? call.launch : real, choice.local_bytes, call);
}

TuneResult Tuner::tune(const TunedCall &call) const {
    const std::shared_ptr<const TuneResult> result = state().resolve(call).result;
    if (!result)
        throw ArgumentError(
            fmt::format("cannot tune {} for this call: its launch is empty, its stream is being captured, "
                        "there is no room to copy what it writes, or its arrays are zeros that check nothing",
                        state().recipe.title()));
    return *result;
}

std::vector<TuneResult> Tuner::results() const {
    const std::lock_guard lock(state().mutex);
    std::vector<TuneResult> copies;
    copies.reserve(state().results.size());
    for (const std::shared_ptr<const TuneResult> &result : state().results)
        copies.push_back(*result);
    return copies;
}

std::string Tuner::name() const {
    return state().recipe.title();
}

Kernel Tuner::kernel(const SpacePoint &point) const {
    return state().plain_kernel(point);
}

Kernel Tuner::first_kernel() const {
    return state().first_plain_kernel();
}

void Tuner::set_constant(const Queue &queue, std::string_view name, const AnyArray &source) const {
    TunerState &tuner = state();
    const std::vector<ConstantArray> &declared = tuner.recipe.options.build.constants;
    const std::size_t index = runtime::find_constant(declared, name);
    if (index == declared.size() || !runtime::same_type(source.type(), *declared[index].type) ||
        source.size() != declared[index].size)
        throw ArgumentError(fmt::format("set_constant: the build options of {} declare no constant array '{}' of {} {}",
                                        tuner.recipe.title(), name, source.size(), to_string(source.type())));
    const std::lock_guard lock(tuner.mutex);
    tuner.constants.set(queue, name, source); // it waits for the queue's launches, which read the old contents
    for (const auto &[ignored, variant] : tuner.variants)
        tuner.constants.give_to(variant->program);
}

void Tuner::forget() const {
    const std::lock_guard lock(state().mutex);
    state().problems.clear();
    state().recent.clear();
}

} // namespace detail

} // namespace hotkern
