#pragma once

#include "scanner/source_text.hpp"

#include <hotkern/source.hpp>

#include <string>
#include <vector>

namespace hotkern::detail {

struct SourceState {
    Language language{};
    std::string name;
    scanner::TextPointer text; ///< Null for a function, and for a file, whose path is `name`
    std::vector<Header> headers;
    std::function<std::string(const DeviceInfo &)> generate;
    std::shared_ptr<scanner::TextReader> reader; ///< For a file
    bool is_object = false;                      ///< It is compiled already, and has no text
    std::shared_ptr<const std::string> object;   ///< Its bytes, unless it is a file
    bool is_verbatim = false;                    ///< See backend::CompileRequest

    bool is_file() const { return !text && !generate && !object; }
};

} // namespace hotkern::detail
