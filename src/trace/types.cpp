#include "trace/types.hpp"

namespace hotkern::trace {

const Type &canonical(const Type &type) {
    if (type.kind == TypeKind::complex)
        return complex_type_of(type.scalar);
    if (type.kind != TypeKind::structure)
        return type_of(type.scalar, type.kind == TypeKind::vector ? type.lanes : 1);
    if (type.member_count != 0)
        return type;
    if (type.scalar == Scalar::none || type.lanes == 1)
        return make_struct_type("Opaque", type.size, type.alignment, {{"bytes", &type_of(Scalar::u8), 0, {type.size}}});
    static constexpr const char *names[] = {"x", "y", "z", "w"};
    const Type &lane = type_of(type.scalar);
    std::vector<Member> members;
    for (std::uint32_t index = 0; index != type.lanes; ++index)
        members.push_back({names[index], &lane, index * lane.size});
    return make_struct_type("Lanes", type.size, type.alignment, members);
}

unsigned rank_of(const Member &member) {
    unsigned rank = 0;
    while (rank != 3 && member.extents[rank] != 0)
        ++rank;
    return rank;
}

} // namespace hotkern::trace
