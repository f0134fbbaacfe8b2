#include "scanner/header_search.hpp"

#include "dialect/own_headers.hpp"
#include "scanner/file_cache.hpp"
#include "scanner/limits.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::scanner {

namespace {

std::string beside(std::string_view includer, std::string_view name) {
    while (name.starts_with("./") && !name.starts_with(".//"))
        name.remove_prefix(2);
    return std::string(includer.substr(0, includer.rfind('/') + 1)).append(name);
}

template <class Predicate>
bool has_directive(const SourceFile &file, Predicate predicate) {
    return std::any_of(file.outline().directives.begin(), file.outline().directives.end(), predicate);
}

bool continues_search(const Directive &directive) {
    return directive.kind == DirectiveKind::include_next || support::contains(directive.operand, "__has_include_next");
}

bool may_look_beside(const Directive &directive) {
    return (directive.is_include() && !directive.operand.starts_with('<')) ||
           (directive.is_condition() && support::contains(support::lower_case(directive.operand), "include"));
}

/// For a header that is in none of the known folders: whether some compiler has it in a folder of its own.
bool comes_with_compilers(const HeaderName &name) {
    constexpr std::string_view starts =
        "altivec.h arm_ cpuid.h cxxabi.h iso646.h mm_malloc.h omp.h openacc.h "
        "quadmath.h stdalign.h stdatomic.h stdnoreturn.h unwind.h msa.h riscv_ wasm_simd128.h "
        "windows.h";
    constexpr std::string_view folders = "experimental/ ext/ hip/ parallel/ pstl/ sanitizer/ sycl/ tr1/";
    if (support::contains(name.text, "/"))
        return name.is_angled &&
               (support::starts_with_one_of(name.text, folders) || dialect::is_compilers_header(name.text));
    return (name.is_angled && !support::contains(name.text, ".")) || name.text.ends_with("intrin.h") ||
           support::starts_with_one_of(name.text, starts) || dialect::is_compilers_header(name.text);
}

[[noreturn]] void throw_two_ways(const SourceFile &file) {
    throw Untrackable{fmt::format("{} is reached in two ways, which may give its includes two meanings", file.path)};
}

} // namespace

std::string missing_header_message(std::string_view name, std::string_view searched) {
    return fmt::format("cannot find the header \"{}\"{}. Check its name, or add its folder to the include folders",
                       name, searched);
}

void check_comments(const Outline &outline, std::string_view path, const Dialect &dialect) {
    if (outline.swallowing_comment == 0)
        return;
    const std::string_view fault =
        "this comment ends in a backslash after a non-ASCII byte, as some Shift-JIS, GBK and Big5 characters do";
    if (dialect.is_external) // it may know the encoding
        throw Untrackable{fmt::format("{}:{}: {}", path, outline.swallowing_comment, fault)};
    throw SwallowedLine(
        fmt::format("{}:{}: error: {}, so it would swallow the next line. Save the file as UTF-8, or end "
                    "the comment with another character",
                    path, outline.swallowing_comment, fault));
}

HeaderSearch::HeaderSearch(const Request &request, const Options &options, InstalledHeaders installed)
    : request_(request), places_(request, options.folders), installed_(installed) {
    add_file({.text = request.text,
              .path = request.name,
              .location = {Location::main_folder, ""},
              .has_folder = !request.folder.empty(),
              .next_place = Location::first_include_folder});
    for (const Header &header : request.headers)
        in_memory_.try_emplace(header.name, &header, nullptr);
}

SourceFile &HeaderSearch::add_file(SourceFile file) {
    if (files_.size() > max_headers)
        throw BuildError(fmt::format("{} reaches more than the limit of {} headers, at {}. Include fewer of them",
                                     request_.name, max_headers, file.path));
    check_comments(file.outline(), file.path, request_.dialect);
    file.index = files_.size();
    return files_.emplace_back(std::move(file));
}

const SourceFile *HeaderSearch::find_in_memory(const HeaderName &name, const SourceFile *includer) {
    auto found = in_memory_.end();
    if (!name.is_angled && includer != nullptr && includer->is_in_memory)
        found = in_memory_.find(without_dots(beside(includer->path, name.text)));
    if (found == in_memory_.end())
        found = in_memory_.find(name.text);
    if (found == in_memory_.end())
        found = in_memory_.find(without_dots(name.text));
    if (found == in_memory_.end())
        return nullptr;
    auto &[header, file] = found->second;
    if (file == nullptr)
        file = &add_file({.text = clean_text(header->text, header->name),
                          .path = header->name,
                          .location = {Location::working_folder, header->name},
                          .is_in_memory = true,
                          .next_place = Location::first_include_folder});
    return file;
}

