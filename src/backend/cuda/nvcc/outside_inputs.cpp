#include "backend/cuda/nvcc/outside_inputs.hpp"

#include "backend/elf.hpp"
#include "scanner/file_cache.hpp"
#include "support/clock.hpp"
#include "support/environment.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

constexpr std::string_view toolkit_mark = "<toolkit>";
constexpr const char *absent = "absent";

std::string finding_of(std::string_view kind, const std::string &path) {
    try {
        if (kind == "program")
            return program_fingerprint(path);
        if (kind == "path")
            return support::file_status(path) ? "present" : absent;
        const std::optional<scanner::FileDigest> file = scanner::digest_of_file(path);
        return file ? file->digest.hex() : absent;
    } catch (const Error &) {
        return "unreadable";
    }
}

/// The files after the colon. A space and a `#` in a name have a backslash before them, and a `$` is doubled.
std::vector<std::string> prerequisites_of(std::string_view rule) {
    rule.remove_prefix(std::min(rule.find(": "), rule.size()));
    std::vector<std::string> files(1);
    for (std::size_t at = 1; at < rule.size(); ++at) {
        const std::string_view pair = rule.substr(at, 2);
        if (pair == "\\ " || pair == "\\#" || pair == "$$")
            files.back() += rule[++at];
        else if (pair != "\\\n" && rule[at] != ' ' && rule[at] != '\n')
            files.back() += rule[at];
        else if (!files.back().empty())
            files.emplace_back();
    }
    std::erase(files, "");
    return files;
}

bool lies_in(std::string_view path, std::string_view folder) {
    return !folder.empty() && path.starts_with(folder) && path.substr(folder.size()).starts_with('/');
}

} // namespace

std::string program_fingerprint(const std::string &name) {
    // A wrapper such as ccache runs the next program of its name, so all of them count.
    const std::string search_path = support::contains(name, "/") ? "." : support::environment("PATH");
    std::vector<std::string> fingerprints;
    for (const std::string_view folder : support::split(search_path, ':')) {
        try {
            const std::optional<support::File> file = support::File::open(support::join_path(folder, name));
            if (const std::string own = file ? sampled_fingerprint(*file) : "";
                file && std::count(fingerprints.begin(), fingerprints.end(), own) == 0)
                fingerprints.push_back(own);
        } catch (const support::FileError &) {
            // The shell passes by such a folder too.
        }
    }
    return fingerprints.empty() ? absent : support::join(fingerprints, "; ");
}

OutsideInputs::OutsideInputs(std::string toolkit_root, std::string own_folder)
    : root_(std::move(toolkit_root)), own_folder_(std::move(own_folder)), start_ns_(support::wall_clock_ns()) {}

void OutsideInputs::add(std::string_view kind, const std::string &path) {
    std::string portable = path;
    for (const std::string &root : {root_, support::real_path(root_)})
        if (lies_in(portable, root) && root != "/usr")
            portable.replace(0, root.size(), toolkit_mark);
    const auto [entry, is_new] = found_.try_emplace(fmt::format("{} {}", kind, portable));
    if (!is_new)
        return;
    entry->second = finding_of(kind, path);
    // It is looked at after nvcc has read it, so it must be older than the build.
    if (kind != "path" && entry->second != absent && support::contains(path, "/"))
        if (const auto status = support::file_status(path); status && status->stamp.ctime_ns >= start_ns_)
            bypass_reason_ = fmt::format("{} changed while nvcc ran", path);
}

/// One missing folder stands for all the names below it.
void OutsideInputs::add_first_gap(const std::string &folder, std::string_view name) {
    std::string path = folder;
    for (const std::string_view part : support::split(name, '/'))
        if (finding_of("path", path = support::join_path(path, part)) == absent)
            break;
    add("path", path);
}

void OutsideInputs::add_places_ahead_of(const std::string &header) {
    for (auto folder = folders_.begin(); folder != folders_.end(); ++folder) {
        // The host compiler may shorten a path by resolving its links.
        const std::string home = lies_in(header, *folder) ? *folder : support::real_path(*folder);
        for (auto earlier = folders_.begin(); earlier != folder && lies_in(header, home); ++earlier)
            add_first_gap(*earlier, std::string_view(header).substr(home.size() + 1));
    }
}

void OutsideInputs::add_text(std::string_view text) {
    // Libraries wrap it in macros of like names.
    for (const std::string_view word : {"has_include", "HAS_INCLUDE"}) {
        for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
            const std::size_t open = text.find_first_of("<\")\n", at);
            const std::size_t close = text.find_first_of(">\"\n", open + 1);
            if (open < close && close != std::string_view::npos && support::contains("<\"", text.substr(open, 1)))
                asked_for_.emplace(text.substr(open + 1, close - open - 1));
        }
    }
}

void OutsideInputs::add_run(const Transcript &transcript, std::string_view rule) {
    const std::vector<std::string> headers = prerequisites_of(rule);
    if (headers.empty() || transcript.search_folders.empty())
        bypass_reason_ = "nvcc's host compiler does not say which files it reads";
    folders_.clear();
    for (const std::string &folder : transcript.search_folders)
        if (!lies_in(folder + '/', own_folder_) && std::count(folders_.begin(), folders_.end(), folder) == 0)
            folders_.push_back(folder);

    for (const std::string &program : transcript.programs)
        add("program", program);
    for (const std::string &file : transcript.files)
        add("file", file);
    for (const std::string &folder : transcript.missing_folders)
        add("path", folder);
    add("path", "cuda_runtime.h"); // nvcc has it included by an option, which looks in the working folder first
    for (const std::string &header : headers) {
        const std::size_t known = found_.size();
        if (!lies_in(header, own_folder_))
            add("file", header);
        if (found_.size() == known)
            continue;
        add_places_ahead_of(header);
        if (const std::optional<support::File> file = support::File::open(header))
            add_text(file->read(0, file->status().stamp.size));
        else
            bypass_reason_ = fmt::format("{} was removed while nvcc ran", header);
    }
    for (const std::string &name : asked_for_)
        for (const std::string &folder : folders_)
            add_first_gap(folder, name);
}

void OutsideInputs::write_to(Artifact &artifact) const {
    artifact.outside_inputs.reserve(found_.size());
    for (const auto &[label, finding] : found_)
        artifact.outside_inputs.push_back({label, finding});
    artifact.bypass_reason = bypass_reason_;
}

std::string first_change(const support::Fields &outside_inputs, const std::string &toolkit_root) {
    for (const auto &[label, before] : outside_inputs) {
        const std::string_view kind = std::string_view(label).substr(0, label.find(' '));
        std::string path = label.substr(std::min(kind.size() + 1, label.size()));
        if (path.starts_with(toolkit_mark))
            path.replace(0, toolkit_mark.size(), toolkit_root);
        if (const std::string now = finding_of(kind, path); now != before)
            return fmt::format("the {} {} {}", kind, path,
                               now == absent      ? "was removed"
                               : before == absent ? "was added"
                                                  : "changed");
    }
    return {};
}

} // namespace hotkern::backend::cuda
