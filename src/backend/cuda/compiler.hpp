#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/target.hpp"
#include "backend/cuda/translation_unit.hpp"

namespace hotkern::backend::cuda {

class Linker;

/// Which compiler, for which target. Its text is the target's name, which may be followed by the rest, a line each.
struct Recipe {
    Target target;
    /// The target is a GPU's own architecture, so PTX for an older one will do if the compiler does not know it.
    bool may_fall_back = false;
    bool is_nvcc = false;
    std::string path{}; ///< Of the library or the program. Empty if it is still to be found, or is absent.

    std::string text() const;

    /// Tells apart all compilers that a process keeps.
    std::string with(const std::string &problem, const support::Fields &circumstances) const;
};

/// What NVRTC and nvcc have in common: targets, the stages of a build, and signatures.
class CudaCompiler : public Compiler {
public:
    const CompilerTraits &traits() const final { return traits_; }
    Compiler &sibling(const std::string &name, bool is_for_device) final;
    const LinkerTraits &linker() final;
    bool needs_link(const std::vector<std::string> &options) const final;
    Artifact compile(const CompileRequest &request) final;

    /// For messages. Empty if it is not installed.
    std::string offered_targets() const;

protected:
    struct Installation {
        std::string description;
        int version = 0; ///< 12040 for 12.4
        std::string library_folder;
        std::vector<std::string> include_folders;
    };

    /// It is absent, for the reason `problem`, until `install` is called and `traits_` has an identity.
    CudaCompiler(const Recipe &recipe, const std::string &problem);
    void install(Installation installation);

    /// Rising.
    virtual std::vector<int> architectures() const = 0;

    /// For an object, the request's options already ask for relocatable code.
    virtual Artifact compile_source(const CompileRequest &request, const Target &target) const = 0;

    /// Builds the unit and reads its signatures, or else answers the request's layout queries.
    Artifact compile_unit(const TranslationUnit &unit, const CompileRequest &request, const Target &target) const;

    CompilerTraits traits_;

private:
    Linker &own_linker() const;
    Target supported_target() const;

    Recipe recipe_;
    Installation installation_;
};

/// With the first NVRTC whose output the driver can load. See Recipe::may_fall_back for `is_own_target`.
Compiler &compiler_for_gpu(const Target &target, bool is_own_target, int driver_version);

/// From a Recipe's text.
Compiler &compiler_from_recipe(const std::string &text);

} // namespace hotkern::backend::cuda
