hotkern_add_example(filter)
