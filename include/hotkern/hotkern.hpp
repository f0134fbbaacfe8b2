#pragma once

// All that most programs need. Heavier parts have headers of their own, such as async.hpp and cache.hpp.

#include <hotkern/argument.hpp>
#include <hotkern/array.hpp>
#include <hotkern/artifact.hpp>
#include <hotkern/buffer.hpp>
#include <hotkern/cache_settings.hpp>
#include <hotkern/context.hpp>
#include <hotkern/device.hpp>
#include <hotkern/error.hpp>
#include <hotkern/event.hpp>
#include <hotkern/float8.hpp>
#include <hotkern/kernel.hpp>
#include <hotkern/launch.hpp>
#include <hotkern/log.hpp>
#include <hotkern/memory_pool.hpp>
#include <hotkern/program.hpp>
#include <hotkern/queue.hpp>
#include <hotkern/sequence.hpp>
#include <hotkern/source.hpp>
#include <hotkern/tensor_map.hpp>
#include <hotkern/type.hpp>
#include <hotkern/version.hpp>
