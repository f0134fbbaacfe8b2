#include "runtime/launch/layout_check.hpp"
#include "runtime/cache/cache_for.hpp"

#include "dialect/types.hpp"
#include "runtime/launch/minifloat.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/launch/type_match.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

// Each comparison gives the first difference as the end of a sentence, or an empty text if there is none.

namespace hotkern::runtime {

namespace {

using backend::Layout;
using Extents = std::vector<std::uint32_t>;

struct FlatMember {
    std::string path;
    std::size_t offset = 0;
    const Member *member = nullptr;
    const Type *holder = nullptr;
};

std::string first_element_of(std::string path, const std::uint32_t (&extents)[3]) {
    for (const std::uint32_t extent : extents)
        path += extent != 0 ? "[0]" : "";
    return path;
}

/// Inner members come before the struct that holds them, so that the innermost difference is the one named.
void flatten_members(const Type &type, const std::string &prefix, std::size_t base, std::vector<FlatMember> &flat) {
    for (const Member &member : std::span(type.members, type.member_count)) {
        dialect::require_identifier(member.name, fmt::format("a member of {}", to_string(type)));
        flatten_members(*member.type, first_element_of(prefix + member.name, member.extents) + ".",
                        base + member.offset, flat);
        flat.push_back({prefix + member.name, base + member.offset, &member, &type});
    }
}

/// True too where either is not known. A 16-bit float is declared as its bits where a struct cannot hold one.
bool stores_alike(Scalar host, Scalar device) {
    const bool is_stored_as_bits = (host == Scalar::f16 || host == Scalar::bf16) && device == Scalar::u16;
    return is_stored_as_bits || type_fits(type_of(host), type_of(device), Held::in_array);
}

/// Those of 1 are left out. With `lanes_too`, the element's lanes are the last dimension, padding included.
Extents shape_of(const std::uint32_t (&extents)[3], const Type &element, bool lanes_too) {
    Extents shape(std::begin(extents), std::end(extents));
    if (lanes_too)
        shape.push_back(element.size / type_of(element.scalar).size);
    std::erase_if(shape, [](std::uint32_t extent) { return extent <= 1; });
    return shape;
}

std::string array_text(const Type &element, const std::uint32_t (&extents)[3]) {
    std::string text = to_string(element);
    for (const std::uint32_t extent : extents)
        text += extent != 0 ? fmt::format("[{}]", extent) : "";
    return text;
}

bool has_gaps(const Type &type) {
    std::size_t covered = 0;
    for (const Member &member : std::span(type.members, type.member_count))
        covered += member.count() == 1 && member.type->lanes == 3 ? 3 * type_of(member.type->scalar).size
                                                                  : member.type->size * member.count();
    return covered < type.size;
}

class LayoutComparison {
public:
    LayoutComparison(const LayoutSubject &subject, const Type &host)
        : subject_(subject), wanted_(subject.wanted), host_(host) {}

    std::string difference() const {
        if (host_.member_count == 0)
            return host_.size == wanted_.type.size ? lanes_difference(host_, "", 0) : ""; // the caller names the sizes
        std::string found = members_difference();
        if (found.empty() && host_.size != wanted_.type.size)
            found = fmt::format("it has {} bytes on the host and {} on the device", host_.size, wanted_.type.size);
        return found;
    }

private:
    std::optional<Layout> ask(std::vector<std::string> paths) const {
        const support::LogScope scope = log_scope(subject_.built.plan->configuration);
        std::optional<Layout> layout =
            ask_layout(subject_.built, {subject_.owner, subject_.parameter, wanted_.type_name, std::move(paths)});
        if (!layout && (host_.kind != TypeKind::structure || host_.member_count != 0))
            support::warn_once(fmt::format("layout {}", wanted_.type_name),
                               fmt::format("{} is checked by size alone: its members' offsets are not in the cache or "
                                           "a bundle, and no compiler may be used",
                                           wanted_.type_name));
        return layout;
    }

    std::string members_difference() const {
        std::vector<FlatMember> members;
        flatten_members(host_, "", 0, members);
        std::vector<std::string> paths(members.size());
        std::transform(members.begin(), members.end(), paths.begin(), [](const FlatMember &flat) { return flat.path; });
        const std::optional<Layout> layout = ask(std::move(paths));
        if (!layout)
            return "";
        for (std::size_t index = 0; index < members.size(); ++index)
            if (std::string found = member_difference(members[index], layout->members[index], layout->is_detailed);
                !found.empty())
                return found;
        return coverage_difference(members, *layout);
    }

