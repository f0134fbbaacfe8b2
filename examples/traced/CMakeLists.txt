hotkern_add_example(traced_lessons SOURCES lessons.cpp)
hotkern_add_example(traced_sources SOURCES sources.cpp)
