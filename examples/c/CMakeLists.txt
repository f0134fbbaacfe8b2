hotkern_add_example(c SOURCES saxpy.c)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
