# The C interface is a front end like the others, but it ships inside the library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hotkern_c OBJECT ${sources})
target_include_directories(hotkern_c PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(hotkern_c PRIVATE hotkern_dependencies)
target_sources(hotkern PRIVATE $<TARGET_OBJECTS:hotkern_c>)
