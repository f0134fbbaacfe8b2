#pragma once

#include "scanner/inputs.hpp"

#include <cstdint>

namespace hotkern::scanner {

/// A path, as a folder of the request and the way from there, so that it holds wherever the folders lie.
struct Location {
    static constexpr std::size_t working_folder = 0; ///< Also for absolute paths.
    static constexpr std::size_t main_folder = 1;
    static constexpr std::size_t first_include_folder = 2;

    std::size_t place = working_folder;
    std::string path;
};

/// Resolves "." and ".." by their spelling, which is right only where there are no links.
std::string without_dots(std::string_view path);

/// The folders that a Location's place counts.
class Places {
public:
    Places(const Request &request, std::vector<std::string> include_folders);

    std::size_t size() const { return folders_.size(); }

    /// The places from here on are the compiler's system folders.
    std::size_t first_system_place() const { return first_system_place_; }

    /// Reuses the memory of `path`.
    void write_path(std::size_t place, std::string_view relative, std::string &path) const;
    std::string path(const Location &location) const;

    /// The name by which the compiler finds the file in its own folders; empty if it lies elsewhere.
    std::string installed_name(const Location &location);

    /// The same, but only for a file that really lies in one of the dialect's `own_folders`.
    std::string name_in_own_folders(const Location &location);

private:
    std::vector<std::string> folders_;
    std::size_t first_system_place_;
    std::vector<std::string> own_folders_;
    bool own_folders_are_real_ = false;
};

enum class Finding : unsigned char {
    absent,
    present, ///< Only asked for, by __has_include.
    own,     ///< One of the compiler's own headers.
    read,
};

/// One look at the file system.
struct Probe {
    Location location;
    Finding finding = Finding::absent;
    std::size_t file = 0;   ///< Equal for paths that lead to one file, which matters to `#pragma once`.
    support::Digest digest; ///< Of the file as saved.
};

struct NamedLocation {
    std::string name;
    Location location;
};

struct Dependencies {
    std::vector<Probe> probes;
    std::vector<NamedLocation> headers; ///< By their names in the unit.
    std::string stored_headers;         ///< The same from a manifest, decoded only on demand.
};

} // namespace hotkern::scanner
