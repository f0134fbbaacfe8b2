#include "scanner/options.hpp"

#include "scanner/tokens.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <utility>

namespace hotkern::scanner {

namespace {

enum class Role { folder, late_folder, forced_include, define, undefine, untracked };

struct Flag {
    std::string_view spelling;
    Role role;
};

// A spelling stands before those that it starts with.
constexpr Flag known_flags[] = {
    {"-include-pch", Role::untracked},
    {"--include-path", Role::folder},
    {"--include-directory", Role::folder},
    {"-I", Role::folder},
    {"-isystem", Role::late_folder},
    {"--pre-include", Role::forced_include},
    {"--include", Role::forced_include},
    {"-include", Role::forced_include},
    {"--define-macro", Role::define},
    {"-D", Role::define},
    {"--undefine-macro", Role::undefine},
    {"-U", Role::undefine},
    {"@", Role::untracked},
    {"-iquote", Role::untracked},
    {"-idirafter", Role::untracked},
    {"-imacros", Role::untracked},
    {"-iprefix", Role::untracked},
    {"-iwith", Role::untracked},
    {"-isysroot", Role::untracked},
    {"-ivfsoverlay", Role::untracked},
    {"--sysroot", Role::untracked},
    {"--options-file", Role::untracked},
    {"-optf", Role::untracked},
    {"--use-pch", Role::untracked},
    {"-use-pch", Role::untracked},
    {"--create-pch", Role::untracked},
    {"-create-pch", Role::untracked},
    {"--pch", Role::untracked},
    {"-pch", Role::untracked},
    {"--fdevice-time-trace", Role::untracked},
    {"-fdevice-time-trace", Role::untracked},
    {"-fmodule", Role::untracked},
    {"-fplugin", Role::untracked},
    {"-fprofile", Role::untracked},
    {"-mlink-", Role::untracked},
    {"-Xclang", Role::untracked},
    {"-Xpreprocessor", Role::untracked},
    {"-Wp,", Role::untracked},
};

const Flag *flag_of(std::string_view piece) {
    for (const Flag &flag : known_flags)
        if (piece.starts_with(flag.spelling))
            return &flag;
    return nullptr;
}

/// OpenCL takes several options in one string, and NVRTC takes spaces within one. So a new option starts only at a
/// dash or "@" that follows a space outside quotes.
std::vector<std::string_view> split_options(std::string_view text) {
    std::vector<std::string_view> pieces;
    std::size_t begin = 0;
    bool is_quoted = false;
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
        is_quoted ^= text[at] == '"' && text[at - 1] != '\\';
        const bool starts_option =
            text[at] == '@' || (text[at] == '-' && !is_blank(text[at + 1]) && !support::is_digit(text[at + 1]));
        if (!is_quoted && starts_option && (is_blank(text[at - 1]) || text[at - 1] == '\n')) {
            pieces.push_back(support::trim(text.substr(begin, at - begin)));
            begin = at;
        }
    }
    pieces.push_back(support::trim(text.substr(begin)));
    return pieces;
}

std::string unquote(std::string_view value) {
    const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
    return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
}

class OptionReader {
public:
    explicit OptionReader(Options &options) : options_(options) {}

    void read(const std::string &option) {
        std::vector<std::string> kept;
        const std::vector<std::string_view> pieces = split_options(option);
        for (const std::string_view piece : pieces)
            if (read_piece(piece))
                kept.emplace_back(piece);
        if (kept.size() == pieces.size())
            options_.passed_on.push_back(option);
        else if (const std::string rest = support::join(kept, " "); !support::trim(rest).empty())
            options_.passed_on.push_back(rest);
    }

    void finish() {
        if (waiting_ != nullptr)
            throw BuildError(fmt::format("the option {} needs a value after it", waiting_->spelling));
        options_.folders.insert(options_.folders.end(), late_folders_.begin(), late_folders_.end());
    }

private:
    /// Whether the compiler still needs the piece.
    bool read_piece(std::string_view piece) {
        const Flag *flag = std::exchange(waiting_, nullptr);
        std::string_view value = piece;
        if (flag == nullptr) {
            flag = flag_of(piece);
            if (flag == nullptr)
                return true;
            value = support::trim(piece.substr(flag->spelling.size()));
            if (value.starts_with('='))
                value.remove_prefix(1);
        }
        if (flag->role == Role::untracked)
            options_.untracked = piece;
        else if (value.empty())
            waiting_ = flag;
        else
            take_value(flag->role, value);
        return flag->role >= Role::define;
    }

    void take_value(Role role, std::string_view value) {
        if (role == Role::forced_include && unquote(value).find_first_of("\"\n\r") != std::string::npos)
            throw BuildError(
                fmt::format("cannot include {}: a header's name cannot hold a quote or a line end", value));
        const std::size_t equals = value.find('=');
        if (role == Role::define)
            options_.defines.emplace_back(std::string(value.substr(0, equals)),
                                          std::string(equals == value.npos ? "1" : value.substr(equals + 1)));
        else if (role == Role::undefine)
            options_.undefines.emplace_back(value);
        else if (role == Role::forced_include)
            options_.forced_includes.push_back(unquote(value));
        else
            (role == Role::folder ? options_.folders : late_folders_).push_back(unquote(value));
    }

    Options &options_;
    const Flag *waiting_ = nullptr;
    std::vector<std::string> late_folders_;
};

} // namespace

Options read_options(const Request &request) {
    Options options;
    options.folders = request.include_folders;
    OptionReader reader(options);
    for (const std::string &option : request.options)
        reader.read(option);
    reader.finish();
    return options;
}

} // namespace hotkern::scanner
