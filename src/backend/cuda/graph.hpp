#pragma once

#include "backend/cuda/queue.hpp"

namespace hotkern::backend::cuda {

std::unique_ptr<Graph> make_cuda_graph(std::shared_ptr<CudaQueue> queue);

} // namespace hotkern::backend::cuda
