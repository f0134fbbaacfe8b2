#pragma once

#include <string>

namespace hotkern::support {

/// A shared library loaded at run time. It is never unloaded: drivers keep threads and exit handlers.
class Library {
public:
    /// `name` is a path, or a name for the system's search. Throws Error with the loader's reason.
    explicit Library(const std::string &name);

    /// Null if the library has no such symbol.
    void *symbol(const char *name) const;

private:
    void *handle_;
};

/// A symbol of the program, or of a library that it links or preloads. Null if there is none.
void *global_symbol(const char *name);

/// The file of the loaded library or program that holds `address`; empty if there is none.
std::string library_path_of(const void *address);

} // namespace hotkern::support
