#pragma once

#include "template/line_map.hpp"
#include "template/piece.hpp"

#include <memory>
#include <string>
#include <vector>

// A ready module renders alike every time, so the process remembers its text. Safe on any thread.

namespace hotkern::templates {

/// One expansion of a ready module. Frames are counted from the module's own.
struct ReadyText {
    std::string text;
    std::vector<Span> spans;
    std::vector<Frame> frames;
};

/// All that the module's text depends on; empty if it is not a ready module.
std::string ready_text_key(const Piece &module, const std::string &prefix, const DeviceInfo &device);

/// Null if it is not remembered.
std::shared_ptr<const ReadyText> find_ready_text(const std::string &key);

void remember_ready_text(std::string key, ReadyText text);

} // namespace hotkern::templates
