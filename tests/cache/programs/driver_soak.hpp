#pragma once

#include <random>
#include <string>

namespace hotkern::test {

/// Deletes PoCL's own cache folder at random moments under processes that build, launch and exit. PoCL may abort those,
/// but nothing that they store may fail a later process. Returns the number of later processes that failed.
/// The caller must not have used a driver.
long soak_driver_folder(const std::string &folder, long rounds, std::mt19937 &random);

} // namespace hotkern::test
