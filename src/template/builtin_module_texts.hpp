#pragma once

#include "template/line_map.hpp"
#include "template/piece.hpp"

#include <memory>
#include <string>
#include <vector>

// A built-in module renders alike every time, so the process caches its text. Safe on any thread.

namespace hotkern::templates {

/// One expansion of a built-in module. Frames are counted from the module's own.
struct ModuleText {
    std::string text;
    std::vector<Span> spans;
    std::vector<Frame> frames;
};

/// All that the module's text depends on; empty if it is not a built-in module.
std::string module_text_key(const Piece &module, const std::string &prefix, const DeviceInfo &device);

/// Null if it is not cached.
std::shared_ptr<const ModuleText> find_module_text(const std::string &key);

void cache_module_text(std::string key, ModuleText text);

} // namespace hotkern::templates
