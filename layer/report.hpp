#pragma once

#include <hotkern/native_program.hpp>

#include <cstddef>
#include <string_view>

// What the layer tells `hotkern exec`: a line for each event, appended at once to the file in HOTKERN_LAYER_REPORT. So
// all processes of a run are heard, however they end. Tabs stand between the words.
//
//     line = "start" | ("hit" | "miss") key compile-seconds seconds | "driver" reason

namespace hotkern::layer {

void report_start();
void report_served(const NativeProgram &program, std::size_t devices);

/// Also logs the reason, at the level `info`.
void report_left_to_driver(std::string_view reason);

/// Whether a bundle will be made of this run, so that each entry should have the driver's own binary.
bool is_making_bundle();

} // namespace hotkern::layer
