#pragma once

#include "cache/bundle.hpp"
#include "cache/store.hpp"

namespace hotkern::cache {

/// The file is opened when a look-up first gets to it.
std::shared_ptr<Store> bundle_store(const std::string &path);

/// `name` is for warnings.
std::shared_ptr<Store> bundle_store(std::shared_ptr<const BundleReader> reader, std::string name);

} // namespace hotkern::cache
