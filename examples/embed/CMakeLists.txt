hotkern_add_example(embed)
hotkern_embed(example_embed kernels::polynomial_opencl kernels/polynomial.cl)
hotkern_embed(example_embed kernels::polynomial_cuda kernels/polynomial.cu)