    std::string member_difference(const FlatMember &host, const Layout::Member &device, bool is_detailed) const {
        const Type &type = *host.member->type;
        if (device.presence == Layout::Presence::absent)
            return fmt::format("the device's struct has no member '{}'", host.path);
        if (device.presence != Layout::Presence::bit_field && host.offset != device.offset)
            return fmt::format("member '{}' is at offset {} on the host and {} on the device", host.path, host.offset,
                               device.offset);
        const std::size_t size = type.size * host.member->count();
        const bool is_array = host.member->extents[0] != 0 || device.extents[0] != 0;
        const bool is_short_vector = !is_array && type.lanes == 3 && device.type.lanes == 3 && size > device.type.size;
        const Type &element = is_detailed ? device.element : device.type;
        const auto both = [&](std::string_view remedy) {
            return fmt::format("member '{}' is {} on the host and {} on the device{}", host.path,
                               array_text(type, host.member->extents), array_text(element, device.extents), remedy);
        };
        if (size != device.type.size && !is_short_vector)
            return both(fmt::format(" ({} bytes and {})", size, device.type.size));
        if (!is_detailed) // an entry of the first release tells no more of an array than its numbers
            return stores_alike(type.scalar, element.scalar) ? "" : both("");

        if (element.kind == TypeKind::structure)
            return struct_member_difference(host, device)
                .value_or(both(". Describe it as a struct with those members"));
        if (type.scalar == Scalar::none) { // a pointer on the host is just its bytes
            const bool fits = type.member_count == 0 && element.scalar == Scalar::u64 && type.size == element.size;
            Type whole = element; // a struct of lanes may stand for an array of them
            if (element.lanes == 1 && type.size > element.size && type.size / element.size <= UINT8_MAX)
                whole = {TypeKind::vector, element.scalar, static_cast<std::uint8_t>(type.size / element.size),
                         type.size};
            return fits || type_fits(type, whole, Held::in_array) ? "" : both("");
        }
        if (!stores_alike(type.scalar, element.scalar))
            return both("");
        // One dimension has the order of any other shape's elements.
        const Extents host_shape = shape_of(host.member->extents, type, true);
        const Extents device_shape = shape_of(device.extents, element, true);
        return host_shape == device_shape || host_shape.size() <= 1 || device_shape.size() <= 1 ? "" : both("");
    }

    /// For a member of the right size whose elements are structs on the device. Nothing if the types cannot agree.
    std::optional<std::string> struct_member_difference(const FlatMember &host, const Layout::Member &device) const {
        Type type = *host.member->type;
        const bool is_bytes = type.size == 1 && (type.scalar == Scalar::u8 || type.scalar == Scalar::i8);
        if (is_bytes)
            return "";
        Extents shape = shape_of(host.member->extents, type, false);
        if (type.kind == TypeKind::scalar && !shape.empty() && shape.back() <= 4) { // a short row may be a vector
            type = {TypeKind::vector, type.scalar, static_cast<std::uint8_t>(shape.back()), shape.back() * type.size};
            shape.pop_back();
        }
        const Extents device_shape = shape_of(device.extents, device.element, false);
        if (type.kind == TypeKind::scalar || type.size != device.element.size ||
            (shape != device_shape && shape.size() > 1 && device_shape.size() > 1))
            return std::nullopt;
        if (type.lanes < 2) // its own members were compared already, or it is opaque
            return "";
        return lanes_difference(type, first_element_of(host.path, device.extents) + ".", host.offset);
    }

    /// Where the first spelling starts whose last name ends a declaration in the source; else 0.
    std::size_t likeliest_spelling(const std::vector<std::string> &names, std::size_t lanes) const {
        const std::string_view text = subject_.built.artifact.source.view;
        for (std::size_t first = 0; first < names.size(); first += lanes) {
            const std::string &last = names[first + lanes - 1];
            if (support::contains(text, ' ' + last + ';') || support::contains(text, ',' + last + ';'))
                return first;
        }
        return 0;
    }

    /// Holds a vector or a complex number against the device's struct of its size, whose members are at `prefix`.
    std::string lanes_difference(const Type &host, const std::string &prefix, std::size_t base) const {
        // Libraries' complex classes hide their members.
        const char *const complex_name = host.scalar == Scalar::f32 ? "complex<float>" : "complex<double>";
        if (prefix.empty() && host.kind == TypeKind::complex && wanted_.type_name.ends_with(complex_name))
            return "";
        // Some drivers print a line for each question that does not compile, so the likeliest names go first, alone.
        std::vector<std::string> names = lane_names(host);
        const auto lanes = static_cast<std::ptrdiff_t>(host.lanes);
        if (const std::size_t likely = likeliest_spelling(names, host.lanes); likely != 0)
            std::swap_ranges(names.begin(), names.begin() + lanes, names.begin() + static_cast<std::ptrdiff_t>(likely));
        std::vector<std::string> paths(names.size());
        std::transform(names.begin(), names.end(), paths.begin(),
                       [&](const std::string &name) { return prefix + name; });
        std::optional<Layout> layout = ask({paths.begin(), paths.begin() + lanes});
        if (layout && layout->members[0].presence == Layout::Presence::absent && paths.size() > host.lanes)
            layout = ask(paths);
        if (!layout)
            return prefix.empty() && !stores_alike(host.scalar, wanted_.type.scalar) ? "its numbers differ in type"
                                                                                     : "";

        const std::size_t lane_size = type_of(host.scalar).size;
        std::vector<bool> is_found(host.lanes);
        for (std::size_t index = 0; index < layout->members.size(); ++index) {
            const Layout::Member &device = layout->members[index];
            const std::size_t lane = index % host.lanes;
            if (device.presence == Layout::Presence::absent)
                continue;
            if (device.presence == Layout::Presence::bit_field || device.type.kind != TypeKind::scalar ||
                !stores_alike(host.scalar, device.type.scalar))
                return fmt::format("member '{}' is {} on the host and {} on the device", paths[index],
                                   to_string(type_of(host.scalar)), to_string(device.type));
            if (device.offset != base + lane * lane_size)
                return fmt::format("member '{}' is at offset {} on the host and {} on the device", paths[index],
                                   base + lane * lane_size, device.offset);
            if (device.has_unlisted_sibling && host.lanes * lane_size < host.size)
                return "the device's struct has a member where the host has only padding";
            is_found[lane] = true;
        }
        const auto missing =
            static_cast<std::size_t>(std::find(is_found.begin(), is_found.end(), false) - is_found.begin());
        // A struct that is not described promises no names.
        if (missing == host.lanes || host.kind == TypeKind::structure)
            return "";
        return fmt::format("the device's struct has no member '{}'. Pass a struct with the device's members",
                           prefix + lane_names(host)[missing]);
    }

