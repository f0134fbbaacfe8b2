#pragma once

#include "backend/cuda/nvcc/options.hpp"
#include "backend/cuda/nvcc/outside_inputs.hpp"
#include "backend/cuda/translation_unit.hpp"
#include "support/temporary_folder.hpp"

namespace hotkern::backend::cuda {

/// A request as files in a folder of its own, for nvcc. It refers to its arguments.
///
/// nvcc has no name expressions. So their addresses are put into an array, whose initialiser in the PTX has their
/// symbols. The array and the reflection's kernels are then cut from the PTX, before it is assembled.
class NvccUnit final : public TranslationUnit {
public:
    NvccUnit(const CompileRequest &request, const NvccToolkit &toolkit, const Target &target,
             const NvccVariables &variables);

    Output build(const Reflection &reflection) const override;
    Output reflect(const Reflection &reflection) const override;

    /// Of all runs so far.
    const OutsideInputs &outside_inputs() const { return outside_; }

private:
    /// What a run made. That is empty if it failed.
    struct Run {
        std::string product;
        std::string log;
    };

    std::string stage(const std::string &name, std::string_view text) const;
    std::string text_with(const Reflection *reflection, bool has_instances) const;
    Run run(std::initializer_list<const char *> kind, const std::string &input) const;
    Run compile(std::initializer_list<const char *> kind, const std::string &text) const;

    const CompileRequest &request_;
    const NvccToolkit &toolkit_;
    const NvccVariables &variables_;
    const NvccOptions options_;
    const bool wants_ptx_;
    const support::TemporaryFolder folder_;
    std::vector<std::string> words_;
    mutable OutsideInputs outside_;
    mutable int reflections_ = 0;
};

} // namespace hotkern::backend::cuda
