#pragma once

#include "template/render.hpp"

#include <hotkern/module.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace hotkern::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Values = std::vector<NamedValue>;

struct Rendering {
    Values values{};
    std::vector<TemplateValue> arguments{};
    DeviceInfo device{
        .api = Api::opencl, .id = "opencl:0", .name = "Abacus", .max_local_size = 256, .has_double = true};
    templates::Limits limits{};

    templates::LineMap map(const std::string &text) const {
        return templates::render({"main.hk", std::make_shared<const std::string>(text)},
                                 {.device = device, .values = values, .arguments = arguments, .limits = limits});
    }

    std::string text(const std::string &text) const { return map(text).text; }

    std::string error(const std::string &text) const {
        try {
            return "no error, but: " + map(text).text;
        } catch (const BuildError &error) {
            return error.what();
        }
    }
};

inline std::string rendered(const std::string &text, Values values = {}) {
    return Rendering{std::move(values)}.text(text);
}

inline std::string error_of(const std::string &text, Values values = {}) {
    return Rendering{std::move(values)}.error(text);
}

inline std::string times(std::size_t count, std::string_view once) {
    std::string text;
    while (count-- > 0)
        text += once;
    return text;
}

} // namespace hotkern::test
