# What the build needs. Drivers and NVRTC are loaded at run time, and are not among it. All that is missing is named in
# one message, since a user of pip sees nothing else of this build.

set(missing "")
set(install_with_apt "")
set(install_with_dnf "")
set(install_with_conda "")

# `found` names a variable. The other arguments are the package's names for people, apt, dnf and conda-forge.
macro(hotkern_need found name apt dnf conda)
    if(NOT ${found})
        list(APPEND missing "${name}")
        string(APPEND install_with_apt " ${apt}")
        string(APPEND install_with_dnf " ${dnf}")
        string(APPEND install_with_conda " ${conda}")
    endif()
endmacro()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
    message(FATAL_ERROR "hotkern is written in C++20, and ${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}. "
        "Install GCC 12 or later, and name it in the variables CC and CXX.")
endif()

find_package(Threads REQUIRED)
find_package(fmt 8 QUIET)
find_path(HOTKERN_XXHASH_INCLUDE xxhash.h)
find_path(HOTKERN_ZSTD_INCLUDE zstd.h)
find_path(HOTKERN_OPENCL_INCLUDE CL/cl.h)
find_library(HOTKERN_ZSTD_LIBRARY zstd)
if(HOTKERN_ZSTD_INCLUDE AND HOTKERN_ZSTD_LIBRARY)
    set(has_zstd ON)
endif()
hotkern_need(fmt_FOUND "fmt 8 or later" libfmt-dev fmt-devel fmt)
hotkern_need(HOTKERN_XXHASH_INCLUDE xxHash libxxhash-dev xxhash-devel xxhash)
hotkern_need(has_zstd zstd libzstd-dev libzstd-devel zstd)
hotkern_need(HOTKERN_OPENCL_INCLUDE "the OpenCL headers" opencl-headers opencl-headers opencl-headers)
find_package(nlohmann_json 3.9 QUIET)
hotkern_need(nlohmann_json_FOUND "nlohmann/json 3.9 or later" nlohmann-json3-dev json-devel nlohmann_json)
if(HOTKERN_BUILD_CLI)
    find_package(CLI11 2.1 QUIET)
    hotkern_need(CLI11_FOUND "CLI11 2.1 or later" libcli11-dev cli11-devel cli11)
endif()
if(HOTKERN_BUILD_PYTHON)
    find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
    hotkern_need(Python_FOUND "Python 3.10 or later with its headers" python3-dev python3-devel python)
endif()

if(missing)
    list(JOIN missing ", " missing)
    message(FATAL_ERROR "To build hotkern, install ${missing}. Run one of these, and try again:\n"
        "  apt install${install_with_apt}\n"
        "  dnf install${install_with_dnf}\n"
        "  conda install -c conda-forge${install_with_conda}\n"
        "On RHEL and its kin, dnf needs the repositories CRB and EPEL. "
        "If the packages are outside the system's folders, as in a conda environment, name that prefix in "
        "CMAKE_PREFIX_PATH.")
endif()

# The system's fmt library has the usual ABI. Under another, its headers alone are used.
if(HOTKERN_HAS_USUAL_ABI)
    set(fmt_target fmt::fmt)
else()
    set(fmt_target fmt::fmt-header-only)
endif()
set(HOTKERN_LIBRARIES ${fmt_target} $<BUILD_INTERFACE:${HOTKERN_ZSTD_LIBRARY}> Threads::Threads ${CMAKE_DL_LIBS})

# xxHash is compiled in, and of OpenCL only the headers are used.
add_library(hotkern_dependencies INTERFACE)
target_include_directories(hotkern_dependencies SYSTEM INTERFACE
    ${HOTKERN_XXHASH_INCLUDE} ${HOTKERN_ZSTD_INCLUDE} ${HOTKERN_OPENCL_INCLUDE})
target_link_libraries(hotkern_dependencies INTERFACE ${HOTKERN_LIBRARIES})
