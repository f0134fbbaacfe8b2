#include "scanner/inputs.hpp"

#include "dialect/own_headers.hpp"
#include "scanner/dependencies.hpp"
#include "scanner/file_cache.hpp"
#include "scanner/limits.hpp"
#include "scanner/options.hpp"
#include "scanner/rewriter.hpp"
#include "support/serial.hpp"

#include <algorithm>

// In the encoding of support/serial.hpp, newest entry first:
//
//   manifest = number(version) (text(entry) fixed(checksum of the entry))*
//   entry    = digest(inputs) digest(compiler) text(headers) probe*
//   headers  = list(text(name) location)
//   probe    = location number(finding) [number(file) digest]     the last two for a file that was read
//   location = number(place) text(path)

namespace hotkern::scanner {

namespace {

/// Must change with the format, and whenever the same files would lead to other fields.
constexpr std::uint64_t manifest_version = 2;
constexpr std::size_t max_entries = 8;
constexpr std::size_t max_older_bytes = std::size_t{512} << 10U;

void write_probe(support::Writer &writer, const Probe &probe) {
    writer.number(probe.location.place).text(probe.location.path).number(static_cast<unsigned>(probe.finding));
    if (probe.finding == Finding::read)
        writer.number(probe.file).digest(probe.digest);
}

struct Entry {
    KeyParts key;
    std::string_view headers;
    std::string_view probes;
};

/// The entries up to the first damage.
std::vector<Entry> read_entries(std::string_view manifest) {
    std::vector<Entry> entries;
    try {
        support::Reader reader(manifest);
        if (manifest.empty() || reader.number() != manifest_version)
            return entries;
        while (!reader.rest().empty() && entries.size() < max_entries) {
            support::Reader entry(reader.text());
            if (reader.fixed() != support::hash(entry.rest()).low)
                break;
            entries.push_back({{entry.digest(), entry.digest()}, entry.text(), entry.rest()});
        }
    } catch (const support::FormatError &) {
        // What was read so far stands on its own.
    }
    return entries;
}

/// `newest`, and then those of `older` that lead elsewhere.
std::string write_manifest(const Entry &newest, const std::vector<Entry> &older) {
    support::Writer manifest;
    const auto write = [&](const Entry &entry) {
        const std::string bytes = support::Writer()
                                      .digest(entry.key.inputs)
                                      .digest(entry.key.compiler)
                                      .text(entry.headers)
                                      .raw(entry.probes)
                                      .take();
        manifest.text(bytes).fixed(support::hash(bytes).low);
    };
    manifest.number(manifest_version);
    write(newest);
    const std::size_t limit = manifest.bytes().size() + max_older_bytes;
    std::size_t count = 1;
    for (const Entry &entry : older)
        if (entry.key != newest.key && manifest.bytes().size() + entry.probes.size() < limit && ++count <= max_entries)
            write(entry);
    return manifest.take();
}

/// Holds stored probes against the file system.
class ProbeChecker {
public:
    explicit ProbeChecker(Places &places) : places_(places) {}

    /// Throws Error if the probes are damaged or a file cannot be read.
    bool all_hold(std::string_view probes) {
        inodes_.clear();
        inodes_.reserve(probes.size() / 32); // about what a file's probe takes
        reads_.reserve(inodes_.capacity());
        std::size_t reads = 0;
        for (support::Reader reader(probes); !reader.rest().empty();) {
            const std::size_t place = reader.at_most(places_.size() - 1);
            const std::string_view name = reader.text();
            const Finding finding = reader.choice(Finding::read);
            places_.write_path(place, name, path_);
            if (finding != Finding::read) {
                if (!is_still(finding, place, name))
                    return false;
                continue;
            }
            const std::size_t index = reader.at_most(max_headers);
            const std::optional<FileDigest> &file = read_once(reads++, place, name);
            if (!file || file->digest != reader.digest())
                return false;
            inodes_.emplace_back(file->inode, index);
        }
        return links_are_as_before();
    }

private:
    struct Read {
        std::size_t place = 0;
        std::string_view name;
        std::optional<FileDigest> file;
    };

    bool is_still(Finding finding, std::size_t place, std::string_view name) {
        const std::optional<support::FileStatus> status = support::file_status(path_);
        if (!status || status->kind == support::FileKind::folder)
            return finding == Finding::absent;
        return finding != Finding::absent && status->kind == support::FileKind::regular &&
               (finding != Finding::own ||
                dialect::is_compilers_header(places_.installed_name({place, std::string(name)})));
    }

