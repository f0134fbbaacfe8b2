#pragma once

#include "backend/device.hpp"
#include "cache/key.hpp"

#include <memory>

namespace hotkern::runtime {

/// Records that `device` uses this entry, for the next run's `preload`. Returns its module if that is loaded already.
std::shared_ptr<backend::Module> use_preloaded(const backend::Device &device, const cache::KeyId &id);

} // namespace hotkern::runtime
