#pragma once

#include "scanner/dependencies.hpp"
#include "scanner/options.hpp"
#include "scanner/outline.hpp"

#include <hotkern/error.hpp>

#include <deque>
#include <map>
#include <unordered_map>

namespace hotkern::scanner {

struct HeaderName {
    std::string text;
    bool is_angled = false;
};

/// A text that a program reaches. However many paths lead to a file, there is one of these.
struct SourceFile {
    std::size_t index = 0; ///< 0 for the request's own text.
    TextPointer text;
    std::string path; ///< For messages.
    Location location;
    bool is_in_memory = false;
    bool is_installed = false;  ///< It is another library's header in one of the compiler's folders.
    bool has_folder = false;    ///< Its quoted includes look beside it.
    std::size_t next_place = 0; ///< Where its #include_next starts.

    const Outline &outline() const { return outline_of(*text); }
};

/// What a look-up came to.
struct Target {
    enum class Kind { missing, compilers, users };

    Kind kind = Kind::missing;
    std::string name;                 ///< As written, or as the compiler knows one of its own.
    const SourceFile *file = nullptr; ///< Null if it was only asked for.
    bool is_unaccounted = false;      ///< It is left to an external compiler, though none is known to have it.
};

/// What a scan cannot follow. The compiler must then search for itself, and its result is not cached.
struct Untrackable {
    std::string reason;
    /// If not, a driver's own cache, which goes by the preprocessed text, would overlook the input too.
    bool shows_in_preprocessed_text = true;
};

/// A header exists but cannot be used.
struct UnusableHeader {
    std::string reason;
};

/// `searched` is what `HeaderSearch::describe_search` gives, or empty.
std::string missing_header_message(std::string_view name, std::string_view searched = {});

/// What becomes of other libraries' headers in the compiler's folders.
enum class InstalledHeaders { left_to_compiler, followed };

class SwallowedLine : public BuildError {
public:
    using BuildError::BuildError;
};

/// Throws SwallowedLine, or Untrackable for an external compiler, if a comment swallows a line by mistake.
void check_comments(const Outline &outline, std::string_view path, const Dialect &dialect);

/// Finds headers as a compiler does, and keeps a list of every path that it tries.
class HeaderSearch {
public:
    HeaderSearch(const Request &request, const Options &options, InstalledHeaders installed);

    enum class Purpose { read, ask };

    /// `is_next` is for #include_next. With no `includer`, it looks in the working folder first, as a forced include
    /// does. Throws UnusableHeader, Untrackable, or BuildError past the limit of headers.
    Target find(const HeaderName &name, const SourceFile *includer, bool is_next, Purpose purpose);

    /// The folders that `find` tries, for a message.
    std::string describe_search(const HeaderName &name, const SourceFile *includer) const;

    /// In the order in which they were first reached.
    const std::deque<SourceFile> &files() const { return files_; }

    bool met_installed_header() const { return met_installed_header_; }

    std::vector<Probe> take_probes() { return std::move(probes_); }

private:
    struct Seen {
        std::size_t probe = 0;
        std::string own_name;
    };

    const SourceFile *find_in_memory(const HeaderName &name, const SourceFile *includer);
    std::optional<Target> look(Location location, std::size_t next_place, Purpose purpose);
    std::optional<Target> find_installed(const HeaderName &name, std::size_t first_place, Purpose purpose);
    void examine(Seen &seen, std::size_t next_place, Purpose purpose);
    SourceFile &add_file(SourceFile file);

    const Request &request_;
    Places places_;
    InstalledHeaders installed_;
    bool met_installed_header_ = false;
    std::deque<SourceFile> files_;
    std::vector<Probe> probes_;
    std::map<std::pair<std::size_t, std::string>, Seen> seen_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> by_inode_;
    std::unordered_map<std::string_view, std::pair<const Header *, const SourceFile *>> in_memory_;
};

} // namespace hotkern::scanner
