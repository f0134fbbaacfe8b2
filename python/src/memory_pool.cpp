#include "bindings.hpp"
#include "casters.hpp"

#include <hotkern/memory_pool.hpp>

namespace hotkern::python {

void bind_memory_pool(nb::module_ &module) {
    record_class<MemoryUsage>(module, "MemoryUsage",
                              "What a pool holds. Blocks may be a little larger than their arrays.")
        .def_ro("used_bytes", &MemoryUsage::used_bytes, "In buffers and arrays that are alive.")
        .def_ro("cached_bytes", &MemoryUsage::cached_bytes, "Freed, and kept for later allocations.")
        .def_ro("peak_used_bytes", &MemoryUsage::peak_used_bytes, "The most that `used_bytes` has been.")
        .def_ro("allocations", &MemoryUsage::allocations, "Of buffers and arrays that have bytes, so far.")
        .def_ro("driver_allocations", &MemoryUsage::driver_allocations, "Those among them that called the driver.");

    nb::class_<MemoryPool>(module, "MemoryPool",
                           "Where the buffers and arrays of one device come from. Freed memory stays here and is used "
                           "again, with no call to the driver and no wait. Get it from `Context.memory_pool`.")
        .def("usage", &MemoryPool::usage, "The figures of this moment.")
        .def(
            "trim",
            [](const MemoryPool &self, const SizeLike &keep) {
                return without_gil([&self, bytes = bytes_from(keep)] { return self.trim(bytes); });
            },
            "keep"_a = 0,
            "Gives cached memory back to the driver until at most `keep` bytes are left, and returns the bytes that it "
            "gave back. It may wait for the device.")
        .def_prop_rw(
            "limit", &MemoryPool::limit,
            [](const MemoryPool &self, const SizeLike &limit) {
                run_without_gil([&self, bytes = bytes_from(limit)] { self.set_limit(bytes); });
            },
            "The most bytes that stay cached: at first HOTKERN_POOL_LIMIT, or else a quarter of the device's memory. "
            "With 0, every allocation goes to the driver.");
    module.def(
        "trim_memory_pools", [] { return without_gil(trim_memory_pools); },
        "Gives all cached memory of every device back to the driver, and returns its bytes.");
}

} // namespace hotkern::python
