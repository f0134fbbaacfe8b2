#pragma once

#include "support/hash.hpp"

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace hotkern::scanner {

struct Outline;

/// Source as a compiler should see it: the saved bytes with no BOM, with LF line ends and a final newline, and with
/// the saved file's line numbers. Immutable.
struct Text {
    std::string bytes;
    support::Digest digest; ///< Of `bytes`, so the way a file was saved does not change a key.
    bool was_utf16 = false; ///< It is UTF-8 now.

    // Made at first use, by `outline_of`.
    mutable std::once_flag outlined;
    mutable std::shared_ptr<const Outline> outline;
};

using TextPointer = std::shared_ptr<const Text>;

/// Cleans source as people save it. Throws Error, naming `name`, if it is not text or is past the size limit.
TextPointer clean_text(std::string saved, std::string_view name);

/// The first release took each byte that is not UTF-8 for Latin-1, and hashed the converted text.
support::Digest digest_in_first_release(const Text &text);

/// The file as it is now. Throws Error if it cannot be read.
TextPointer read_text(const std::string &path);

/// Reads one path again and again. A pipe gives its text only once, so that text is kept. Safe on any thread.
class TextReader {
public:
    TextPointer read(const std::string &path);

private:
    std::mutex mutex_;
    TextPointer streamed_;
};

} // namespace hotkern::scanner
