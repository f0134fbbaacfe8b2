#pragma once

#include <hotkern/hotkern.hpp>

#include <string>

namespace hotkern::test {

/// The kernel `give` writes `value` to each work-item's element. `head` stands before it.
inline Source giving(Language language, int value, const std::string &head = "") {
    const std::string start = language == Language::cuda
                                  ? "extern \"C\" __global__ void give(int *out) { out[threadIdx.x] = "
                                  : "__kernel void give(__global int *out) { out[get_global_id(0)] = ";
    return Source::text(head + start + std::to_string(value) + "; }\n", language, "give");
}

/// Keeps a compiler busy for days, in constant memory: its preprocessor expands 2^50 empty macros.
inline Source endless(Language language, std::string head = "") {
    head += "#define E0\n";
    for (int level = 1; level <= 50; ++level)
        head += "#define E" + std::to_string(level) + " E" + std::to_string(level - 1) + " E" +
                std::to_string(level - 1) + "\n";
    return giving(language, 0, head + "E50\n");
}

inline int value_given_by(const Program &program, const Queue &queue, std::size_t local_size = 1) {
    Array<int> out{queue, local_size};
    program.kernel("give")(queue, {.global = local_size, .local = local_size}, out);
    return out.to_host(queue).back();
}

} // namespace hotkern::test
