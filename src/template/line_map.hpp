#pragma once

#include <hotkern/error.hpp>
#include <hotkern/module.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Leads from rendered text back to the templates. It stands beside the text, so no place gets into a cache key.

namespace hotkern::templates {

/// A template's text, under its name for messages.
struct Document {
    std::string name;
    std::shared_ptr<const std::string> text;
    HostPlace host{}; ///< Where the host's code holds the text, if it does
};

struct Place {
    std::uint32_t frame = 0;
    std::uint32_t offset = 0; ///< In the frame's document
};

/// One expansion of a template. The first frame is the main template's.
struct Frame {
    std::shared_ptr<const Document> document;
    Place used_at;
};

/// Rendered text from `start` up to the next span's.
struct Span {
    std::uint32_t start = 0;
    Place place;
    bool is_copy = false; ///< The text is the document's own from `place` on; else an expression there gave it
};

/// A fault whose message has its place.
class PlacedError : public BuildError {
public:
    using BuildError::BuildError;
};

/// "name:line:column: error: message", and the document's line.
std::string error_at(const Document &document, std::size_t offset, std::string_view message);

/// A further line that says where the host's code holds the document; empty if it does not.
std::string host_note(const Document &document);

struct LineMap {
    std::string text; ///< The rendered text
    std::vector<Span> spans;
    std::vector<Frame> frames;

    /// Lines that say where the frame's template was used, and where that one was.
    std::string notes(std::uint32_t frame) const;

    /// A compiler's log in which each `name:line[:column]` at the start of a message leads to the template's place.
    std::string locate(std::string_view log, std::string_view name) const;
};

} // namespace hotkern::templates
