# Compiler settings for every target of the project.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree has the installed layout, so that binaries find each other in both and either can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_program(HOTKERN_CCACHE ccache)
if(PROJECT_IS_TOP_LEVEL AND HOTKERN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER
        env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${HOTKERN_CCACHE})
endif()

# Whether these flags, with a parent project's, give the standard library's ABI that <hotkern/export.hpp> expects.
include(CheckCXXSourceCompiles)
function(hotkern_check_abi)
    get_directory_property(flags COMPILE_OPTIONS)
    get_directory_property(definitions COMPILE_DEFINITIONS)
    list(TRANSFORM definitions PREPEND -D)
    set(CMAKE_REQUIRED_DEFINITIONS ${flags} ${definitions})
    list(FILTER CMAKE_REQUIRED_DEFINITIONS INCLUDE REGEX "^-(D_GLIBCXX|stdlib=)")
    set(CMAKE_REQUIRED_QUIET ON)
    check_cxx_source_compiles("#include \"${PROJECT_SOURCE_DIR}/include/hotkern/export.hpp\"\nint main() {}"
        HOTKERN_HAS_USUAL_ABI)
endfunction()
hotkern_check_abi()
if(NOT PROJECT_IS_TOP_LEVEL OR NOT HOTKERN_HAS_USUAL_ABI)
    add_compile_definitions(HOTKERN_SAME_ABI)
endif()

if(PROJECT_IS_TOP_LEVEL OR HOTKERN_WARNINGS_AS_ERRORS)
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
else()
    add_compile_options(-w) # a parent's warnings are for its own code
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
    # These follow the parent's flags, and undo those under which the library would be wrong.
    add_compile_options(-fno-fast-math "$<$<COMPILE_LANGUAGE:CXX>:-fexceptions;-frtti;-fthreadsafe-statics>")
    set(CMAKE_AUTOMOC OFF)
    set(CMAKE_CXX_CLANG_TIDY "")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict) # GCC 12 warns falsely inside std::string (GCC bug 105329)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>) # it suspects every reference that a call with a temporary returns
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>) # GCC takes a source that a unity file includes for a header
endif()
if(HOTKERN_WARNINGS_AS_ERRORS)
    add_compile_options(-Werror)
endif()
if(HOTKERN_SANITIZE)
    add_compile_options(-fsanitize=${HOTKERN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${HOTKERN_SANITIZE})
endif()
if(HOTKERN_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
