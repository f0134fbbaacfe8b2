#pragma once

#include "backend/device.hpp"
#include "cache/key.hpp"

#include <memory>

namespace hotkern::runtime {

/// Notes that `device` uses this entry, for the next run's `preload`. Returns its module if that is loaded already.
std::shared_ptr<backend::Module> use_preloaded(const backend::Device &device, const cache::KeyId &id);

/// Saves what each preloading context has used so far.
void save_preload_lists();

} // namespace hotkern::runtime
