// The Builder's random numbers. The dialects' recipes compute them.

#include "trace/draft.hpp"
#include "trace/types.hpp"

#include "dialect/dialect.hpp"

#include <fmt/core.h>

#include <vector>

namespace hotkern::detail {

using trace::Id;
using trace::Op;

Ref Builder::random(Distribution distribution, const Type &type, Ref seed, Ref index, Ref stream) {
    const bool is_bits = distribution == Distribution::bits;
    const bool is_wide = dialect::has_64_bits(type.scalar);
    const bool fits = is_bits ? type.scalar == Scalar::u32 || type.scalar == Scalar::u64
                              : type.scalar == Scalar::f32 || type.scalar == Scalar::f64;
    if (!fits || type.size > 16 || (type.kind != TypeKind::scalar && type.kind != TypeKind::vector))
        fail(fmt::format("one draw gives up to {}, not {}",
                         is_bits ? "four unsigned integers of 32 bits or two of 64" : "four floats or two doubles",
                         to_string(type)));
    const Ref given[] = {seed, index, stream};
    std::vector<Id> operands = draft_.values(given);
    for (Id &operand : operands) {
        if (!trace::is_integer(draft_.type(operand)))
            fail(fmt::format("a seed, an index and a stream are integers, not {}", draft_.type_name(operand)));
        operand = draft_.cast(Scalar::u64, operand);
    }
    const std::string function =
        is_bits ? "random_bits"
                : fmt::format("random_{}_{}", distribution == Distribution::normal ? "normal" : "uniform",
                              dialect::word_for(type.scalar));
    const Type &block_type = is_bits ? type_of(Scalar::u32, 4) : type_of(type.scalar, is_wide ? 2 : 4);
    const Id block = draft_.add({Op::math, &block_type, draft_.keep(function)}, operands);
    std::vector<Id> lanes;
    for (std::size_t lane = 0; lane != type.lanes; ++lane) {
        if (!is_bits || !is_wide) {
            lanes.push_back(draft_.lane(block, lane));
            continue;
        }
        const Id high = draft_.binary(Operator::shift_left, draft_.cast(Scalar::u64, draft_.lane(block, 2 * lane + 1)),
                                      draft_.constant(Scalar::i32, 32));
        lanes.push_back(draft_.binary(Operator::bit_or, high, draft_.lane(block, 2 * lane)));
    }
    return draft_.ref(type.lanes == 1 ? lanes[0] : draft_.compose(trace::canonical(type), lanes));
}

} // namespace hotkern::detail
