#pragma once

#include <hotkern/hotkern.hpp>

#include <cstdio>
#include <string>

/// Prints how a program was built and how far its result is from the host's. True if that is near enough.
inline bool verdict(const std::string &what, const hotkern::Program &program, double error, double allowed) {
    const bool is_right = error <= allowed;
    std::printf("%s on %s: %s in %.1f ms, error %.2g, %s\n", what.c_str(),
                program.context().device().info().name.c_str(), to_string(program.report().cache),
                program.report().milliseconds, error, is_right ? "right" : "WRONG");
    return is_right;
}
