hotkern_add_example(matmul)
hotkern_add_example(reduction)
hotkern_add_example(fft)
