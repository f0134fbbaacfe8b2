#include "support/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <link.h>
#include <span>
#include <string_view>
#include <sys/auxv.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

namespace hotkern::support {

namespace {

std::string build_id_in_notes(std::string_view notes, std::size_t alignment) {
    const auto padded = [&](std::size_t size) { return (size + alignment - 1) / alignment * alignment; };
    ElfW(Nhdr) note;
    while (notes.size() >= sizeof note) {
        std::memcpy(&note, notes.data(), sizeof note);
        const std::size_t content = padded(sizeof note + note.n_namesz);
        if (content + note.n_descsz > notes.size())
            break;
        if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
            std::string id;
            for (const char byte : notes.substr(content, note.n_descsz))
                id += fmt::format("{:02x}", static_cast<unsigned char>(byte));
            return id;
        }
        notes.remove_prefix(std::min(notes.size(), padded(content + note.n_descsz)));
    }
    return {};
}

struct BuildIdSearch {
    std::uintptr_t address;
    std::string id;
};

int visit_loaded_object(dl_phdr_info *object, std::size_t, void *data) {
    BuildIdSearch &search = *static_cast<BuildIdSearch *>(data);
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    if (std::none_of(segments.begin(), segments.end(), [&](const ElfW(Phdr) & segment) {
            return segment.p_type == PT_LOAD && search.address - object->dlpi_addr - segment.p_vaddr < segment.p_memsz;
        }))
        return 0;
    for (const auto &segment : segments)
        if (segment.p_type == PT_NOTE && search.id.empty())
            search.id = build_id_in_notes(
                {reinterpret_cast<const char *>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz},
                segment.p_align == 8 ? 8 : 4);
    return 1;
}

} // namespace

std::string build_id_of(const void *address) {
    BuildIdSearch search{reinterpret_cast<std::uintptr_t>(address), {}};
    if (address != nullptr)
        ::dl_iterate_phdr(visit_loaded_object, &search);
    return search.id;
}

#if defined(__x86_64__) || defined(__i386__)

std::string cpu_features() {
    struct Leaf {
        unsigned a = 0, b = 0, c = 0, d = 0;
        Leaf(unsigned leaf, unsigned part) { __get_cpuid_count(leaf, part, &a, &b, &c, &d); }
    };
    const Leaf basic(1, 0), more(7, 0), newest(7, 1), extended(0x80000001, 0);
    unsigned saved_registers = 0;
    if ((basic.c & bit_OSXSAVE) != 0)
        __asm__("xgetbv" : "=a"(saved_registers) : "c"(0) : "edx");
    // The masks keep the sets that compilers make code for. The other bits change with microcode and hypervisors.
    return fmt::format("{:08x} {:08x} {:08x} {:08x} {:08x} {:08x} {:08x} {:x}", basic.c & 0x7ed83203,
                       basic.d & 0x06808100, more.b & 0xfc2b0128, more.c & 0x00005f42, more.d & 0x03c0010c,
                       newest.a & 0x00a0003f, extended.c & 0x00210961, saved_registers & 0x600e7);
}

#else

std::string cpu_features() {
    return fmt::format("{:x} {:x}", ::getauxval(AT_HWCAP), ::getauxval(AT_HWCAP2));
}

#endif

} // namespace hotkern::support
