#include "scanner/source_text.hpp"

#include "scanner/file_cache.hpp"
#include "scanner/limits.hpp"
#include "support/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace hotkern::scanner {

namespace {

void append_utf8(std::string &text, char32_t code) {
    if (code < 0x80) {
        text += static_cast<char>(code);
        return;
    }
    const unsigned tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
    for (unsigned left = tail; left-- > 0;)
        text += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3FU));
}

enum class ByteOrder { little, big };

/// Without a BOM, UTF-16 shows in the zero half of its first character.
std::optional<ByteOrder> utf16_order(std::string_view saved) {
    if (saved.size() < 2 || saved.size() % 2 != 0)
        return std::nullopt;
    if (saved.starts_with("\xFF\xFE") || (saved[0] != 0 && saved[1] == 0))
        return ByteOrder::little;
    if (saved.starts_with("\xFE\xFF") || (saved[0] == 0 && saved[1] != 0))
        return ByteOrder::big;
    return std::nullopt;
}

std::string from_utf16(std::string_view saved, ByteOrder order) {
    const std::size_t high = order == ByteOrder::big ? 0 : 1;
    const auto unit = [&](std::size_t at) -> char32_t {
        return static_cast<unsigned char>(saved[at + high]) * 256U + static_cast<unsigned char>(saved[at + 1 - high]);
    };
    std::string text;
    text.reserve(saved.size() / 2 + 1);
    for (std::size_t at = 0; at < saved.size(); at += 2) {
        char32_t code = unit(at);
        if (code >> 10U == 0x36 && at + 2 < saved.size() && unit(at + 2) >> 10U == 0x37) {
            at += 2;
            code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at) & 0x3FFU);
        } else if (code >> 11U == 0x1B) {
            code = 0xFFFD; // half a surrogate pair
        }
        append_utf8(text, code);
    }
    return text;
}

/// The length of the UTF-8 sequence that starts `text`; 0 if it is malformed.
std::size_t sequence_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80)
        return 1;
    const std::size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (length == 0 || length > text.size())
        return 0;
    char32_t code = lead & (0x7FU >> length);
    for (std::size_t at = 1; at < length; ++at) {
        const auto next = static_cast<unsigned char>(text[at]);
        if (next >> 6U != 2)
            return 0;
        code = code << 6U | (next & 0x3FU);
    }
    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    return overlong || code >> 11U == 0x1B || code > 0x10FFFF ? 0 : length;
}

bool is_ascii(std::string_view text) {
    std::uint64_t bits = 0;
    std::size_t at = 0;
    for (std::uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
        std::memcpy(&word, text.data() + at, sizeof word);
        bits |= word;
    }
    for (; at < text.size(); ++at)
        bits |= static_cast<unsigned char>(text[at]);
    return (bits & 0x8080808080808080U) == 0;
}

/// Bytes that are not UTF-8 are taken for Latin-1.
std::string as_utf8(std::string_view saved) {
    std::string text;
    text.reserve(saved.size() + 1);
    while (!saved.empty()) {
        const std::size_t length = sequence_length(saved);
        if (length == 0)
            append_utf8(text, static_cast<unsigned char>(saved[0]));
        text += saved.substr(0, length);
        saved.remove_prefix(std::max<std::size_t>(length, 1));
    }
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
    // A C array's terminator often comes along with an embedded source.
    const std::size_t first_zero = saved.find('\0');
    const bool has_bom = saved.starts_with("\xFF\xFE") || saved.starts_with("\xFE\xFF");
    if (const std::optional<ByteOrder> order = utf16_order(saved); order && (has_bom || saved.size() > 2)) {
        text->recoded_from = support::hash(saved);
        saved = from_utf16(saved, *order);
    }
    if (first_zero != std::string::npos) {
        saved.resize(saved.find_last_not_of('\0') + 1);
        if (const std::size_t zero = saved.find('\0'); zero != std::string::npos)
            throw BuildError(fmt::format("{}:{}: this is not source text: it holds a zero byte. Save it as UTF-8", name,
                                         1 + std::count(saved.data(), saved.data() + zero, '\n')));
    }
    if (!is_ascii(saved)) {
        std::string_view rest = saved;
        while (rest.starts_with("\xEF\xBB\xBF"))
            rest.remove_prefix(3);
        std::string utf8 = as_utf8(rest);
        if (utf8.size() != rest.size())
            text->recoded_from = support::hash(saved);
        saved = std::move(utf8);
    }
    unify_line_ends(saved);
    if (!saved.ends_with('\n'))
        saved += '\n';

    text->digest = support::hash(saved);
    text->bytes = std::move(saved);
    return text;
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
    return load_file(path, status->stamp).text;
}

} // namespace hotkern::scanner
