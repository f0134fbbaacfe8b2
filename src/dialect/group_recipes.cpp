// Exchanges within sub-groups and groups.
//
// A sub-group is 32 work-items on every device. Where it is a warp, all of its work-items must make the same calls.
// Elsewhere they exchange through `scratch`, which has a word for each work-item, so the whole group must. Those that
// are not `active` only help. Numbers are combined in the same order on both paths, so sums round alike.
//
// A warp's mask may name lanes that a short sub-group lacks: they count as having exited.

#include "dialect/recipes.hpp"

namespace hotkern::dialect {

namespace {

constexpr Recipe group_table[] = {
    {"local_index", Recipe::never, "int", "", "    return $local_index_formula;\n"},
    {"local_count", Recipe::never, "int", "", "    return $local_count_formula;\n"},
    {"pack", Recipe::by_type, "$ulong", "$T value", "    return $bits_of_value;\n"},
    {"unpack", Recipe::by_type, "$T", "$ulong bits", "    return $value_of_bits;\n"},
    {"combine", Recipe::by_type_and_operation, "$T", "$T left, $T right", "    return $operation;\n"},

    {"warp_word", Recipe::never, "$uint", "$uint word, int source", "", R"(    $uint found;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(found) : "r"(word), "r"(source));
    return found;
)"},
    {"warp_swap", Recipe::by_type, "$T", "$T value, int gap", "", R"(    const $ulong bits = $pack(value);
    $uint low = ($uint)bits, high = ($uint)(bits >> 32);
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(low) : "r"(gap));
    if (sizeof(value) == 8)
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(high) : "r"(gap));
    return $unpack(($ulong)high << 32 | low);
)"},
    {"warp_read", Recipe::by_type, "$T", "$T value, int source", "", R"(    const $ulong bits = $pack(value);
    const $ulong high = sizeof(value) == 8 ? $warp_word(($uint)(bits >> 32), source) : 0;
    return $unpack(high << 32 | $warp_word(($uint)bits, source));
)"},

    {"sub_group_barrier", Recipe::never, "void", "", "    $barrier\n",
     "    asm volatile(\"bar.warp.sync 0xffffffff;\" ::: \"memory\");\n"},

    {"ballot", Recipe::never, "$uint", "bool test, $scratch",
     R"(    const int index = $local_index(), first = index & -32;
    scratch[index] = test;
    $barrier
    if (index == first) {
        $uint lanes = 0;
        for (int at = first; at < first + 32 && at < $local_count(); ++at)
            lanes |= ($uint)scratch[at] << (at & 31);
        scratch[first] = lanes;
    }
    $barrier
    const $uint found = ($uint)scratch[first];
    $barrier
    return found;
)",
     R"(    $uint lanes;
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                 : "=r"(lanes) : "r"((int)test));
    return lanes;
)"},

    {"group_any", Recipe::never, "bool", "bool test, $scratch", R"(    if ($local_index() == 0)
        scratch[0] = 0;
    $barrier
    if (test)
        scratch[0] = 1;
    $barrier
    const bool found = scratch[0] != 0;
    $barrier
    return found;
)",
     R"(    int found;
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; bar.red.or.pred p, 0, p; selp.b32 %0, 1, 0, p; }"
                 : "=r"(found) : "r"((int)test) : "memory");
    return found != 0;
)"},

    // Whether the work-items that must make the same calls need another round of a loop, or need a branch.
    {"goes_on", Recipe::never, "bool", "bool active, $scratch", "    return $group_any(active, scratch);\n",
     "    return $ballot(active, scratch) != 0;\n"},
    {"enters", Recipe::never, "bool", "bool active, $scratch", "    return true;\n",
     "    return $ballot(active, scratch) != 0;\n"},

    {"shuffle_word", Recipe::never, "$uint", "$uint word, int source, bool active, $scratch",
     R"(    const int index = $local_index(), at = (index & -32) + (source & 31);
    scratch[index] = ($ulong)active << 32 | word;
    $barrier
    const $ulong found = scratch[($uint)source < 32 && at < $local_count() ? at : index];
    $barrier
    return found >> 32 != 0 ? ($uint)found : word;
)",
     R"(    const $uint lanes = $ballot(active, scratch), found = $warp_word(word, source);
    return ($uint)source < 32 && (lanes >> source & 1) != 0 ? found : word;
)"},
    {"shuffle", Recipe::by_type, "$T", "$T value, int source, bool active, $scratch",
     R"(    const $ulong bits = $pack(value);
    const $ulong high = sizeof(value) == 8 ? $shuffle_word(($uint)(bits >> 32), source, active, scratch) : 0;
    return $unpack(high << 32 | $shuffle_word(($uint)bits, source, active, scratch));
)"},

    // Combining with the identity makes `min` and `max` pass over a NaN, also where there is nothing else.
    {"sub_group_reduce", Recipe::by_type_and_operation, "$T", "$T value, bool active, $scratch",
     R"(    const int index = $local_index(), first = index & -32;
    scratch[index] = $pack(active ? $combine($identity, value) : $identity);
    $barrier
    if (index == first)
        for (int gap = 16; gap != 0; gap >>= 1)
            for (int at = first; at < first + gap && at + gap < $local_count(); ++at)
                scratch[at] = $pack($combine($unpack(scratch[at]), $unpack(scratch[at + gap])));
    $barrier
    value = $unpack(scratch[first]);
    $barrier
    return value;
)",
     R"(    value = active ? $combine($identity, value) : $identity;
    if (($local_count() & 31) == 0) {
#pragma unroll
        for (int gap = 16; gap != 0; gap >>= 1)
            value = $combine(value, $warp_swap(value, gap));
        return value;
    }
    const int index = $local_index(), room = $local_count() - index;
