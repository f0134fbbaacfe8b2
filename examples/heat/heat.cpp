// The heat equation on a plate whose rows are split over several devices. Usage: example_heat [SIZE STEPS]
// HOTKERN_DEVICE chooses the devices; a single one is used twice. It writes heat.png.

#include <hotkern/hotkern.hpp>
#include <hotkern/multi.hpp>

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

namespace hk = hotkern;

namespace {

using Plate = std::vector<float>;

/// Two warm discs, across the middle.
Plate starting_plate(int size) {
    Plate plate(static_cast<std::size_t>(size) * size);
    for (int y = 0; y < size; ++y)
        for (int x = 0; x < size; ++x)
            if (std::hypot(x - size / 5, y - size * 4 / 7) < size / 9.0 ||
                std::hypot(x - size * 4 / 5, y - size * 3 / 7) < size / 9.0)
                plate[y * size + x] = 1;
    return plate;
}

Plate on_devices(const hk::Kernel &diffuse, const hk::MultiQueue &queues, int size, int steps) {
    hk::MultiArray<float> now{queues, hk::Shape{size, size}, starting_plate(size), {.halo = 1}};
    hk::MultiArray<float> next{queues, now.shape(), now.split()};
    for (int step = 0; step < steps; ++step) {
        hk::launch_each(diffuse, queues, {.global = now.ranges()}, next, now, now.offsets());
        next.exchange_halos(queues);
        std::swap(now, next);
    }
    return now.to_host(queues);
}

Plate on_host(int size, int steps) {
    Plate now = starting_plate(size), next = now;
    const auto at = [&](int x, int y) { return std::min(x, y) < 0 || std::max(x, y) >= size ? 0 : now[y * size + x]; };
    for (int step = 0; step < steps; ++step, std::swap(now, next))
        for (int y = 0; y < size; ++y)
            for (int x = 0; x < size; ++x) {
                const float around = (at(x, y - 1) + at(x, y + 1)) + (at(x - 1, y) + at(x + 1, y));
                const bool is_wire = x == size / 4 + y / 2 && y > size / 8 && y < size - size / 8;
                next[y * size + x] = is_wire ? 1 : 0.5F * at(x, y) + 0.125F * around;
            }
    return now;
}

/// From black through red and yellow to white.
bool write_picture(const char *path, const Plate &plate, int size) {
    std::vector<png_byte> pixels;
    for (const float heat : plate)
        for (const float channel : {3 * heat, 3 * heat - 1, 3 * heat - 2})
            pixels.push_back(static_cast<png_byte>(255 * std::clamp(channel, 0.0F, 1.0F)));
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = image.height = size;
    image.format = PNG_FORMAT_RGB;
    return png_image_write_to_file(&image, path, 0, pixels.data(), 0, nullptr) != 0;
}

} // namespace

int main(int count, char **words) try {
    const long size = count == 3 ? std::strtol(words[1], nullptr, 10) : 256;
    const long steps = count == 3 ? std::strtol(words[2], nullptr, 10) : 600;
    if ((count != 1 && count != 3) || size < 2 || size > 16384 || steps < 0 || steps > 1'000'000) {
        std::fprintf(stderr, "usage: example_heat [SIZE STEPS], up to 16384 and 1000000\n");
        return 2;
    }

    std::vector<hk::Device> devices = hk::choose_devices("");
    if (devices.size() == 1)
        devices.push_back(devices[0]);
    const hk::Context context{devices};
    const hk::MultiQueue queues{context};
    const hk::Program program{context, hk::Source::file("heat.hk")};

    const auto side = static_cast<int>(size), time = static_cast<int>(steps);
    const Plate together = on_devices(program.kernel("diffuse"), queues, side, time);
    const Plate alone = on_devices(program.kernel("diffuse"), queues.select({0}), side, time);
    // Scaling by a power of two is exact, so every device and the host round alike, but for the tiniest numbers.
    const auto is_same = [&](const Plate &other) {
        return std::equal(together.begin(), together.end(), other.begin(),
                          [](float a, float b) { return std::abs(a - b) < 1e-6F; });
    };
    const bool is_right = is_same(alone) && is_same(on_host(side, time));

    for (std::size_t device = 0; device < devices.size(); ++device)
        std::printf("heat on %s: %s, %s\n", devices[device].info().name.c_str(),
                    to_string(program.report(device).cache), is_right ? "right" : "WRONG");
    std::printf("one device gives %s bits\n", together == alone ? "the same" : "other");
    if (!write_picture("heat.png", together, side)) {
        std::perror("heat.png");
        return 1;
    }
    return is_right ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
