// Prints the text of the tutorial's kernels for both APIs. It needs no device. Where NVRTC is installed, it also
// compiles the CUDA texts.

#include "kernels.hpp"

#include <cstdint>
#include <cstdio>

int main() {
    using namespace lessons;
    const hk::ArrayOf<float> row, matrix{.rank = 2}, view{.rank = 2, .is_contiguous = false};
    for (const hk::Api api : {hk::Api::opencl, hk::Api::cuda})
        for (const std::string &text : {
                 saxpy.source_for(api, row, row, 2.0f),
                 transpose.source_for(api, matrix, view),
                 mandelbrot.source_for(api, hk::ArrayOf<int>{.rank = 2}, std::complex<float>{}, 1.0f, 1),
                 matrix_product.source_for(api, matrix, matrix, matrix, hk::constant(4)),
                 histogram.source_for(api, hk::ArrayOf<unsigned>{}, hk::ArrayOf<std::uint8_t>{}),
                 n_body.source_for(api, hk::ArrayOf<Float3>{}, hk::ArrayOf<Body>{}),
             }) {
            std::puts(text.c_str());
            if (api == hk::Api::cuda && hk::status_of(api).compiler_problem.empty())
                hk::compile(hk::Source::cuda(text), {.target = "sm_90", .cache_mode = hk::CacheMode::off});
        }
}
