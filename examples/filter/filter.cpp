// A filter whose taps are in constant memory. They change, from the host and from the device, with no new build.

#include <hotkern/hotkern.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

namespace hk = hotkern;

namespace {

constexpr int size = 1001;
constexpr int width = 5;

bool is_filtered(const std::vector<float> &out, const std::vector<float> &in, const std::vector<float> &taps) {
    for (int i = 0; i < size; ++i) {
        float sum = 0;
        for (int k = 0; k < width; ++k)
            sum += taps[k] * in[std::clamp(i + k - width / 2, 0, size - 1)];
        if (!(std::abs(out[i] - sum) < 1e-5F))
            return false;
    }
    return true;
}

} // namespace

int main() try {
    std::vector<float> signal(size);
    for (int i = 0; i < size; ++i)
        signal[i] = std::sin(0.001F * static_cast<float>(i * i));

    const hk::Context context;
    const hk::Queue queue{context};
    const hk::Program program{context,
                              hk::Source::file("filter.hk"),
                              {.values = {{"width", width}}, .constants = {hk::constant_array<float>("taps", width)}}};
    const auto smooth = program.kernel<void(float *, const float *, int)>("smooth");
    hk::Array<float> in{queue, signal}, out{queue, size};

    const std::vector<float> blur{0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
    program.set_constant(queue, "taps", blur);
    smooth(queue, {.at_least = size}, out, in, size);
    bool is_right = is_filtered(out.to_host(queue), signal, blur);

    // A matched filter: the taps are a piece of the signal, which is on the device already.
    program.set_constant(queue, "taps", in.slice(500, 500 + width));
    smooth(queue, {.at_least = size}, out, in, size);
    is_right &= is_filtered(out.to_host(queue), signal, {signal.begin() + 500, signal.begin() + 500 + width});

    std::printf("filter on %s: %s, %s\n", context.device().info().name.c_str(), to_string(program.report().cache),
                is_right ? "right" : "WRONG");
    return is_right ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
