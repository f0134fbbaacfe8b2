#pragma once

#include "backend/cuda/nvrtc/unit.hpp"
#include "backend/cuda/reflection/declarations.hpp"
#include "backend/cuda/reflection/symbols.hpp"

namespace hotkern::backend::cuda {

/// Finds out a program's kernels and their parameters. The questions for the build rest on a guess of the kernels'
/// names. The kernels themselves come from the build's output, and those that were not guessed take another compile.
class SignatureFinder {
public:
    explicit SignatureFinder(const CompileRequest &request);

    const Reflection &questions() const { return questions_; }

    /// For a build that must do without the questions.
    void withdraw_questions();

    /// `built` is the output for `questions()`.
    std::vector<KernelEntry> kernels(const Unit &unit, const Output &built) const;

private:
    /// Where the answer about a name is. It is an instance's if there is no `last_name`.
    struct Guess {
        std::string qualified;
        std::string last_name;
        std::size_t ticket;
    };

    std::vector<std::size_t> tickets_for(const EntryPoint &entry, const std::string &instance) const;

    const CompileRequest &request_;
    Declarations declarations_;
    Reflection questions_;
    std::vector<Guess> guesses_;
};

/// Throws CompileFailure if a struct lacks a member.
std::vector<Layout> find_layouts(const Unit &unit, const std::vector<LayoutQuery> &queries);

} // namespace hotkern::backend::cuda
