#include "backend/opencl/layouts.hpp"

#include "backend/opencl/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::backend::opencl {

namespace {

// An array differs from what it decays to. `__hotkern_element` takes one dimension off, and leaves other types alone.
constexpr std::string_view array_macros = R"(
#define __hotkern_is_array(__hotkern_t) \
    (!__builtin_types_compatible_p(__hotkern_t, __typeof__((0, *(__hotkern_t *)0))) && \
     __builtin_classify_type(*(__hotkern_t *)0) == 5)
#define __hotkern_element(__hotkern_t) \
    __typeof__(*__builtin_choose_expr(__hotkern_is_array(__hotkern_t), *(__hotkern_t *)0, (__hotkern_t *)0))
)";

/// The places of a member's values in its result. Each type has the three values of a `type_query`.
enum Value : std::size_t { whole_type = 0, element_type = 3, first_extent = 6, member_offset = 9, holder_size = 10 };

/// The struct of which `path` names a member.
std::string holder_type(const LayoutQuery &query, std::string_view path) {
    const std::string_view holder = holder_of(path);
    return holder.empty() ? query.type_name : fmt::format("__typeof__((0, (({} *)0)->{}))", query.type_name, holder);
}

ProbeQuery member_query(const LayoutQuery &query, const std::string &path, std::size_t number) {
    const auto level = [&](int dimensions_off) {
        return fmt::format("__hotkern_member_{}_{}", number, dimensions_off);
    };
    ProbeQuery asked = type_query(level(0));
    asked.declarations = fmt::format("typedef __typeof__((({} *)0)->{}) {};\n", query.type_name, path, level(0));
    for (std::string &expression : type_query(level(3)).expressions)
        asked.expressions.push_back(std::move(expression));
    for (int outer = 0; outer != 3; ++outer) {
        asked.declarations += fmt::format("typedef __hotkern_element({}) {};\n", level(outer), level(outer + 1));
        asked.expressions.push_back(
            fmt::format("__hotkern_is_array({0}) ? sizeof({0}) / sizeof({1}) : 0", level(outer), level(outer + 1)));
    }
    asked.expressions.push_back(fmt::format("__builtin_offsetof({}, {})", query.type_name, path));
    asked.expressions.push_back(fmt::format("sizeof({})", holder_type(query, path)));
    return asked;
}

Layout::Member member_in(const ProbeResult &result) {
    Layout::Member member;
    if (result.values.empty()) {
        member.presence = Layout::Presence::absent;
        return member;
    }
    const auto from = [&](std::size_t place) { return result.values.begin() + static_cast<std::ptrdiff_t>(place); };
    member.offset = result.values[member_offset];
    member.type = reflected_type({{from(whole_type), from(element_type)}});
    member.element = reflected_type({{from(element_type), from(first_extent)}});
    std::copy(from(first_extent), from(member_offset), member.extents);
    return member;
}

class LayoutReader {
public:
    LayoutReader(const Site &site, const CompileRequest &request, const LayoutQuery &query)
        : site_(site), request_(request), query_(query) {}

    Layout read() {
        // A macro with a member's name has renamed it, if it came before the struct, and hides it otherwise.
        std::vector<ProbeResult> results = ask_for_members();
        const auto is_refused = [](const ProbeResult &result) { return result.values.empty(); };
        for (std::size_t index = 0; index < results.size(); ++index)
            if (is_refused(results[index]))
                hidden_names_ += query_.members[index] + ' ';
        if (!hidden_names_.empty()) {
            const std::vector<ProbeResult> without_macros = ask_for_members();
            for (std::size_t index = 0; index < results.size(); ++index)
                if (is_refused(results[index]))
                    results[index] = without_macros[index];
        }

        layout_.is_detailed = true;
        for (const ProbeResult &result : results)
            layout_.members.push_back(member_in(result));
        if (std::none_of(results.begin(), results.end(), is_refused))
            look_for_others(results);
        return std::move(layout_);
    }

private:
    Probe new_probe() const {
        Probe probe = type_probe(site_.hardware->info);
        protect_names("typedef " + query_.type_name + ' ' + hidden_names_, probe);
        return probe;
    }

    std::vector<ProbeResult> ask(const Probe &probe) const {
        return reflect(site_, request_, probe, preferred_method(*site_.hardware));
    }

    std::vector<ProbeResult> ask_for_members() const {
        Probe probe = new_probe();
        probe.declarations += array_macros;
        for (const std::string &path : query_.members)
            probe.queries.push_back(member_query(query_, path, probe.queries.size()));
        return ask(probe);
    }

    /// Whether the members, in the order of their offsets, leave room in a struct of `size` bytes and do not overlap.
    bool leave_room(const std::vector<std::size_t> &members, std::uint32_t size) const {
        std::uint32_t end = 0;
        std::uint32_t covered = 0;
        for (const std::size_t index : members) {
            const Layout::Member &member = layout_.members[index];
            if (member.offset < end)
                return false;
            end = member.offset + member.type.size;
            covered += member.type.size;
        }
        return covered < size;
    }

    /// C cannot list a struct's members, but it can count them. Given an initialiser for each known member and one
    /// more, an array of the struct gets a second element only if no other member takes one. If one does, the
    /// initialisers may also not fit, so a second query shows that they do fit where they are designated.
    void look_for_others(const std::vector<ProbeResult> &results) {
        std::map<std::string_view, std::vector<std::size_t>> by_holder;
        for (std::size_t index = 0; index < results.size(); ++index)
            by_holder[holder_of(query_.members[index])].push_back(index);
        Probe probe = new_probe();
        std::vector<std::size_t> asked;
        for (auto &[holder, members] : by_holder) {
            std::sort(members.begin(), members.end(), [&](std::size_t a, std::size_t b) {
                return layout_.members[a].offset < layout_.members[b].offset;
            });
            if (!leave_room(members, results[members[0]].values[holder_size]))
                continue;
            std::string in_order;
            std::string designated;
            for (const std::size_t index : members) {
                const std::string name = query_.members[index].substr(holder.empty() ? 0 : holder.size() + 1);
                const char *const zero = layout_.members[index].type.kind == TypeKind::scalar ? "0" : "{}";
                designated += fmt::format("[0].{} = {}, ", name, zero);
                in_order = in_order.empty() ? designated : fmt::format("{}{}, ", in_order, zero);
            }
            const std::string type = holder_type(query_, query_.members[members[0]]);
            for (const std::string &list : {in_order + "{}", designated + "[1] = {}"})
                probe.queries.push_back({{fmt::format("sizeof(({0}[]){{{1}}}) > sizeof({0})", type, list)}});
            asked.push_back(members[0]);
        }
        if (asked.empty())
            return;
        const std::vector<ProbeResult> counted = ask(probe);
        const auto spills = [&](std::size_t place) { return counted[place].values == std::vector{1U}; };
        for (std::size_t index = 0; index < asked.size(); ++index)
            layout_.members[asked[index]].has_unlisted_sibling = !spills(2 * index) && spills(2 * index + 1);
    }

    const Site &site_;
    const CompileRequest &request_;
    const LayoutQuery &query_;
    std::string hidden_names_;
    Layout layout_;
};

} // namespace

std::vector<Layout> read_layouts(const Site &site, const CompileRequest &request) {
    std::vector<Layout> layouts;
    for (LayoutQuery query : request.layouts) {
        query.type_name = std::string(stored_type(query.type_name));
        layouts.push_back(LayoutReader(site, request, query).read());
    }
    return layouts;
}

} // namespace hotkern::backend::opencl
