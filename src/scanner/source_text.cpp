#include "scanner/source_text.hpp"

#include "scanner/file_cache.hpp"
#include "scanner/limits.hpp"
#include "support/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <iconv.h>

namespace hotkern::scanner {

namespace {

/// Converts an encoding to UTF-8.
class Converter {
public:
    explicit Converter(const char *encoding) : handle_(::iconv_open("UTF-8", encoding)) {}
    Converter(const Converter &) = delete;
    Converter &operator=(const Converter &) = delete;
    ~Converter() {
        if (exists())
            ::iconv_close(handle_);
    }

    bool exists() const { return reinterpret_cast<std::intptr_t>(handle_) != -1; }

    /// Appends as much of `bytes` as is valid, and returns how many of them that was.
    std::size_t convert(std::string_view bytes, std::string &text) const {
        std::array<char, 4096> buffer{};
        char *in = const_cast<char *>(bytes.data());
        std::size_t unread = bytes.size();
        for (bool has_more = true; has_more;) {
            char *out = buffer.data();
            std::size_t room = buffer.size();
            has_more = ::iconv(handle_, &in, &unread, &out, &room) == SIZE_MAX && errno == E2BIG;
            text.append(buffer.data(), out);
        }
        return bytes.size() - unread;
    }

private:
    iconv_t handle_;
};

std::string from_utf16(std::string_view saved, std::string_view name) {
    const Converter converter("UTF-16");
    if (!converter.exists())
        throw BuildError(fmt::format("{} is UTF-16, for which this system has no converter. Save it as UTF-8", name));
    std::string text;
    if (converter.convert(saved, text) != saved.size())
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
        saved = from_utf16(saved, name);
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
    const Converter valid("UTF-8");
    const Converter latin1("ISO-8859-1");
    if (!valid.exists() || !latin1.exists())
        return text.digest;
    std::string converted;
    for (std::string_view rest = text.bytes; !rest.empty();) {
        rest.remove_prefix(valid.convert(rest, converted));
        rest.remove_prefix(latin1.convert(rest.substr(0, 1), converted));
    }
    return support::hash(converted);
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
