#include "backend/elf.hpp"

#include "support/hash.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <elf.h>
#include <optional>

namespace hotkern::backend {

namespace {

bool lies_within(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
}

template <class Record>
std::optional<Record> record_at(std::string_view bytes, std::uint64_t offset) {
    if (!lies_within(bytes, offset, sizeof(Record)))
        return {};
    Record record;
    std::memcpy(&record, bytes.data() + offset, sizeof record);
    return record;
}

std::optional<Elf64_Ehdr> elf_header(std::string_view bytes) {
    const auto header = record_at<Elf64_Ehdr>(bytes, 0);
    return header && bytes.starts_with(ELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 ? header : std::nullopt;
}

std::vector<Elf64_Shdr> sections_of(std::string_view bytes) {
    std::vector<Elf64_Shdr> sections;
    const auto header = elf_header(bytes);
    for (unsigned i = 0; header && i < header->e_shnum; ++i)
        if (const auto section = record_at<Elf64_Shdr>(bytes, header->e_shoff + i * sizeof(Elf64_Shdr)))
            sections.push_back(*section);
    return sections;
}

std::string_view content_of(std::string_view bytes, const std::vector<Elf64_Shdr> &sections, std::size_t index) {
    if (index >= sections.size() || !lies_within(bytes, sections[index].sh_offset, sections[index].sh_size))
        return {};
    return bytes.substr(sections[index].sh_offset, sections[index].sh_size);
}

std::string_view name_at(std::string_view names, std::size_t offset) {
    names.remove_prefix(std::min(offset, names.size()));
    return names.substr(0, names.find('\0'));
}

std::string build_id_among(std::string_view notes) {
    const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
    for (std::uint64_t at = 0; const auto note = record_at<Elf64_Nhdr>(notes, at);) {
        const std::uint64_t value = at + sizeof *note + padded(note->n_namesz);
        if (note->n_type == NT_GNU_BUILD_ID && lies_within(notes, value, note->n_descsz)) {
            std::string digits;
            for (const char byte : notes.substr(value, note->n_descsz))
                digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
            return digits;
        }
        at = value + padded(note->n_descsz);
    }
    return {};
}

std::string build_id(const support::File &library) {
    constexpr std::size_t page = 4096;
    const std::string start = library.read(0, page);
    const auto header = elf_header(start);
    for (unsigned i = 0; header && i < header->e_phnum; ++i) {
        const auto segment = record_at<Elf64_Phdr>(start, header->e_phoff + i * sizeof(Elf64_Phdr));
        if (!segment || segment->p_type != PT_NOTE || segment->p_filesz > page)
            continue;
        if (std::string id = build_id_among(library.read(segment->p_offset, segment->p_filesz)); !id.empty())
            return id;
    }
    return {};
}

std::string hash_in_pieces(const support::File &file, std::uint64_t size) {
    constexpr std::size_t piece = 1 << 20;
    std::string digests;
    for (std::uint64_t at = 0; at < size; at += piece)
        digests += support::hash(file.read(at, piece)).hex();
    return support::hash(digests).hex();
}

} // namespace

bool is_whole_elf(std::string_view bytes) {
    const auto header = elf_header(bytes);
    if (!header || !lies_within(bytes, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
        return false;
    for (unsigned i = 0; i < header->e_shnum; ++i) {
        const auto section = record_at<Elf64_Shdr>(bytes, header->e_shoff + i * sizeof(Elf64_Shdr));
        // NVIDIA's own kinds of section may have a size and no bytes.
        if (!section || (section->sh_type == SHT_PROGBITS && !lies_within(bytes, section->sh_offset, section->sh_size)))
            return false;
    }
    return true;
}

bool is_relocatable_elf(std::string_view bytes) {
    return elf_header(bytes).value_or(Elf64_Ehdr{}).e_type == ET_REL;
}

bool is_cubin(std::string_view bytes) {
    return elf_header(bytes).value_or(Elf64_Ehdr{}).e_machine == EM_CUDA;
}

std::vector<ElfSymbol> elf_symbols(std::string_view bytes) {
    std::vector<ElfSymbol> symbols;
    const std::vector<Elf64_Shdr> sections = sections_of(bytes);
    for (std::size_t index = 0; index < sections.size(); ++index) {
        if (sections[index].sh_type != SHT_SYMTAB)
            continue;
        const std::string_view table = content_of(bytes, sections, index);
        const std::string_view names = content_of(bytes, sections, sections[index].sh_link);
        for (std::size_t at = 0; const auto symbol = record_at<Elf64_Sym>(table, at); at += sizeof(Elf64_Sym))
            symbols.push_back({name_at(names, symbol->st_name),
                               static_cast<ElfSymbol::Binding>(ELF64_ST_BIND(symbol->st_info)), symbol->st_other,
                               symbol->st_shndx != SHN_UNDEF});
    }
    return symbols;
}

std::string_view elf_section(std::string_view bytes, std::string_view name) {
    const std::vector<Elf64_Shdr> sections = sections_of(bytes);
    const std::string_view names = content_of(bytes, sections, elf_header(bytes).value_or(Elf64_Ehdr{}).e_shstrndx);
    for (std::size_t index = 0; index < sections.size(); ++index)
        if (name_at(names, sections[index].sh_name) == name)
            return content_of(bytes, sections, index);
    return {};
}

std::string library_fingerprint(const support::File &library) {
    const std::uint64_t size = library.status().stamp.size;
    const std::string id = build_id(library);
    return fmt::format("build {}, {} bytes", id.empty() ? hash_in_pieces(library, size) : id, size);
}

std::string sampled_fingerprint(const support::File &file) {
    constexpr std::uint64_t pieces = 16;
    constexpr std::size_t piece = 8192;
    const std::uint64_t size = file.status().stamp.size;
    std::string sample = file.read(0, size <= pieces * piece ? size : piece);
    for (std::uint64_t index = 1; index < pieces && size > pieces * piece; ++index)
        sample += file.read((size - piece) * index / (pieces - 1), piece);
    return fmt::format("build {}, {} bytes", support::hash(sample).hex(), size);
}

} // namespace hotkern::backend
