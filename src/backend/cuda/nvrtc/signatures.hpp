#pragma once

#include "backend/cuda/reflection/declarations.hpp"
#include "backend/cuda/reflection/symbols.hpp"
#include "backend/cuda/translation_unit.hpp"

namespace hotkern::backend::cuda {

/// Finds out a program's kernels and their parameters. The build's reflection rests on a guess of the kernels'
/// names. The kernels themselves come from the build's output, and those that were not guessed take another compile.
class SignatureFinder {
public:
    explicit SignatureFinder(const CompileRequest &request);

    const Reflection &reflection() const { return reflection_; }

    /// For a build that must do without reflection.
    void drop_reflection();

    /// `built` is the output for `reflection()`.
    std::vector<KernelEntry> kernels(const TranslationUnit &unit, const Output &built) const;

    /// Likewise. A variable that cannot be named in C++ is left out.
    std::vector<VariableEntry> variables(const TranslationUnit &unit, const Output &built) const;

private:
    /// Where the reflection's result for a name is. A template instance has no `last_name`.
    struct Guess {
        std::string qualified;
        std::string last_name;
        std::size_t index;
    };

    void guess_variables();
    /// An extern "C" kernel's symbol has no types, so one in a ready object needs its declaration in a source.
    void add_declared_kernels(const Output &built, std::vector<KernelEntry> &kernels) const;
    std::vector<std::size_t> indices_for(const EntryPoint &entry, const std::string &instance) const;

    const CompileRequest &request_;
    Declarations declarations_;
    Reflection reflection_;
    std::vector<Guess> guesses_;
    std::vector<Guess> variable_guesses_;
};

/// Compares with the binary, since reflection may have found something else of the same name.
bool fits(const std::vector<Parameter> &parameters, const EntryPoint &entry);

/// For a kernel whose source is not at hand. Empty if it is a library's own.
std::optional<KernelEntry> kernel_from_binary(const EntryPoint &entry);

/// Throws CompileFailure if a struct lacks a member.
std::vector<Layout> find_layouts(const TranslationUnit &unit, const std::vector<LayoutQuery> &queries);

} // namespace hotkern::backend::cuda
