hotkern_add_tests(tune hotkern::hotkern)
