#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/nvrtc/adaptation.hpp"
#include "backend/cuda/nvrtc/nvrtc.hpp"
#include "backend/cuda/nvrtc/precompiled.hpp"
#include "backend/cuda/reflection/reflection.hpp"
#include "backend/cuda/target.hpp"
#include "backend/cuda/translation_unit.hpp"
#include "support/temporary_folder.hpp"

#include <deque>
#include <optional>

namespace hotkern::backend::cuda {

/// A request in NVRTC's terms, which can be compiled several times with different reflection queries. It refers to its
/// arguments.
class Unit final : public TranslationUnit {
public:
    Unit(const CompileRequest &request, const Toolkit &toolkit, const Target &target, const support::Fields &variables,
         const Adaptation &adaptation);
    Unit(const Unit &) = delete;
    Unit &operator=(const Unit &) = delete;

    Output build(const Reflection &reflection) const override;
    Output reflect(const Reflection &reflection) const override;

private:
    void add_options(const Target &target, const Adaptation &adaptation);
    bool may_include_standard_headers(const Adaptation &adaptation) const;
    void add_headers(const Adaptation &adaptation);
    void add_unless_user_has(const std::vector<Header> &headers);
    void include_first(const char *name, const std::string &text);
    const char *prepared(const std::string &text);
    bool may_be_minimal() const;
    bool has_option(std::initializer_list<std::string_view> names) const;
    Job job_for(const Reflection &reflection, const std::string &reflection_text) const;

    const CompileRequest &request_;
    const Toolkit &toolkit_;
    const Nvrtc &nvrtc_;
    Job job_;
    std::vector<std::string> user_options_; ///< As NVRTC takes them
    std::deque<std::string> changed_texts_;
    std::set<std::string_view> header_names_;
    std::optional<support::TemporaryFolder> standard_folder_; ///< Where the standard headers cannot be in memory
    bool has_computed_include_ = false;
    bool is_minimal_ = false;
    std::optional<Prefix> prefix_;
};

} // namespace hotkern::backend::cuda
