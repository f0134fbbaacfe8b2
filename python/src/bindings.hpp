#pragma once

#include <nanobind/nanobind.h>

// Each function adds one part of the library to the extension module.

namespace hotkern::python {

void bind_interpreter(nanobind::module_ &module);
void bind_types(nanobind::module_ &module);
void bind_tracing(nanobind::module_ &module);
void bind_algorithms(nanobind::module_ &module);
void bind_copying(nanobind::module_ &module);
void bind_devices(nanobind::module_ &module);
void bind_memory_pool(nanobind::module_ &module);
void bind_queues(nanobind::module_ &module);
void bind_arrays(nanobind::module_ &module);
void bind_tensor_maps(nanobind::module_ &module);
void bind_kernels(nanobind::module_ &module);
void bind_programs(nanobind::module_ &module);
void bind_templates(nanobind::module_ &module);
void bind_batches(nanobind::module_ &module);
void bind_cache(nanobind::module_ &module);
void bind_sequences(nanobind::module_ &module);
void bind_multi(nanobind::module_ &module);
void bind_exchange(nanobind::module_ &module);
void bind_operators(nanobind::module_ &module);
void bind_search(nanobind::module_ &module);
void bind_tuned(nanobind::module_ &module);

} // namespace hotkern::python
