#pragma once

#include "source/source_text.hpp"

#include <hotkern/source.hpp>

#include <string>
#include <vector>

namespace hotkern::detail {

struct SourceState {
    Language language = Language::portable;
    std::string name;
    source::TextPointer text; ///< Null for a function, and for a file, whose path is `name`
    std::vector<Header> headers;
    std::function<std::string(const DeviceInfo &)> generate;
    std::shared_ptr<source::TextReader> reader; ///< For a file

    bool is_file() const { return !text && !generate; }
};

} // namespace hotkern::detail
