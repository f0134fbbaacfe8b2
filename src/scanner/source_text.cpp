#include "scanner/source_text.hpp"

#include "scanner/file_cache.hpp"
#include "scanner/limits.hpp"
#include "support/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <iconv.h>

namespace hotkern::scanner {

namespace {

std::string from_utf16(std::string saved, std::string_view name) {
    std::string text(saved.size() / 2 * 3, '\0');
    char *in = saved.data();
    char *out = text.data();
    std::size_t unread = saved.size();
    std::size_t room = text.size();
    iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        throw BuildError(fmt::format("{} is UTF-16, for which this system has no converter. Save it as UTF-8", name));
    ::iconv(converter, &in, &unread, &out, &room);
    ::iconv_close(converter);
    text.resize(text.size() - room);
    if (unread != 0)
        throw BuildError(fmt::format("{}:{}: this is not the UTF-16 that its byte order mark says. Save it as UTF-8",
                                     name, 1 + std::count(text.begin(), text.end(), '\n')));
    return text;
}

void unify_line_ends(std::string &text) {
    std::size_t kept = text.find('\r');
    if (kept == std::string::npos)
        return;
    for (std::size_t at = kept; at < text.size(); ++at) {
        if (text[at] != '\r')
            text[kept++] = text[at];
        else if (text[at + 1] != '\n')
            text[kept++] = '\n';
    }
    text.resize(kept);
}

} // namespace

void check_source_size(std::uint64_t size, std::string_view name) {
    if (size > max_source_bytes)
        throw BuildError(fmt::format("{} is larger than the limit of {} MiB for a source file. Pass large tables to "
                                     "the kernel in a buffer",
                                     name, max_source_bytes >> 20U));
}

TextPointer clean_text(std::string saved, std::string_view name) {
    check_source_size(saved.size(), name);
    auto text = std::make_shared<Text>();
    text->was_utf16 = saved.starts_with("\xFF\xFE") || saved.starts_with("\xFE\xFF");
    if (text->was_utf16)
        saved = from_utf16(std::move(saved), name);
    // A C array's terminator often comes along with an embedded source.
    saved.resize(saved.find_last_not_of('\0') + 1);
    if (const std::size_t zero = saved.find('\0'); zero != std::string::npos)
        throw BuildError(fmt::format("{}:{}: this is not source text: it holds a zero byte. Save it as UTF-8", name,
                                     1 + std::count(saved.data(), saved.data() + zero, '\n')));
    std::size_t start = 0;
    while (std::string_view(saved).substr(start).starts_with("\xEF\xBB\xBF"))
        start += 3;
    saved.erase(0, start);
    unify_line_ends(saved);
    if (!saved.ends_with('\n'))
        saved += '\n';

    text->digest = support::hash(saved);
    text->bytes = std::move(saved);
    return text;
}

support::Digest digest_in_first_release(const Text &text) {
    std::string saved = text.bytes, converted(2 * saved.size(), '\0');
    char *in = saved.data();
    char *out = converted.data();
    std::size_t unread = saved.size();
    std::size_t room = converted.size();
    iconv_t valid = ::iconv_open("UTF-8", "UTF-8");
    iconv_t latin1 = ::iconv_open("UTF-8", "ISO-8859-1");
    const auto is_open = [](iconv_t converter) { return reinterpret_cast<std::intptr_t>(converter) != -1; };
    while (is_open(valid) && is_open(latin1) && ::iconv(valid, &in, &unread, &out, &room) == SIZE_MAX) {
        std::size_t one = 1;
        ::iconv(latin1, &in, &one, &out, &room);
        --unread;
    }
    for (iconv_t converter : {valid, latin1})
        if (is_open(converter))
            ::iconv_close(converter);
    return unread == 0 ? support::hash(std::string_view(converted.data(), converted.size() - room)) : text.digest;
}

TextPointer read_text(const std::string &path) {
    return TextReader().read(path);
}

TextPointer TextReader::read(const std::string &path) {
    std::unique_lock lock(mutex_);
    if (streamed_)
        return streamed_;
    const std::optional<support::FileStatus> status = support::file_status(path);
    if (!status)
        throw support::FileError("open", path, ENOENT);
    if (status->kind != support::FileKind::regular)
        return streamed_ = clean_text(support::read_stream(path, max_source_bytes + 1), path);
    lock.unlock();
    return load_file(path).text;
}

} // namespace hotkern::scanner
