hotkern_add_example(any_compiler FILES area.c report.c LIBRARIES ${CMAKE_DL_LIBS})
