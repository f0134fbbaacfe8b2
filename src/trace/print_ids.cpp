// Ids and sizes, which a folded kernel works out from the real ones. See runtime/traced/folding.hpp.

#include "trace/printer.hpp"

#include <fmt/core.h>

namespace hotkern::trace {

std::string Printer::folded_group() const {
    const auto real = [&](WorkItem what, std::size_t dimension) {
        return dialect_.work_item(what, dimension, Scalar::u32);
    };
    return fmt::format("({} * {} + {})", real(WorkItem::group_id, 2), real(WorkItem::group_count, 1),
                       real(WorkItem::group_id, 1));
}

std::string Printer::folded_count(std::uint32_t dimension) {
    return '(' + spelling_.type(Scalar::u32) + ')' + refer(symbol_of(Slot{no_argument, Fill::group_count, dimension}));
}

void Printer::print_fold_check() {
    line(fmt::format("if ({} >= {} * {})", folded_group(), folded_count(1), folded_count(2)), none);
    line("    return;", none);
}

std::string Printer::work_item(WorkItem what, std::uint32_t dimension, Scalar index) {
    const auto real = [&](WorkItem part) { return dialect_.work_item(part, dimension, index); };
    if (!options_.is_folded || dimension == 0 || what == WorkItem::local_id || what == WorkItem::local_size)
        return real(what);
    const bool is_id = what == WorkItem::global_id || what == WorkItem::group_id;
    std::string groups = '(' + spelling_.type(index) + ')';
    groups += is_id ? fmt::format("({} {} {})", folded_group(), dimension == 1 ? '%' : '/', folded_count(1))
                    : folded_count(dimension);
    if (what == WorkItem::group_id || what == WorkItem::group_count)
        return groups;
    return fmt::format("({} * {}{})", groups, real(WorkItem::local_size),
                       is_id ? " + " + real(WorkItem::local_id) : "");
}

} // namespace hotkern::trace
