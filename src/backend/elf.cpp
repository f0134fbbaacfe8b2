#include "backend/elf.hpp"

#include "support/hash.hpp"

#include <fmt/core.h>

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

std::string library_fingerprint(const support::File &library) {
    const std::uint64_t size = library.status().stamp.size;
    const std::string id = build_id(library);
    return fmt::format("build {}, {} bytes", id.empty() ? hash_in_pieces(library, size) : id, size);
}

} // namespace hotkern::backend