Target HeaderSearch::find(const HeaderName &name, const SourceFile *includer, bool is_next, Purpose purpose) {
    if (purpose == Purpose::ask && !is_next && in_memory_.contains(name.text))
        return {Target::Kind::users, name.text};
    if (const SourceFile *file = is_next ? nullptr : find_in_memory(name, includer))
        return {Target::Kind::users, name.text, file};

    constexpr std::size_t first = Location::first_include_folder;
    const bool is_absolute = support::is_absolute(name.text);
    std::optional<Target> target;
    if (is_absolute || includer == nullptr)
        target = look({Location::working_folder, name.text}, first, purpose);
    else if (!name.is_angled && !is_next && includer->has_folder)
        target = look({includer->location.place, beside(includer->location.path, name.text)}, first, purpose);
    std::size_t place = is_next ? includer->next_place : first;
    for (; !target && !is_absolute && place < places_.first_system_place(); ++place)
        target = look({place, name.text}, place + 1, purpose);
    if (target)
        return *target;
    // A name that climbs out of the compiler's folders may reach a file that its identity does not cover.
    const bool may_be_installed = request_.dialect.has_own_headers && !is_absolute &&
                                  !support::contains(name.text, ">") && !without_dots(name.text).starts_with("../");
    if (may_be_installed && (target = find_installed(name, place, purpose)))
        return *target;
    const bool is_unaccounted = request_.dialect.is_external && purpose == Purpose::read &&
                                (includer == nullptr || !includer->is_installed) && !comes_with_compilers(name);
    // Users put their own headers in quotes, so the compiler must have a folder that is unknown here.
    if (is_unaccounted && !name.is_angled)
        throw Untrackable{missing_header_message(name.text)};
    return {may_be_installed ? Target::Kind::compilers : Target::Kind::missing, name.text, nullptr, is_unaccounted};
}

std::optional<Target> HeaderSearch::find_installed(const HeaderName &name, std::size_t first_place, Purpose purpose) {
    Target compilers{Target::Kind::compilers, name.text};
    // Some of an external compiler's system folders are the user's, where any name may be taken.
    if (!request_.dialect.is_external && dialect::is_compilers_header(without_dots(name.text)))
        return compilers;
    for (std::size_t place = first_place; place < places_.size(); ++place)
        if (const std::optional<Target> target = look({place, name.text}, place + 1, purpose))
            return target->kind == Target::Kind::users ? *target : compilers;
    return std::nullopt;
}

std::optional<Target> HeaderSearch::look(Location location, std::size_t next_place, Purpose purpose) {
    if (!request_.reads_files)
        return std::nullopt;
    const auto [entry, is_new] = seen_.try_emplace({location.place, location.path}, Seen{probes_.size()});
    Seen &seen = entry->second;
    if (is_new)
        probes_.push_back({std::move(location)});
    const Probe &probe = probes_[seen.probe];
    if (is_new || (probe.finding == Finding::present && purpose == Purpose::read))
        examine(seen, next_place, purpose);

    if (probe.finding == Finding::absent)
        return std::nullopt;
    if (probe.finding == Finding::own)
        return Target{Target::Kind::compilers, seen.own_name};
    if (purpose == Purpose::ask)
        return Target{Target::Kind::users};
    const SourceFile &file = files_[probe.file];
    if (file.next_place != next_place && has_directive(file, continues_search))
        throw_two_ways(file);
    return Target{Target::Kind::users, {}, &file};
}

void HeaderSearch::examine(Seen &seen, std::size_t next_place, Purpose purpose) {
    Probe &probe = probes_[seen.probe];
    const std::string path = places_.path(probe.location);
    bool is_installed = false;
    LoadedFile loaded;
    try {
        const std::optional<support::FileStatus> status = support::file_status(path);
        probe.finding = Finding::absent;
        if (!status || status->kind == support::FileKind::folder)
            return;
        if (status->kind != support::FileKind::regular)
            throw UnusableHeader{fmt::format("{} is not a regular file", path)};
        seen.own_name = places_.installed_name(probe.location);
        is_installed = !seen.own_name.empty() &&
                       !dialect::is_compilers_header(
                           request_.dialect.is_external ? places_.name_in_own_folders(probe.location) : seen.own_name);
        met_installed_header_ |= is_installed;
        const bool is_followed = seen.own_name.empty() || (is_installed && installed_ == InstalledHeaders::followed);
        probe.finding = is_followed ? Finding::present : Finding::own;
        if (purpose == Purpose::ask || probe.finding == Finding::own)
            return;
        loaded = load_file(path);
    } catch (const Error &error) {
        throw UnusableHeader{error.what()};
    }

    const auto [entry, is_new] = by_inode_.try_emplace(loaded.inode, files_.size());
    if (is_new)
        add_file({.text = loaded.text,
                  .path = path,
                  .location = probe.location,
                  .is_installed = is_installed,
                  .has_folder = true,
                  .next_place = next_place});
    const SourceFile &file = files_[entry->second];
    if (file.text->digest != loaded.text->digest)
        throw Untrackable{fmt::format("{} changed while it was read", path)};
    if (file.path != path && has_directive(file, may_look_beside) &&
        support::real_path(support::parent_path(path)) != support::real_path(support::parent_path(file.path)))
        throw_two_ways(file);
    probe.finding = Finding::read;
    probe.file = file.index;
    probe.digest = loaded.digest;
}

std::string HeaderSearch::describe_search(const HeaderName &name, const SourceFile *includer) const {
    if (support::is_absolute(name.text))
        return {};
    std::vector<std::string> folders;
    if (includer == nullptr)
        folders.emplace_back(".");
    else if (!name.is_angled && includer->has_folder)
        folders.push_back(support::parent_path(places_.path(includer->location)));
    for (std::size_t place = Location::first_include_folder; place < places_.first_system_place(); ++place)
        folders.push_back(support::parent_path(places_.path({place, ""})));
    return folders.empty() ? "" : " in \"" + support::join(folders, "\", \"") + "\"";
}

} // namespace hotkern::scanner
