#include "scanner/options.hpp"

#include "scanner/lexer.hpp"
#include "scanner/option_table.hpp"
#include "support/path.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::scanner {

namespace {

std::string unquote(std::string_view value) {
    const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
    return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
}

class OptionReader {
public:
    OptionReader(Options &options, const Dialect &dialect) : options_(options), dialect_(dialect) {}

    void read(const std::string &option) {
        std::vector<std::string> kept;
        // An external compiler gets each string as one argument, so a folder's name may hold anything.
        const bool is_one_path = dialect_.is_external && waiting_ && waiting_->role < OptionRole::define;
        const std::vector<std::string_view> pieces =
            is_one_path ? std::vector<std::string_view>{option} : split_options(option);
        for (const std::string_view piece : pieces)
            if (read_piece(piece))
                kept.emplace_back(piece);
        if (kept.size() == pieces.size())
            options_.passed_on.push_back(option);
        else if (const std::string rest = support::join(kept, " "); !support::trim(rest).empty())
            options_.passed_on.push_back(rest);
    }

    void finish() {
        if (waiting_ && waiting_->role <= OptionRole::undefine)
            throw BuildError(fmt::format("the option {} needs a value after it", waiting_->name));
        std::vector<std::string> &folders = options_.folders;
        folders.insert(folders.end(), dialect_.implicit_folders.begin(), dialect_.implicit_folders.end());
        // GCC and Clang search a folder that is named in both ways only at its later place.
        if (dialect_.is_external)
            std::erase_if(folders, [&](const std::string &folder) {
                return is_among(folder, late_folders_) || is_among(folder, dialect_.system_folders);
            });
        folders.insert(folders.end(), late_folders_.begin(), late_folders_.end());
    }

private:
    /// Whether the compiler still needs the piece.
    bool read_piece(std::string_view piece) {
        if (piece.empty() && !waiting_)
            return true;
        // Some settings, such as -Werror, may go without their value.
        if (waiting_ && waiting_->role == OptionRole::setting && piece.find_first_of("-@") == 0)
            waiting_.reset();
        KnownOption option = waiting_ ? KnownOption{waiting_->role, waiting_->name, piece} : look_up_option(piece);
        waiting_.reset();
        if (option.role == OptionRole::unknown)
            options_.untracked = piece;
        else if (option.value.empty() && option.role != OptionRole::flag)
            waiting_ = option;
        else
            take_value(option);
        return option.role >= OptionRole::define;
    }

    void take_value(const KnownOption &option) {
        const auto [role, name, value] = option;
        const bool names_files = role < OptionRole::define;
        if (role == OptionRole::forced_include && unquote(value).find_first_of("\"\n\r") != std::string::npos)
            throw BuildError(
                fmt::format("cannot include {}: a header's name cannot hold a quote or a line end", value));
        // nvcc splits a value at its commas, and GCC does not.
        if ((names_files && dialect_.is_external && support::contains(value, ",")) ||
            (role == OptionRole::nested && !are_plain(value)))
            options_.untracked = fmt::format("{} {}", name, value);
        const std::size_t equals = value.find('=');
        if (role == OptionRole::define)
            options_.defines.emplace_back(std::string(value.substr(0, equals)),
                                          std::string(equals == value.npos ? "1" : value.substr(equals + 1)));
        else if (role == OptionRole::undefine)
            options_.undefines.emplace_back(value);
        else if (role == OptionRole::forced_include)
            options_.forced_includes.push_back(unquote(value));
        else if (names_files)
            (role == OptionRole::folder ? options_.folders : late_folders_).push_back(unquote(value));
    }

    /// Whether a list of options for another tool has only flags and settings.
    static bool are_plain(std::string_view list) {
        const std::string words = support::replace_all(unquote(list), ",", " ");
        bool takes_value = false;
        for (const std::string_view word : support::split(words, ' ')) {
            if (word.empty() || (takes_value && word.find_first_of("-@") != 0))
                continue;
            const KnownOption option = look_up_option(word);
            // A setting's value may be a list itself, as in `--diag_suppress=1,2`.
            takes_value = option.role == OptionRole::setting;
            if (option.role != OptionRole::flag && !takes_value)
                return false;
        }
        // Without its commas, `-Wp,-DX` would pass for a warning.
        return !support::contains(list, "-Wp,") && !support::contains(list, "-Wa,") && !support::contains(list, "-Wl,");
    }

    Options &options_;
    const Dialect &dialect_;
    std::optional<KnownOption> waiting_;
    std::vector<std::string> late_folders_;
};

} // namespace

Options read_options(const Request &request) {
    Options options;
    options.folders = request.include_folders;
    OptionReader reader(options, request.dialect);
    for (const std::string &option : request.options)
        reader.read(option);
    reader.finish();
    return options;
}

bool is_among(const std::string &path, const std::vector<std::string> &paths) {
    const std::string real = support::real_path(path);
    return !real.empty() && std::any_of(paths.begin(), paths.end(),
                                        [&](const std::string &other) { return support::real_path(other) == real; });
}

bool are_self_contained(const std::string &options) {
    Options read;
    const Dialect dialect;
    OptionReader reader(read, dialect);
    try {
        reader.read(options);
        reader.finish();
    } catch (const BuildError &) {
        return false;
    }
    // The scanner never sees these defines, so it could miss what a reserved name or a paste in them does.
    const auto is_plain = [](const Define &define) {
        return !support::contains(define.value, "__") && !support::contains(define.value, "##");
    };
    return read.untracked.empty() && read.folders.empty() && read.forced_includes.empty() &&
           std::all_of(read.defines.begin(), read.defines.end(), is_plain);
}

} // namespace hotkern::scanner
