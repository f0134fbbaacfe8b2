#include "handles.hpp"

#include <array>

namespace hotkern::c {
namespace {

using detail::Passed;

static_assert(sizeof(hotkern_argument) == 16);

/// By hotkern_scalar.
using NumberTypes = std::array<const Type *, HOTKERN_F64 + 1>;

NumberTypes number_types() {
    NumberTypes types{};
    for (std::size_t scalar = 0; scalar != types.size(); ++scalar)
        types[scalar] = &type_of(static_cast<Scalar>(scalar));
    return types;
}

void erase_into(detail::RawArgument &raw, const hotkern_argument &argument, const NumberTypes &numbers) {
    const Scalar scalar = enumerator<Scalar::f64>(argument.scalar, "hotkern_scalar");
    // Nearly every argument is one of these two, and a switch would cost more than they do.
    if (argument.kind == HOTKERN_ARGUMENT_NUMBER) {
        raw = {{&argument.as}, numbers[argument.scalar], Passed::value, false};
        return;
    }
    if (argument.kind == HOTKERN_ARGUMENT_BUFFER || argument.kind == HOTKERN_ARGUMENT_CONST_BUFFER) {
        if (argument.as.pointer == nullptr)
            return detail::erase_into(raw, nullptr);
        detail::erase_into(raw, static_cast<const hotkern_buffer *>(argument.as.pointer)->typed);
        raw.is_const = argument.kind == HOTKERN_ARGUMENT_CONST_BUFFER;
        return;
    }
    const auto set = [&](Passed passed, const Type &type) {
        raw.passed = passed;
        raw.type = &type;
        raw.is_const = false;
    };
    raw.word = argument.as.u64;
    switch (argument.kind) {
    case HOTKERN_ARGUMENT_VALUE:
        raw.data = not_null(argument.as.pointer, "the pointer to an argument's value");
        return set(Passed::value,
                   scalar == Scalar::none ? opaque_type(argument.count) : type_of(scalar, argument.count));
    case HOTKERN_ARGUMENT_NATIVE:
        return set(Passed::native_buffer, type_of(scalar));
    case HOTKERN_ARGUMENT_LOCAL:
        return set(Passed::local, type_of(scalar));
    case HOTKERN_ARGUMENT_IMAGE:
        return set(Passed::image, type_of<void>());
    case HOTKERN_ARGUMENT_SAMPLER:
        return set(Passed::sampler, type_of<void>());
    default:
        refuse_enumerator("hotkern_argument_kind", argument.kind);
    }
}

Range range_of(const std::size_t (&sizes)[3], unsigned rank) {
    return rank == 1 ? Range(sizes[0]) : rank == 2 ? Range(sizes[0], sizes[1]) : Range(sizes[0], sizes[1], sizes[2]);
}

Launch launch_of(const hotkern_launch &given) {
    require_known_size("the hotkern_launch", given);
    if (given.rank < 1 || given.rank > 3)
        refuse_enumerator("rank of a launch, which has 1, 2 or 3 dimensions", given.rank);

    Launch launch{.cooperative = given.cooperative != 0};
    Range *const sizes[] = {&launch.global, &launch.at_least, &launch.groups};
    *sizes[enumerator<HOTKERN_GROUPS>(given.mean, "hotkern_sizes_mean")] = range_of(given.sizes, given.rank);
    if ((given.local[0] | given.local[1] | given.local[2]) != 0)
        launch.local = range_of(given.local, given.rank);
    return launch;
}

} // namespace
} // namespace hotkern::c

hotkern_status hotkern_kernel_launch(const hotkern_kernel *kernel, const hotkern_queue *queue,
                                     const hotkern_launch *launch, const hotkern_argument *arguments, size_t count) {
    using namespace hotkern;
    return c::guarded([&] {
        detail::RawArgument few[64];
        std::vector<detail::RawArgument> many(count > std::size(few) ? count : 0);
        detail::RawArgument *const raw = many.empty() ? few : many.data();
        static const c::NumberTypes numbers = c::number_types();
        for (std::size_t index = 0; index != count; ++index)
            c::erase_into(raw[index], HOTKERN_GIVEN(arguments)[index], numbers);
        detail::launch(*HOTKERN_GIVEN(kernel), *HOTKERN_GIVEN(queue), c::launch_of(*HOTKERN_GIVEN(launch)),
                       count != 0 ? raw : nullptr, count);
    });
}