#pragma unroll
    for (int gap = 16; gap != 0; gap >>= 1) {
        const $T other = $warp_read(value, index + gap);
        value = gap < room ? $combine(value, other) : value;
    }
    return $warp_read(value, 0);
)"},
    {"sub_group_inclusive_scan", Recipe::by_type_and_operation, "$T", "$T value, bool active, $scratch",
     R"(    const int index = $local_index(), first = index & -32;
    scratch[index] = $pack(active ? $combine($identity, value) : $identity);
    $barrier
    if (index == first)
        for (int gap = 1; gap != 32; gap <<= 1)
            for (int at = (first + 32 < $local_count() ? first + 32 : $local_count()) - 1; at - gap >= first; --at)
                scratch[at] = $pack($combine($unpack(scratch[at - gap]), $unpack(scratch[at])));
    $barrier
    value = $unpack(scratch[index]);
    $barrier
    return value;
)",
     R"(    const int lane = $local_index() & 31;
    value = active ? $combine($identity, value) : $identity;
#pragma unroll
    for (int gap = 1; gap != 32; gap <<= 1) {
        const $T other = $warp_read(value, lane - gap);
        value = gap <= lane ? $combine(other, value) : value;
    }
    return value;
)"},
    {"shift_up", Recipe::by_type_and_operation, "$T", "$T value, $scratch", R"(    const int lane = $local_index() & 31;
    value = $shuffle(value, lane - 1, true, scratch);
    return lane != 0 ? value : $identity;
)"},
    {"sub_group_exclusive_scan", Recipe::by_type_and_operation, "$T", "$T value, bool active, $scratch",
     "    return $shift_up($sub_group_inclusive_scan(value, active, scratch), scratch);\n"},

    // Combines the first `count` sub-groups' values, each of which its last work-item has.
    {"across", Recipe::by_type_and_operation, "$T", "$T value, int count, $scratch",
     R"(    const int index = $local_index();
    if ((index & 31) == 31 || index == $local_count() - 1)
        scratch[index >> 5] = $pack(value);
    $barrier
    value = $identity;
    for (int at = 0; at < count; ++at)
        value = $combine(value, $unpack(scratch[at]));
    $barrier
    return value;
)"},
    {"group_reduce", Recipe::by_type_and_operation, "$T", "$T value, bool active, $scratch",
     "    return $across($sub_group_reduce(value, active, scratch), ($local_count() + 31) >> 5, scratch);\n"},
    {"group_inclusive_scan", Recipe::by_type_and_operation, "$T", "$T value, bool active, $scratch",
     R"(    value = $sub_group_inclusive_scan(value, active, scratch);
    return $combine($across(value, $local_index() >> 5, scratch), value);
)"},
    {"group_exclusive_scan", Recipe::by_type_and_operation, "$T", "$T value, bool active, $scratch",
     R"(    value = $sub_group_inclusive_scan(value, active, scratch);
    const $T other = $across(value, $local_index() >> 5, scratch);
    return $combine(other, $shift_up(value, scratch));
)"},
};

} // namespace

std::span<const Recipe> group_recipes() {
    return group_table;
}

} // namespace hotkern::dialect
