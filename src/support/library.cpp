#include "support/library.hpp"

#include "support/path.hpp"
#include "support/per_process.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <algorithm>
#include <cstdint>
#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <mutex>
#include <set>
#include <span>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace hotkern::support {

namespace {

/// The table through which a loaded library calls other libraries.
class ImportTable {
public:
    explicit ImportTable(const dl_phdr_info &library) : base_(library.dlpi_addr) {
        for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
            if (segment.p_type == PT_DYNAMIC)
                dynamic_ = at<const ElfW(Dyn)>(segment.p_vaddr);
            if (segment.p_type == PT_GNU_RELRO) {
                sealed_begin_ = page_of(base_ + segment.p_vaddr);
                sealed_end_ = page_of(base_ + segment.p_vaddr + segment.p_memsz);
            }
        }
    }

    void redirect(std::initializer_list<Redirection> redirections) const {
        if (dynamic_ == nullptr)
            return;
        const auto *symbols = at<const ElfW(Sym)>(value_of(DT_SYMTAB));
        const char *names = at<const char>(value_of(DT_STRTAB));
        // The relocations that DT_RELACOUNT counts come first, name no symbol, and are the great majority.
        for (const auto table :
             {relocations(DT_JMPREL, DT_PLTRELSZ), relocations(DT_RELA, DT_RELASZ).subspan(value_of(DT_RELACOUNT))}) {
            for (const ElfW(Rela) & relocation : table) {
                const ElfW(Sym) &symbol = symbols[ELF64_R_SYM(relocation.r_info)];
                if (symbol.st_shndx != SHN_UNDEF)
                    continue;
                for (const Redirection &redirection : redirections)
                    if (redirection.name == names + symbol.st_name)
                        write(base_ + relocation.r_offset, redirection.function);
            }
        }
    }

private:
    static std::uintptr_t page_of(std::uintptr_t address) { return address - address % ::getpagesize(); }

    /// The loader has added the library's base to some of the addresses in its headers, and not to others.
    template <class Object>
    Object *at(std::uintptr_t address) const {
        return reinterpret_cast<Object *>(address < base_ ? base_ + address : address);
    }

    /// 0 if the library has no such entry.
    std::uintptr_t value_of(ElfW(Sxword) tag) const {
        const ElfW(Dyn) *entry = dynamic_;
        while (entry->d_tag != tag && entry->d_tag != DT_NULL)
            ++entry;
        return entry->d_tag == tag ? entry->d_un.d_val : 0;
    }

    std::span<const ElfW(Rela)> relocations(ElfW(Sxword) start, ElfW(Sxword) bytes) const {
        return {at<const ElfW(Rela)>(value_of(start)), value_of(bytes) / sizeof(ElfW(Rela))};
    }

    void write(std::uintptr_t slot, void *function) const {
        const bool is_sealed = slot >= sealed_begin_ && slot < sealed_end_;
        void *const page = at<void>(page_of(slot));
        if (is_sealed && ::mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
            return;
        *at<void *>(slot) = function;
        if (is_sealed)
            ::mprotect(page, 1, PROT_READ);
    }

    std::uintptr_t base_;
    const ElfW(Dyn) *dynamic_ = nullptr;
    std::uintptr_t sealed_begin_ = 0; ///< The pages that the loader made read-only once it had filled them
    std::uintptr_t sealed_end_ = 0;
};

struct RedirectedImports {
    std::mutex mutex;
    std::set<std::pair<std::uintptr_t, void *>> done; ///< A library's base, and the first function of a redirection
};

struct WantedImports {
    std::initializer_list<std::string_view> libraries;
    std::initializer_list<Redirection> redirections;
};

int redirect_if_wanted(dl_phdr_info *library, std::size_t, void *argument) {
    const auto &[names, redirections] = *static_cast<const WantedImports *>(argument);
    const std::string_view file = file_name(library->dlpi_name);
    if (std::any_of(names.begin(), names.end(), [&](std::string_view name) { return contains(file, name); }) &&
        per_process<RedirectedImports>().done.emplace(library->dlpi_addr, redirections.begin()->function).second)
        ImportTable(*library).redirect(redirections);
    return 0;
}

} // namespace

Library::Library(const std::string &name) : handle_(::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr)
        throw Error(::dlerror());
}

void *Library::symbol(const char *name) const {
    return ::dlsym(handle_, name);
}

void *global_symbol(const char *name) {
    return ::dlsym(RTLD_DEFAULT, name);
}

std::string library_path_of(const void *address) {
    Dl_info info{};
    return ::dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

void redirect_imports(std::initializer_list<std::string_view> libraries,
                      std::initializer_list<Redirection> redirections) {
    WantedImports wanted{libraries, redirections};
    const std::lock_guard lock(per_process<RedirectedImports>().mutex);
    ::dl_iterate_phdr(redirect_if_wanted, &wanted);
}

} // namespace hotkern::support
