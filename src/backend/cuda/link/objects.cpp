#include "backend/cuda/link/objects.hpp"

#include "backend/cuda/nvrtc/signatures.hpp"
#include "backend/elf.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::backend::cuda {

namespace {

/// In a symbol's `st_other`.
constexpr unsigned char kernel_mark = 0x10;

int kind_of(const LinkInput &input) {
    const std::string_view bytes = input.object.binary.view;
    const auto refuse = [&](const char *why) { return CompileFailure(fmt::format("error: {} {}\n", input.name, why)); };
    if (bytes.starts_with("\177ELF")) {
        if (!is_whole_elf(bytes))
            throw refuse("is cut short");
        if (!is_relocatable_elf(bytes))
            throw refuse("is linked already. Compile it as relocatable code, with nvcc's -dc or -rdc=true");
        if (is_cubin(bytes))
            return link_cubin;
        if (elf_section(bytes, "__nv_relfatbin").empty())
            throw refuse("has no relocatable device code. Compile it with nvcc's -dc or -rdc=true");
        return link_host_object;
    }
    if (bytes.starts_with("\xED\x43\x4E\x7F") || bytes.starts_with("BC\xC0\xDE") ||
        bytes.starts_with("\xDE\xC0\x17\x0B"))
        return link_lto_ir;
    if (bytes.starts_with("\x50\xED\x55\xBA")) {
        // Its header has its own size at 6, and that of the rest at 8.
        if (number_at<std::uint64_t>(bytes, 8) + number_at<std::uint16_t>(bytes, 6) > bytes.size() || bytes.size() < 16)
            throw refuse("is cut short");
        return link_fatbin;
    }
    if (bytes.starts_with("!<arch>\n"))
        return link_library;
    if (support::contains(bytes, ".version") && support::contains(bytes, ".target"))
        return link_ptx;
    throw refuse("is none of LTO-IR, PTX, a cubin, a fatbin, a host object and a library");
}

/// A kernel's section of attributes is a list of records: a format, a kind, and two bytes, which in format 4 count the
/// bytes that follow. A parameter's record has its ordinal at 4, its offset at 6, and its size in the word at 8.
std::vector<EntryPoint::Slot> slots_of(std::string_view cubin, std::string_view symbol) {
    constexpr char sized_format = 4;
    constexpr char parameter = 0x17;
    constexpr char large_parameter = 0x45;
    std::vector<EntryPoint::Slot> slots;
    for (std::string_view rest = elf_section(cubin, fmt::format(".nv.info.{}", symbol)); rest.size() >= 4;) {
        const std::string_view body = rest.substr(4, rest[0] == sized_format ? number_at<std::uint16_t>(rest, 2) : 0);
        if (body.size() >= 12 && (rest[1] == parameter || rest[1] == large_parameter)) {
            const std::size_t ordinal = number_at<std::uint16_t>(body, 4);
            const auto word = number_at<std::uint32_t>(body, 8);
            const std::uint32_t size = rest[1] == parameter ? word >> 18U : word & 0xFFFFU;
            const std::uint32_t multiple = size | number_at<std::uint16_t>(body, 6) | 16U;
            slots.resize(std::max(slots.size(), ordinal + 1));
            slots[ordinal] = {size, multiple & (~multiple + 1)};
        }
        rest.remove_prefix(4 + body.size());
    }
    return slots;
}

} // namespace

std::vector<NvJitLink::Input> checked_inputs(const std::vector<LinkInput> &objects) {
    std::vector<NvJitLink::Input> inputs;
    std::map<std::string_view, std::string_view> definers;
    for (const LinkInput &input : objects) {
        inputs.push_back({input.name, kind_of(input), input.object.binary.view});
        if (inputs.back().kind != link_cubin)
            continue;
        for (const ElfSymbol &symbol : elf_symbols(input.object.binary.view))
            if (symbol.is_defined && symbol.binding == ElfSymbol::Binding::global &&
                !definers.emplace(symbol.name, input.name).second)
                throw CompileFailure(with_readable_symbols(fmt::format(
                    "error: '{}' is defined both in {} and in {}\n", symbol.name, definers[symbol.name], input.name)));
    }
    return inputs;
}

std::vector<KernelEntry> linked_kernels(const std::vector<LinkInput> &objects, std::string_view cubin) {
    std::map<std::string_view, ElfSymbol> unclaimed;
    for (const ElfSymbol &symbol : elf_symbols(cubin))
        if (symbol.is_defined && (symbol.other & kernel_mark) != 0)
            unclaimed.emplace(symbol.name, symbol);

    std::vector<KernelEntry> kernels;
    const auto claim = [&](bool by_declaration) {
        for (std::size_t index = 0; index < objects.size(); ++index) {
            for (const KernelEntry &kernel : objects[index].object.kernels) {
                if ((kernel.origin == KernelEntry::elsewhere) != by_declaration || unclaimed.erase(kernel.symbol) == 0)
                    continue;
                if (by_declaration && !fits(kernel.signature.parameters, {"", slots_of(cubin, kernel.symbol)}))
                    throw CompileFailure(
                        fmt::format("error: {} declares the kernel {} with other parameters than it has\n",
                                    objects[index].name, kernel.symbol));
                kernels.push_back({kernel.signature, kernel.symbol, index});
            }
        }
    };
    claim(false);
    claim(true);
    const auto ready =
        std::find_if(objects.begin(), objects.end(), [](const LinkInput &input) { return input.is_ready; });
    // The device runtime's own kernels are local.
    for (const auto &[name, symbol] : unclaimed)
        if (ready != objects.end() && symbol.binding != ElfSymbol::Binding::local)
            if (std::optional<KernelEntry> kernel = kernel_from_binary({std::string(name), slots_of(cubin, name)}))
                kernels.push_back({std::move(kernel->signature), std::move(kernel->symbol),
                                   static_cast<std::size_t>(ready - objects.begin())});
    return kernels;
}

std::vector<VariableEntry> linked_variables(const std::vector<LinkInput> &objects, std::string_view cubin) {
    std::map<std::string_view, int> definitions; // several sources may each have a static variable of one name
    for (const ElfSymbol &symbol : elf_symbols(cubin))
        definitions[symbol.name] += symbol.is_defined ? 1 : 0;

    std::vector<VariableEntry> variables;
    for (std::size_t index = 0; index < objects.size(); ++index)
        for (const VariableEntry &variable : objects[index].object.variables)
            if (definitions[variable.symbol]-- > 0)
                variables.emplace_back(variable).origin = index;
    return variables;
}

std::string with_readable_symbols(std::string_view log) {
    std::string result;
    for (std::size_t at = 0; (at = log.find("'_Z")) != std::string_view::npos;) {
        const std::size_t end = std::min(log.find('\'', at + 1), log.size() - 1);
        const std::string name = demangle(std::string(log.substr(at + 1, end - at - 1)));
        result.append(log.substr(0, end + 1)).append(name.empty() ? "" : ", which is " + name + ",");
        log.remove_prefix(end + 1);
    }
    return support::replace_all(result.append(log), ",\n", "\n");
}

} // namespace hotkern::backend::cuda
