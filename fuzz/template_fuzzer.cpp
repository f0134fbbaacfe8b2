// Renders any text, with a value of every kind, and leads a log back through the result.

#include "template/render.hpp"

#include <hotkern/module.hpp>

#include <complex>
#include <cstdint>
#include <cstdlib>

namespace {

using namespace hotkern;

struct FuzzedBody {
    float position[3];
    std::int8_t id;
};
HOTKERN_STRUCT(FuzzedBody, position, id);

std::vector<NamedValue> values_of_every_kind() {
    const Module module{"int ${prefix} = ${n};", {.parameters = {"n"}, .values = {{"n", 1}}}};
    return {{"n", 3},
            {"x", 0.5F},
            {"z", std::complex<double>(1, 2)},
            {"w", "word"},
            {"l", std::vector{1, 2, 3}},
            {"r", TemplateValue::record({{"a", 1}})},
            {"T", type_of<float>()},
            {"B", type_of<FuzzedBody>()},
            {"b", literal(FuzzedBody{})},
            {"f", template_function([](int i) { return i / 2; })},
            {"m", module},
            {"s", Snippet{"(${a}\n${m})", {.parameters = {"a"}, .values = {{"m", module}}}}}};
}

void require(bool holds) {
    if (!holds)
        std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    static const std::vector<NamedValue> values = values_of_every_kind();
    const auto text = std::make_shared<const std::string>(reinterpret_cast<const char *>(data), size);
    const DeviceInfo device{.api = size % 2 == 0 ? Api::cuda : Api::opencl, .has_double = true};
    TemplateValue::parse(*text);
    try {
        const templates::LineMap map = templates::render(
            {"k", text}, {.device = device, .values = values, .limits = {.text_bytes = 1 << 16, .steps = 50'000}});
        require(templates::has_template_syntax(*text) || map.text == *text);
        for (std::size_t i = 0; i < map.spans.size(); ++i) {
            const templates::Span &span = map.spans[i];
            const std::size_t end = i + 1 < map.spans.size() ? map.spans[i + 1].start : map.text.size();
            require(span.start < end);
            if (span.is_copy && span.place.frame == 0)
                require(map.text.compare(span.start, end - span.start, *text, span.place.offset, end - span.start) ==
                        0);
        }
        map.locate("k:1: error: a\nk:2:3: error: b\nk:9:99: error: c\n", "k");
    } catch (const templates::PlacedError &) {
        return 0;
    }
    return 0;
}
