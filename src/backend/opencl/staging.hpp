#pragma once

#include "backend/compiler.hpp"
#include "support/temporary_folder.hpp"

#include <optional>
#include <utility>

namespace hotkern::backend::opencl {

/// What a probe or a second attempt adds to a request.
struct Additions {
    std::string before; ///< Ahead of the defines
    std::string after;  ///< Behind the main text
    std::vector<std::string> options;
    bool argument_info = true;
};

/// A request as the driver takes it: one source string, options, and files that last as long as this object.
///
/// With headers, the source only includes a staged main file, and the headers lie beside that file. So no folder is
/// searched before theirs, and no temporary path is in the options or the preprocessed text, which PoCL hashes.
class Staging {
public:
    Staging(const CompileRequest &request, const Additions &additions);

    const std::string &source() const { return source_; }
    const std::string &options() const { return options_; }

    /// Whether the driver's own cache will know the same request when it is staged again.
    bool is_repeatable() const { return is_repeatable_; }

    /// `log` with the request's own names and lines in place of temporary paths and the driver's names.
    std::string translate(std::string log) const;

private:
    std::string stage_headers(const std::vector<Header> &headers);
    void stage(std::string path, std::string_view text);
    void add_include_folder(const std::string &folder, std::size_t index);

    std::optional<support::TemporaryFolder> folder_;
    std::string main_name_;
    std::vector<std::string> files_;
    std::vector<std::pair<std::string, std::string>> aliases_;
    std::string source_;
    std::string options_;
    bool is_repeatable_ = true;
};

} // namespace hotkern::backend::opencl
