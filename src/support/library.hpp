#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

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

struct Redirection {
    std::string_view name;
    void *function;
};

/// Makes the loaded libraries whose file name holds one of `libraries` call `function` wherever they call another
/// library's function `name`. This lasts, and no other code is affected. A library that has been done is skipped.
void redirect_imports(std::initializer_list<std::string_view> libraries,
                      std::initializer_list<Redirection> redirections);

} // namespace hotkern::support
