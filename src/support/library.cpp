#include "support/library.hpp"

#include <hotkern/error.hpp>

#include <dlfcn.h>

namespace hotkern::support {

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

} // namespace hotkern::support
