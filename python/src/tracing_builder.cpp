// The IR's builder, as the translator sees it.

#include "tracing.hpp"

namespace hotkern::python {

namespace {

using detail::Builder;
using Node = std::uint32_t;
using Nodes = std::vector<Node>;

// In the order of the enumerators.
constexpr std::string_view operator_words[] = {
    "add",          "subtract",    "multiply",   "divide",     "remainder", "true_divide",   "floor_divide",
    "floor_modulo", "power",       "min",        "max",        "bit_and",   "bit_or",        "bit_xor",
    "shift_left",   "shift_right", "less",       "less_equal", "greater",   "greater_equal", "equal",
    "not_equal",    "logical_and", "logical_or", "negate",     "bit_not",   "logical_not"};
constexpr std::string_view work_item_words[] = {"global_id",    "local_id",           "group_id",
                                                "global_size",  "local_size",         "group_count",
                                                "sub_group_id", "sub_group_local_id", "sub_group_count"};
constexpr std::string_view atomic_words[] = {
    "add", "subtract", "min", "max", "bit_and", "bit_or", "bit_xor", "exchange", "compare_exchange", "load", "store"};
constexpr std::string_view space_words[] = {"global", "shared", "thread"};
constexpr std::string_view shuffle_words[] = {"from", "up", "down", "butterfly"};
constexpr std::string_view distribution_words[] = {"bits", "uniform", "normal"};
constexpr std::string_view combine_words[] = {"add", "multiply", "min", "max", "bit_and", "bit_or", "bit_xor"};
constexpr std::string_view collective_words[] = {
    "sub_group_barrier",        "shuffle",   "ballot",       "sub_group_reduce",     "sub_group_inclusive_scan",
    "sub_group_exclusive_scan", "group_any", "group_reduce", "group_inclusive_scan", "group_exclusive_scan"};

template <class Enum, auto Last, std::size_t Count>
Enum enumerator(const std::string_view (&words)[Count], std::string_view word) {
    static_assert(static_cast<std::size_t>(Last) + 1 == Count);
    const auto *const found = std::find(words, words + Count, word);
    if (found == words + Count)
        throw ArgumentError("the builder has no operation " + std::string(word));
    return static_cast<Enum>(found - words);
}

std::vector<detail::Ref> refs_of(const LentBuilder &self, const Nodes &nodes) {
    std::vector<detail::Ref> refs;
    for (const Node node : nodes)
        refs.push_back(self.ref(node));
    return refs;
}

Nodes nodes_of(detail::Refs refs) {
    Nodes nodes;
    nodes.reserve(refs.size());
    for (const detail::Ref ref : refs)
        nodes.push_back(ref.node);
    return nodes;
}

/// What Python passes for a parameter of the builder, and how that becomes it.
template <class T>
struct FromPython {
    using Given = T;
    static T take(const LentBuilder &, T value) { return value; }
};
template <>
struct FromPython<detail::Ref> {
    using Given = Node;
    static detail::Ref take(const LentBuilder &self, Node node) { return self.ref(node); }
};
template <>
struct FromPython<detail::Refs> {
    using Given = const Nodes &;
    static auto take(const LentBuilder &self, const Nodes &nodes) { return refs_of(self, nodes); }
};
template <class Enum, Enum Last, const auto &Words>
struct FromWord {
    using Given = std::string_view;
    static Enum take(const LentBuilder &, std::string_view word) { return enumerator<Enum, Last>(Words, word); }
};
template <>
struct FromPython<detail::Operator> : FromWord<detail::Operator, detail::Operator::logical_not, operator_words> {};
template <>
struct FromPython<detail::WorkItem> : FromWord<detail::WorkItem, detail::WorkItem::sub_group_count, work_item_words> {};
template <>
struct FromPython<detail::Atomic> : FromWord<detail::Atomic, detail::Atomic::store, atomic_words> {};
template <>
struct FromPython<detail::Space> : FromWord<detail::Space, detail::Space::thread, space_words> {};
template <>
struct FromPython<detail::Shuffle> : FromWord<detail::Shuffle, detail::Shuffle::butterfly, shuffle_words> {};
template <>
struct FromPython<detail::Distribution>
    : FromWord<detail::Distribution, detail::Distribution::normal, distribution_words> {};
template <>
struct FromPython<Combine> : FromWord<Combine, Combine::bit_xor, combine_words> {};
template <>
struct FromPython<detail::Collective>
    : FromWord<detail::Collective, detail::Collective::group_exclusive_scan, collective_words> {};

template <class Result, class... Parameters>
auto lend(auto method) {
    return [method](LentBuilder &self, typename FromPython<Parameters>::Given... given) -> decltype(auto) {
        if constexpr (std::is_same_v<Result, detail::Ref>)
            return Node{(self.builder->*method)(FromPython<Parameters>::take(self, given)...).node};
        else if constexpr (std::is_same_v<Result, std::vector<detail::Ref>>)
            return nodes_of((self.builder->*method)(FromPython<Parameters>::take(self, given)...));
        else
            return (self.builder->*method)(FromPython<Parameters>::take(self, given)...);
    };
}

template <class Result, class... Parameters>
auto lent(Result (Builder::*method)(Parameters...)) {
    return lend<Result, Parameters...>(method);
}

template <class Result, class... Parameters>
auto lent(Result (Builder::*method)(Parameters...) const) {
    return lend<Result, Parameters...>(method);
}

} // namespace

void bind_tracing_builder(nb::module_ &module) {
    using detail::Operator;
    using detail::Ref;
    nb::class_<LentBuilder>(module, "Builder", "Records a traced kernel. Nodes are numbers, and 0 is none.")
        .def("at",
             [](LentBuilder &self, const std::string &file, unsigned line) {
                 self.builder->at({file.c_str(), line});
             })
        .def(
            "mark", [](LentBuilder &self) { return self.builder->integer(0).node; }, "A number above all nodes so far.")
        .def("is_array",
             [](LentBuilder &self, Node node) { return self.builder->kind(self.ref(node)) == detail::RefKind::array; })
        .def("literal",
             [](LentBuilder &self, const Type &type, const nb::bytes &bytes) {
                 if (bytes.size() != type.size)
                     throw ArgumentError("these bytes are no " + to_string(type));
                 return self.builder->literal(type, bytes.data()).node;
             })
        .def("choose",
             [](LentBuilder &self, Node condition, const Anything &if_true, const Anything &if_false) {
                 const auto side = [&](const Anything &record) {
                     return [&] { return self.ref(nb::cast<Node>(record())); };
                 };
                 return self.builder->choose(self.ref(condition), side(if_true), side(if_false)).node;
             })
        .def("array",
             [](LentBuilder &self, std::string_view space, const Type &type, const std::vector<std::size_t> &extents) {
                 return self.builder->array(FromPython<detail::Space>::take(self, space), type, extents).node;
             })
        .def(
            "native",
            [](LentBuilder &self, const Type *result, const Nodes &arguments, const std::string &opencl,
               const std::string &cuda, const std::string &opencl_preamble, const std::string &cuda_preamble) {
                return self.builder
                    ->native(result != nullptr ? *result : type_of<void>(),
                             {opencl, cuda, opencl_preamble, cuda_preamble}, refs_of(self, arguments))
                    .node;
            },
            "result"_a.none(), "arguments"_a, "opencl"_a = "", "cuda"_a = "", "opencl_preamble"_a = "",
            "cuda_preamble"_a = "")
        .def("collective_with",
             [](LentBuilder &self, std::string_view what, const Nodes &values, const Anything &combine,
                const Nodes &initial) {
                 const auto record = [&](detail::Refs left, detail::Refs right) {
                     return refs_of(self, nb::cast<Nodes>(combine(nodes_of(left), nodes_of(right))));
                 };
                 return nodes_of(self.builder->collective(FromPython<detail::Collective>::take(self, what),
                                                          refs_of(self, values), record, refs_of(self, initial)));
             })
        .def("algebra",
             [](LentBuilder &self, std::string_view function, std::size_t rows, const Nodes &a, const Nodes &b) {
                 return nodes_of(self.builder->algebra(function, rows, refs_of(self, a), refs_of(self, b)));
             })
        .def("fix_extent", lent(&Builder::fix_extent))
        .def("type", lent(&Builder::type), nb::rv_policy::reference)
        .def("unary", lent(nb::overload_cast<Operator, Ref>(&Builder::apply)))
        .def("binary", lent(nb::overload_cast<Operator, Ref, Ref>(&Builder::apply)))
        .def("name", lent(&Builder::name))
        .def("is_weak", lent(&Builder::is_weak))
        .def("math", lent(&Builder::math))
        .def("select", lent(&Builder::select))
        .def("cast", lent(&Builder::cast))
        .def("bit_cast", lent(&Builder::bit_cast))
        .def("compose", lent(&Builder::compose))
        .def("work_item", lent(&Builder::work_item))
        .def("member", lent(&Builder::member))
        .def("part", lent(&Builder::part))
        .def("variable", lent(&Builder::variable))
        .def("function_variable", lent(&Builder::function_variable))
        .def("read", lent(&Builder::read))
        .def("assign", lent(&Builder::assign))
        .def("atomic", lent(&Builder::atomic))
        .def("rank", lent(&Builder::rank))
        .def("size", lent(&Builder::size))
        .def("extent", lent(&Builder::extent))
        .def("element", lent(&Builder::element))
        .def("flat_element", lent(&Builder::flat_element))
        .def("begin_if", lent(&Builder::begin_if))
        .def("begin_else", lent(&Builder::begin_else))
        .def("begin_loop", lent(&Builder::begin_loop))
        .def("begin_range", lent(&Builder::begin_range))
        .def("end", lent(&Builder::end))
        .def("break_unless", lent(&Builder::break_unless))
        .def("break_loop", lent(&Builder::break_))
        .def("continue_loop", lent(&Builder::continue_))
        .def("return_value", lent(&Builder::return_))
        .def("require", lent(&Builder::require))
        .def("barrier", lent(&Builder::barrier))
        .def("fence", lent(&Builder::fence))
        .def("shuffle", lent(&Builder::shuffle))
        .def("collective", lent(nb::overload_cast<detail::Collective, Ref, Combine>(&Builder::collective)))
        .def("vote", lent(&Builder::vote))
        .def("random", lent(&Builder::random))
        .def("load_run", lent(&Builder::load_run))
        .def("store_run", lent(&Builder::store_run))
        .def("print", lent(&Builder::print));
}

} // namespace hotkern::python
