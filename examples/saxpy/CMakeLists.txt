hotkern_add_example(saxpy)
