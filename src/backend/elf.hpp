#pragma once

#include "support/file.hpp"

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::backend {

/// A number in a driver's binary, in this machine's byte order. 0 past the end.
template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
    Number number = 0;
    if (offset + sizeof number <= bytes.size())
        std::memcpy(&number, bytes.data() + offset, sizeof number);
    return number;
}

/// Whether `bytes` are a 64-bit ELF image whose tables and sections all lie inside them.
bool is_whole_elf(std::string_view bytes);

/// Whether `bytes` are a 64-bit ELF image that is still to be linked.
bool is_relocatable_elf(std::string_view bytes);

/// Whether they are one with code for an NVIDIA GPU.
bool is_cubin(std::string_view bytes);

struct ElfSymbol {
    enum class Binding { local, global, weak };

    std::string_view name;
    Binding binding = Binding::local;
    unsigned char other = 0; ///< Its `st_other`
    bool is_defined = false;
};

/// The symbol table of a 64-bit ELF image, which it points into. Empty for any other bytes.
std::vector<ElfSymbol> elf_symbols(std::string_view bytes);

/// The content of the section of that name; empty if there is none.
std::string_view elf_section(std::string_view bytes, std::string_view name);

/// Tells a library from any other build, by its size and the linker's build id: reading all of NVRTC would take
/// longer than a hundred hits. A library without an id is hashed whole.
std::string library_fingerprint(const support::File &library);

/// The same for a large file that may have no id and must not be read whole at each start, such as nvcc. It goes by the
/// size and by pieces from all over the file. Any other build moves nearly all of its code.
std::string sampled_fingerprint(const support::File &file);

} // namespace hotkern::backend
