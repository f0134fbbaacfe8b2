#pragma once

#include "scanner/source_text.hpp"
#include "support/field.hpp"
#include "support/hash.hpp"

#include <hotkern/define.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Finds all that a compile will read, and tells cheaply whether it is still the same. Safe on any thread.

namespace hotkern::scanner {

/// What the scanner must know of the compiler.
struct Dialect {
    /// An include that the user's places lack is the compiler's to find. Otherwise it is an error if it is reached.
    bool has_own_headers = false;
    /// Folders with the compiler's own headers. Those are never read, even if the user lists their folder too, and
    /// `Scan::fields` does not depend on what is installed there.
    std::vector<std::string> own_folders;
    /// A compiler that reads the user's folders itself looks in the working folder first, as PoCL does.
    bool searches_working_folder = false;
    /// Whether it surely has C++'s raw strings and digit separators. OpenCL C has neither, but C++ for OpenCL does.
    bool has_cpp_literals = true;
    /// Where the compiler looks by itself, after all other folders. Other libraries' headers in there are tracked.
    std::vector<std::string> system_folders{};
    /// Searched as if the last options were `-I` with these.
    std::vector<std::string> implicit_folders{};
    /// The user runs the compiler, on the files as they are. It cannot be given a unit.
    bool is_external = false;
};

/// A program as the user gave it.
struct Request {
    std::string name;   ///< For messages: the path as written, or the name of a string.
    std::string folder; ///< Where the text's quoted includes look first; empty for nowhere.
    TextPointer text;
    std::vector<Header> headers;
    std::vector<std::string> include_folders;
    std::vector<Define> defines;
    std::vector<std::string> options; ///< Raw. They may hold -I, -D, -U and forced includes.
    Dialect dialect;
    bool reads_files = true; ///< If false, only `headers` exist, even for an absolute name.
    /// Gives the key that the first release made, to find its bundles: see `digest_in_first_release`.
    bool has_first_release_key = false;

    std::string key_value_of(const Text &source) const {
        return (has_first_release_key ? digest_in_first_release(source) : source.digest).hex();
    }
};

/// Ties the name under which the compiler knows a file, which is the same wherever the file lies, to its path now.
struct Origin {
    std::string name;
    std::string path;
};

/// What to give the compiler.
struct Unit {
    Header main;
    /// Every header, under a flat name of safe characters. The texts' includes are rewritten to `#include "name"`,
    /// with line numbers kept, so that the compiler sees only bytes that were hashed.
    std::vector<Header> headers;
    /// Filled only where includes cannot be rewritten: the compiler then searches these folders itself, and
    /// `headers` has just the user's in-memory ones, under the user's names.
    std::vector<std::string> include_folders;
    /// The raw options, less those that name folders or files which the members above stand for.
    std::vector<std::string> options;
};

/// What the user wrote for one of the unit's texts, for messages.
struct Listing {
    std::string name;
    TextPointer text;
    /// A generated header stands for one line of another text: `text` is then null.
    std::string parent;
    std::size_t line = 0;
};

struct Dependencies;

struct Scan {
    Unit unit;
    /// The key's fields for the text, headers, defines and options. No path that the user did not write is in them.
    support::Fields fields;
    /// More fields, for the key's compiler part: other libraries' headers in the compiler's folders. They are no
    /// inputs, since a bundle must also be found on a machine that has neither the compiler nor its folders.
    support::Fields installed_headers;
    std::vector<Origin> origins;
    /// If not empty, why the result must not be cached.
    std::string bypass_reason;
    /// The scan skipped something on the guess that the compiler does not define a macro. The unit then fails to
    /// compile if the guess is wrong: see `guess_was_wrong`.
    bool guessed = false;
    /// Every file read and every look-up that found nothing. Null if the program touches no file system.
    std::shared_ptr<const Dependencies> dependencies;
    std::vector<Listing> listings;
};

enum class ScanMode {
    guess,       ///< A macro that the user never defines, and whose name is not reserved, is taken to be undefined.
    guess_names, ///< Only in a header's name. In a condition it may be the compiler's, so both branches count.
    no_guess,    ///< It may be the compiler's anywhere.
};

/// In the order in which they are tried.
inline constexpr ScanMode scan_modes[] = {ScanMode::guess, ScanMode::guess_names, ScanMode::no_guess};

/// False if the program surely includes nothing. `scan` is then so cheap that no manifest is worth keeping.
bool may_include(const Request &request);

/// Throws BuildError, with the file and line, for an include cycle, a header that is surely reached and missing, a
/// malformed define, a comment that swallows the next line, or input past a limit.
Scan scan(const Request &request, ScanMode mode);

/// The defines to give the compiler: the request's, less those that a raw `-D` or `-U` overrides.
std::vector<Define> defines_in_force(const Request &request);

/// Whether a failed compile of a scan that `guessed` must be repeated with the next of `scan_modes`.
bool guess_was_wrong(std::string_view log);

// A manifest lists the dependencies of the last few scans of one request, each with the key that it led to. It only
// saves scanning: a lost, old or malformed manifest is harmless.

/// The digests of the parts of a key that depend on a scan.
struct KeyParts {
    support::Digest inputs;
    support::Digest compiler;

    bool operator==(const KeyParts &) const = default;
};

/// Names the manifest. Covers all of the request but the places where its files lie.
support::Digest manifest_name(const Request &request);

struct ManifestMatch {
    KeyParts key;
    /// If not empty, the manifest with this scan moved to its front, where the next check finds it sooner.
    std::string updated_manifest;
    /// Enough to call `origins`, which only a program with a log needs.
    std::shared_ptr<const Dependencies> dependencies;
};

/// The scan in `manifest` whose dependencies all still hold, if there is one.
std::optional<ManifestMatch> match_manifest(std::string_view manifest, const Request &request);

std::vector<Origin> origins(const ManifestMatch &match, const Request &request);

/// `manifest`, which may be empty, with `scan` added as the newest.
std::string add_to_manifest(std::string_view manifest, const Scan &scan, const KeyParts &key);

} // namespace hotkern::scanner
