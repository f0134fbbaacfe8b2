#include "backend/artifact.hpp"

#include "backend/binary_check.hpp"

#include <algorithm>
#include <utility>

// The encoding is given in docs/formats.md, with the enumerators' numbers. The binary comes first, so that it is
// aligned and can be given to a driver where it lies.

namespace hotkern::backend {

namespace {

constexpr std::size_t trailer_size = 8;
constexpr std::string_view details_tag = "layout details";
constexpr std::string_view link_tag = "linked";
constexpr std::string_view outside_tag = "outside inputs";
constexpr std::string_view variables_tag = "variables";

void write_type(support::Writer &out, const Type &type) {
    out.number(static_cast<unsigned>(type.kind)).number(static_cast<unsigned>(type.scalar));
    out.number(type.lanes).number(type.size).number(type.alignment);
}

std::uint32_t read_size(support::Reader &in) {
    return static_cast<std::uint32_t>(in.at_most(UINT32_MAX));
}

Type read_type(support::Reader &in) {
    return {in.choice(TypeKind::structure), in.choice(Scalar::f64), static_cast<std::uint8_t>(in.at_most(16)),
            read_size(in), read_size(in)};
}

void write_parameter(support::Writer &out, const Parameter &parameter) {
    out.text(parameter.name).number(static_cast<unsigned>(parameter.kind)).number(parameter.is_const ? 1 : 0);
    write_type(out, parameter.type);
    out.text(parameter.type_name);
}

Parameter read_parameter(support::Reader &in) {
    return {std::string(in.text()), in.choice(ParameterKind::sampler), in.at_most(1) != 0, read_type(in),
            std::string(in.text())};
}

void write_variable(support::Writer &out, const VariableEntry &variable) {
    write_parameter(out, variable.element);
    out.list(variable.extents, [&](std::size_t extent) { out.number(extent); });
    out.text(variable.symbol).number(variable.origin);
}

VariableEntry read_variable(support::Reader &in) {
    return {read_parameter(in), in.list([&]() -> std::size_t { return in.number(); }), std::string(in.text()),
            in.number()};
}

void write_kernel(support::Writer &out, const KernelEntry &kernel) {
    out.text(kernel.signature.name).text(kernel.symbol);
    out.list(kernel.signature.parameters, [&](const Parameter &parameter) { write_parameter(out, parameter); });
}

KernelEntry read_kernel(support::Reader &in) {
    KernelEntry kernel;
    kernel.signature.name = in.text();
    kernel.symbol = in.text();
    kernel.signature.parameters = in.list([&] { return read_parameter(in); });
    return kernel;
}

void write_details(support::Writer &out, const Layout::Member &member) {
    write_type(out.number(static_cast<unsigned>(member.presence)), member.element);
    for (const std::uint32_t extent : member.extents)
        out.number(extent);
    out.number(member.has_unlisted_sibling ? 1 : 0);
}

void read_details(support::Reader &in, Layout::Member &member) {
    member.presence = in.choice(Layout::Presence::absent);
    member.element = read_type(in);
    for (std::uint32_t &extent : member.extents)
        extent = read_size(in);
    member.has_unlisted_sibling = in.at_most(1) != 0;
}

bool take_tag(support::Reader &in, std::string_view tag) {
    const bool is_there = in.rest().starts_with(tag);
    in.raw(is_there ? tag.size() : 0);
    return is_there;
}

bool has_link_details(const Artifact &artifact) {
    return !artifact.input_logs.empty() || std::any_of(artifact.kernels.begin(), artifact.kernels.end(),
                                                       [](const KernelEntry &kernel) { return kernel.origin != 0; });
}

/// The parts that follow the load options.
void write_extensions(support::Writer &out, const Artifact &artifact) {
    if (has_link_details(artifact)) {
        out.raw(link_tag).texts(artifact.input_logs);
        for (const KernelEntry &kernel : artifact.kernels)
            out.number(kernel.origin);
    }
    if (!artifact.outside_inputs.empty())
        out.raw(outside_tag).text(artifact.bypass_reason).list(artifact.outside_inputs, [&](const auto &field) {
            out.text(field.label).text(field.value);
        });
    if (!artifact.variables.empty())
        out.raw(variables_tag).list(artifact.variables, [&](const auto &variable) { write_variable(out, variable); });
}

void read_extensions(support::Reader &in, Artifact &artifact) {
    if (take_tag(in, link_tag)) {
        artifact.input_logs = in.texts();
        for (KernelEntry &kernel : artifact.kernels)
            kernel.origin = in.number();
    }
    if (take_tag(in, outside_tag)) {
        artifact.bypass_reason = in.text();
        artifact.outside_inputs = in.list([&] {
            return support::Field{std::string(in.text()), std::string(in.text())};
        });
    }
    if (take_tag(in, variables_tag))
        artifact.variables = in.list([&] { return read_variable(in); });
}

} // namespace

SharedBytes SharedBytes::of(std::string bytes) {
    auto owner = std::make_shared<const std::string>(std::move(bytes));
    return {*owner, owner};
}

std::string serialise(const Artifact &artifact) {
    support::Writer out;
    out.raw(artifact.binary.view).number(static_cast<unsigned>(artifact.format)).text(artifact.source.view);
    out.list(artifact.kernels, [&](const KernelEntry &kernel) { write_kernel(out, kernel); });
    out.text(artifact.log).texts(artifact.variants);
    out.list(artifact.layouts, [&](const Layout &layout) {
        out.list(layout.members,
                 [&](const Layout::Member &member) { write_type(out.number(member.offset), member.type); });
    });
    if (!artifact.layouts.empty() && artifact.layouts[0].is_detailed) {
        out.raw(details_tag);
        for (const Layout &layout : artifact.layouts)
            for (const Layout::Member &member : layout.members)
                write_details(out, member);
    }
    if (artifact.load_options || has_link_details(artifact) || !artifact.outside_inputs.empty() ||
        !artifact.variables.empty())
        write_extensions(out.text(artifact.load_options.value_or("")), artifact);
    return out.fixed(artifact.binary.view.size()).take();
}

Artifact parse_artifact(const SharedBytes &bytes) {
    if (bytes.view.size() < trailer_size)
        throw support::FormatError("the artifact is cut short");
    const std::size_t body_size = bytes.view.size() - trailer_size;
    support::Reader in(bytes.view.substr(0, body_size));

    Artifact artifact;
    artifact.binary = {in.raw(support::Reader(bytes.view.substr(body_size)).fixed()), bytes.owner};
    artifact.format = in.choice(Format::object);
    artifact.source = {in.text(), bytes.owner};
    artifact.kernels = in.list([&] { return read_kernel(in); });
    if (is_broken_binary(artifact.binary.view, artifact.kernels.size()))
        throw support::FormatError("the driver left files out of its binary");
    artifact.log = in.text();
    artifact.variants = in.texts();
    artifact.layouts = in.list([&] {
        return Layout{in.list([&] { return Layout::Member{read_size(in), read_type(in)}; })};
    });
    if (take_tag(in, details_tag)) {
        for (Layout &layout : artifact.layouts) {
            layout.is_detailed = true;
            for (Layout::Member &member : layout.members)
                read_details(in, member);
        }
    }
    if (!in.rest().empty())
        artifact.load_options = in.text();
    read_extensions(in, artifact);
    return artifact;
}

} // namespace hotkern::backend