    /// Whether hotkern declared the struct with members that only fill its gaps.
    bool has_declared_gaps(const Type &type) const {
        const detail::ArtifactState &built = subject_.built;
        for (const dialect::StructSlot &slot : dialect::struct_slots(type, dialect::of(built.plan->target.api)))
            if (const std::string name = dialect::gap_name(slot); slot.gap != 0)
                return support::contains(built.plan->preamble, name) ||
                       support::contains(built.artifact.source.view, name);
        return false;
    }

    /// Looks for members of the device that lie where the host has none.
    std::string coverage_difference(const std::vector<FlatMember> &members, const Layout &layout) const {
        for (std::size_t index = 0; index < members.size(); ++index) {
            const FlatMember &host = members[index];
            const std::string_view holder = backend::holder_of(host.path);
            bool has_bit_fields = false;
            bool has_first = false;
            for (std::size_t other = 0; other < members.size(); ++other) {
                if (backend::holder_of(members[other].path) != holder)
                    continue;
                has_first |= members[other].member->offset == 0;
                if (layout.members[other].presence != Layout::Presence::bit_field)
                    continue;
                has_bit_fields = true;
                // No compiler tells where a bit-field lies, so one word of the host stands for a whole run of them.
                if (layout.members[index].presence == Layout::Presence::bit_field &&
                    members[other].offset == host.offset + host.member->type->size)
                    return fmt::format("members '{}' and '{}' are bit-fields on the device, and may share a word. Give "
                                       "the word as one member, or pass the struct's bytes",
                                       host.path, members[other].path);
            }
            const bool lacks_one = !has_first || (layout.members[index].has_unlisted_sibling && !has_bit_fields);
            if (lacks_one && has_gaps(*host.holder) && !has_declared_gaps(*host.holder))
                return fmt::format("{} has a member on the device where the host has only padding. Describe all of "
                                   "its members",
                                   holder.empty() ? "it" : fmt::format("'{}'", holder));
        }
        return "";
    }

    const LayoutSubject &subject_;
    const Parameter &wanted_;
    const Type &host_;
};

/// Whether the device compiler must be asked about the struct's members.
bool has_members_to_compare(const Parameter &wanted, const Type &host) {
    return wanted.type.kind == TypeKind::structure && wanted.type.size != 0 && !is_minifloat(host) &&
           (host.member_count != 0 || host.lanes >= 2);
}

} // namespace

std::string layout_difference(const LayoutSubject &subject, const Type &host) {
    if (!has_members_to_compare(subject.wanted, host))
        return "";
    std::string difference;
    try {
        difference = LayoutComparison(subject, host).difference();
    } catch (const backend::CompileFailure &failure) {
        if (host.kind == TypeKind::structure && host.member_count == 0)
            return ""; // it is not described, so its size is all that was promised
        difference = fmt::format("the device's struct cannot be inspected:\n{}", failure.what());
    }
    return difference.empty() ? ""
                              : fmt::format("the host's {} is laid out differently: {}", to_string(host), difference);
}

void check_layout(const DeviceKernel &kernel, std::size_t parameter, const Type &host) {
    const Parameter &wanted = kernel.signature->parameters[parameter];
    if (!has_members_to_compare(wanted, host))
        return;
    const std::lock_guard lock(kernel.mutex);
    if (kernel.checked_layouts.contains({parameter, &host}))
        return;
    const std::string difference =
        layout_difference({*kernel.artifact, kernel.signature->name, parameter, wanted}, host);
    if (!difference.empty())
        refuse(kernel, parameter, difference);
    kernel.checked_layouts.emplace(parameter, &host);
}

} // namespace hotkern::runtime
