#pragma once

#include "backend/compiler.hpp"

namespace hotkern::backend::cuda {

/// What looks like a kernel or a variable in the text. It may stand in a dead branch.
struct Declaration {
    std::string scope; ///< "a::b", or empty at file level
    std::string name;  ///< In a macro's body, each part that the macro's arguments fill is a `*`
    bool is_template = false;
    bool is_in_macro = false;
    bool is_in_unnamed_namespace = false;
    std::vector<std::string> parameters; ///< Names; empty where there is none
    bool takes_only_numbers = false;     ///< And pointers to them, by the look of it

    std::string qualified() const { return scope.empty() ? name : scope + "::" + name; }
};

struct Declarations {
    std::vector<Declaration> kernels;
    std::vector<Declaration> variables; ///< Of a library's headers, only those that have kernels are read
    std::vector<std::string> namespaces;

    /// The names that all fitting declarations agree on. `qualified` lacks its scope if the kernel is extern "C".
    std::vector<std::string> parameter_names(std::string_view qualified, std::size_t count) const;
};

/// Looks in the request's texts and defines, and sees through macros that stand for `__global__`.
Declarations find_declarations(const CompileRequest &request);

/// Whether the headers are more than a program's own tend to be.
bool includes_library(const CompileRequest &request);

} // namespace hotkern::backend::cuda