    /// The scans in a manifest mostly read the same files in the same order.
    const std::optional<FileDigest> &read_once(std::size_t position, std::size_t place, std::string_view name) {
        if (position == reads_.size())
            reads_.emplace_back();
        Read &read = reads_[position];
        if (read.place != place || read.name != name)
            read = {place, name, digest_of_file(path_)};
        return read.file;
    }

    /// Whether two paths lead to one file just where they did, which matters to `#pragma once`.
    bool links_are_as_before() {
        std::sort(inodes_.begin(), inodes_.end(), [](const auto &left, const auto &right) {
            return left.first.second != right.first.second ? left.first.second < right.first.second : left < right;
        });
        inodes_.erase(std::unique(inodes_.begin(), inodes_.end()), inodes_.end());
        std::vector<bool> is_taken(max_headers + 1);
        for (std::size_t at = 0; at < inodes_.size(); ++at) {
            if (is_taken[inodes_[at].second] || (at > 0 && inodes_[at].first == inodes_[at - 1].first))
                return false;
            is_taken[inodes_[at].second] = true;
        }
        return true;
    }

    Places &places_;
    std::string path_;
    std::vector<Read> reads_;
    std::vector<std::pair<decltype(FileDigest::inode), std::size_t>> inodes_; ///< With the scan's number for the file
};

} // namespace

support::Digest manifest_name(const Request &request) {
    const Options options = read_options(request);
    support::Writer writer;
    writer.number(manifest_version).digest(request.text->digest).text(unit_name(request.name));
    writer.number(request.folder.empty())
        .number(options.folders.size())
        .number(request.dialect.system_folders.size())
        .number(request.reads_files);
    writer.number(request.dialect.has_own_headers).texts(options.passed_on).texts(options.forced_includes);
    writer.list(request.defines, [&](const Define &define) { writer.text(define.name).text(define.value); });
    writer.list(request.headers,
                [&](const Header &header) { writer.text(header.name).digest(support::hash(header.text)); });
    return support::hash(writer.bytes());
}

std::optional<ManifestMatch> match_manifest(std::string_view manifest, const Request &request) {
    const std::vector<Entry> entries = read_entries(manifest);
    Places places(request, read_options(request).folders);
    ProbeChecker checker(places);
    for (const Entry &entry : entries) {
        try {
            if (!checker.all_hold(entry.probes))
                continue;
        } catch (const Error &) {
            continue; // damage, or a file that cannot be read: a scan will say which
        }
        auto dependencies = std::make_shared<Dependencies>();
        dependencies->stored_headers = entry.headers;
        ManifestMatch match{entry.key, {}, std::move(dependencies)};
        if (&entry != &entries.front())
            match.updated_manifest = write_manifest(entry, entries);
        return match;
    }
    return std::nullopt;
}

std::vector<Origin> origins(const ManifestMatch &match, const Request &request) {
    std::vector<Origin> found{{unit_name(request.name), request.name}};
    if (!match.dependencies)
        return found;
    const Places places(request, read_options(request).folders);
    try {
        support::Reader reader(match.dependencies->stored_headers);
        for (std::uint64_t left = reader.number(); left > 0; --left)
            found.push_back({std::string(reader.text()),
                             places.path({reader.at_most(places.size() - 1), std::string(reader.text())})});
    } catch (const support::FormatError &) {
        // The log then keeps the unit's names, which are readable too.
    }
    return found;
}

std::string add_to_manifest(std::string_view manifest, const Scan &scan, const KeyParts &key) {
    if (!scan.bypass_reason.empty())
        return std::string(manifest);
    const Dependencies none;
    const Dependencies &dependencies = scan.dependencies ? *scan.dependencies : none;
    support::Writer headers;
    headers.list(dependencies.headers, [&](const NamedLocation &header) {
        headers.text(header.name).number(header.location.place).text(header.location.path);
    });
    support::Writer probes;
    for (const Probe &probe : dependencies.probes)
        write_probe(probes, probe);
    return write_manifest({key, headers.bytes(), probes.bytes()}, read_entries(manifest));
}

} // namespace hotkern::scanner
