#pragma once

#include "backend/compiler.hpp"

#include <optional>
#include <set>

// NVRTC tells nothing of types, but it does give the mangled name of any template instance that it is asked about.
// So a few templates follow the user's text, and an instance of them has the results as its arguments. They are
// never defined, and add nothing to the binary.

namespace hotkern::backend::cuda {

/// The file name that the templates have in a log.
inline constexpr const char *reflection_file = "__hotkern_reflection";

/// Whether the log has messages about the reflection's own text.
bool mentions_reflection(std::string_view log);

/// The templates' text, which counts in the compiler's identity.
std::string_view reflection_templates();

class Reflection {
public:
    /// The templates add a tenth to a small kernel's compile. Numbers need none, since their names say it all; if the
    /// parameters turn out to be anything else, there is no result.
    enum class Expect { numbers, anything };

    /// Each returns the index of its first result. `function_type` and `type` are C++.
    std::size_t about_parameters(const std::string &function_type, Expect expect = Expect::anything);
    std::size_t about_members(const std::string &type, const std::vector<std::string> &members);

    /// Makes the name an enumerator of the namespace `__hotkern_none`, unless the user's text declares it.
    void declare_fallback(const std::string &scope, const std::string &name);

    /// The name need not be declared: there are then no parameters in the result.
    std::size_t about_possible_kernel(const std::string &scope, const std::string &name,
                                      Expect expect = Expect::anything);

    /// The struct that a kernel's parameter is or points to, as C++.
    static std::string parameter_type(const std::string &kernel, std::size_t parameter);

    /// What must follow the user's text.
    std::string text() const;

    /// The name expressions. Their lowered forms are the results.
    const std::vector<std::string> &expressions() const { return expressions_; }

private:
    std::vector<std::string> expressions_;
    std::set<std::string> declarations_;
    std::string members_; ///< The declarations of `about_members`
    bool needs_templates_ = false;
};

using ReflectionResults = std::vector<std::string>;

/// Without their names. Empty if the type was no function's.
std::optional<std::vector<Parameter>> read_parameters(const ReflectionResults &results, std::size_t index);

/// From its demangled type, such as "float const*". Empty unless that is a number or points to one.
std::optional<Parameter> number_parameter(std::string_view type);

Layout read_layout(const ReflectionResults &results, std::size_t index, std::size_t member_count);

} // namespace hotkern::backend::cuda
