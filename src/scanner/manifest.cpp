#include "scanner/inputs.hpp"

#include "scanner/dependencies.hpp"
#include "scanner/file_cache.hpp"
#include "scanner/limits.hpp"
#include "scanner/options.hpp"
#include "scanner/rewriter.hpp"
#include "support/serial.hpp"

#include <map>

// In the encoding of support/serial.hpp, newest entry first:
//
//   manifest = number(version) (text(entry) fixed(checksum of the entry))*
//   entry    = digest(inputs) text(headers) probe*
//   headers  = list(text(name) location)
//   probe    = location number(finding) [number(file) digest [stamp]]     as far as the finding has them
//   location = number(place) text(path)
//   stamp    = fixed(device) fixed(inode) fixed(size) fixed(mtime) fixed(ctime)

namespace hotkern::scanner {

namespace {

/// Must change with the format, and whenever the same files would lead to other fields.
constexpr std::uint64_t manifest_version = 1;
constexpr std::size_t max_entries = 8;
constexpr std::size_t max_older_bytes = std::size_t{512} << 10U;

void write_probe(support::Writer &writer, const Probe &probe) {
    writer.number(probe.location.place).text(probe.location.path).number(static_cast<unsigned>(probe.finding));
    if (probe.finding >= Finding::fresh_file)
        writer.number(probe.file).digest(probe.digest);
    if (probe.finding == Finding::settled_file) {
        const support::FileStamp &stamp = probe.stamp;
        writer.fixed(stamp.device).fixed(stamp.inode).fixed(stamp.size).fixed(stamp.mtime_ns).fixed(stamp.ctime_ns);
    }
}

/// Reuses the memory of `probe`.
void read_probe(support::Reader &reader, std::size_t places, Probe &probe) {
    probe.location.place = reader.at_most(places - 1);
    probe.location.path = reader.text();
    probe.finding = reader.choice(Finding::settled_file);
    if (probe.finding >= Finding::fresh_file) {
        probe.file = reader.at_most(max_headers);
        probe.digest = reader.digest();
    }
    if (probe.finding == Finding::settled_file)
        probe.stamp = {reader.fixed(), reader.fixed(), reader.fixed(), static_cast<std::int64_t>(reader.fixed()),
                       static_cast<std::int64_t>(reader.fixed())};
}

struct Entry {
    support::Digest inputs;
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
            entries.push_back({entry.digest(), entry.text(), entry.rest()});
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
        const std::string bytes = support::Writer().digest(entry.inputs).text(entry.headers).raw(entry.probes).take();
        manifest.text(bytes).fixed(support::hash(bytes).low);
    };
    manifest.number(manifest_version);
    write(newest);
    const std::size_t limit = manifest.bytes().size() + max_older_bytes;
    std::size_t count = 1;
    for (const Entry &entry : older)
        if (entry.inputs != newest.inputs && manifest.bytes().size() + entry.probes.size() < limit &&
            ++count <= max_entries)
            write(entry);
    return manifest.take();
}

/// Holds stored probes against the file system.
class ProbeChecker {
public:
    explicit ProbeChecker(Places &places) : places_(places) {}

    enum class Verdict { holds, broken, look_closer };

    /// One `stat` a path, and no allocation.
    Verdict check_stamps(std::string_view probes) {
        for (support::Reader reader(probes); !reader.rest().empty();) {
            if (!next_is_in_place(reader))
                return Verdict::broken;
            if (probe_.finding == Finding::fresh_file ||
                (probe_.finding == Finding::settled_file && probe_.stamp != stamp_))
                return Verdict::look_closer;
        }
        return Verdict::holds;
    }

    /// Reads the files whose stamps say nothing. If all hold, gives the probes with today's stamps.
    std::optional<std::string> check_contents(std::string_view probes) {
        using Inode = std::pair<std::uint64_t, std::uint64_t>;
        std::map<std::size_t, Inode> inode_of_file;
        std::map<Inode, std::size_t> file_of_inode;
        support::Writer refreshed;
        for (support::Reader reader(probes); !reader.rest().empty(); write_probe(refreshed, probe_)) {
            if (!next_is_in_place(reader))
                return std::nullopt;
            if (probe_.finding < Finding::fresh_file)
                continue;
            if (probe_.finding == Finding::fresh_file || probe_.stamp != stamp_) {
                const LoadedFile loaded = load_file(path_, stamp_);
                if (loaded.text->digest != probe_.digest)
                    return std::nullopt;
                probe_.finding = loaded.settled ? Finding::settled_file : Finding::fresh_file;
                probe_.stamp = loaded.stamp;
            }
            const Inode inode(probe_.stamp.device, probe_.stamp.inode);
            if (inode_of_file.try_emplace(probe_.file, inode).first->second != inode ||
                file_of_inode.try_emplace(inode, probe_.file).first->second != probe_.file)
                return std::nullopt;
        }
        return refreshed.take();
    }

private:
    /// Whether there is a file at the next probe's path just if there was one.
    bool next_is_in_place(support::Reader &reader) {
        read_probe(reader, places_.size(), probe_);
        places_.write_path(probe_.location.place, probe_.location.path, path_);
        const std::optional<support::FileStatus> status = support::file_status(path_);
        if (!status || status->kind == support::FileKind::folder)
            return probe_.finding == Finding::absent;
        stamp_ = status->stamp;
        if (probe_.finding == Finding::absent || status->kind != support::FileKind::regular)
            return false;
        return probe_.finding != Finding::own || !places_.own_name(path_).empty();
    }

    Places &places_;
    Probe probe_;
    std::string path_;
    support::FileStamp stamp_;
};

} // namespace

support::Digest manifest_name(const Request &request) {
    const Options options = read_options(request);
    support::Writer writer;
    writer.number(manifest_version).digest(request.text->digest).text(unit_name(request.name));
    writer.number(request.folder.empty()).number(options.folders.size()).number(request.reads_files);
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
        std::optional<std::string> refreshed;
        try {
            const ProbeChecker::Verdict verdict = checker.check_stamps(entry.probes);
            if (verdict == ProbeChecker::Verdict::look_closer)
                refreshed = checker.check_contents(entry.probes);
            if (verdict != ProbeChecker::Verdict::holds && !refreshed)
                continue;
        } catch (const Error &) {
            continue; // damage, or a file that cannot be read: a scan will say which
        }
        auto dependencies = std::make_shared<Dependencies>();
        dependencies->stored_headers = entry.headers;
        ManifestMatch match{entry.inputs, {}, std::move(dependencies)};
        const std::string_view probes = refreshed ? std::string_view(*refreshed) : entry.probes;
        if (&entry != &entries.front() || (refreshed && probes != entry.probes))
            match.updated_manifest = write_manifest({entry.inputs, entry.headers, probes}, entries);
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

std::string add_to_manifest(std::string_view manifest, const Scan &scan, const support::Digest &inputs) {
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
    return write_manifest({inputs, headers.bytes(), probes.bytes()}, read_entries(manifest));
}

} // namespace hotkern::scanner
