cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# hotkern_embed(<target> <function> <file> [LANGUAGE opencl|cuda|portable] [INCLUDE_FOLDERS dir...] [HEADERS file...])
#
# Puts a kernel file and its headers into the target. For the function kernels::blur, the target can then include
# "kernels/blur.hpp", which declares `hotkern::Source kernels::blur()`.
#
# Includes are followed, beside the including file and in INCLUDE_FOLDERS. Those that are not found are left to the
# device compiler. HEADERS adds the files whose names come from macros. A change to any of them rebuilds the target.
function(hotkern_embed target function file)
    cmake_parse_arguments(PARSE_ARGV 3 embed "" LANGUAGE "INCLUDE_FOLDERS;HEADERS")
    if(embed_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "hotkern_embed: unexpected ${embed_UNPARSED_ARGUMENTS}. Make one call for each program.")
    endif()
    if(NOT function MATCHES "^([A-Za-z_][A-Za-z0-9_]*::)*[A-Za-z_][A-Za-z0-9_]*$")
        message(FATAL_ERROR "hotkern_embed: '${function}' is not a name for a C++ function, such as kernels::blur.")
    endif()

    set(language_of.cl opencl)
    set(language_of.cu cuda)
    set(language_of.hk portable)
    if(NOT embed_LANGUAGE)
        cmake_path(GET file EXTENSION LAST_ONLY ending)
        set(embed_LANGUAGE "${language_of${ending}}")
    endif()
    if(NOT embed_LANGUAGE MATCHES "^(opencl|cuda|portable)$")
        message(FATAL_ERROR "hotkern_embed: give LANGUAGE opencl, cuda or portable for ${file}.")
    endif()

    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/hotkern_embed/${target}")
    string(REPLACE "::" "/" stem "${folder}/${function}")
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/HotkernEmbedFiles.cmake")
    set(headers "")
    foreach(header IN LISTS embed_HEADERS)
        cmake_path(ABSOLUTE_PATH header NORMALIZE)
        list(APPEND headers "${header}")
    endforeach()

    # The header is written now, so that editors and linters find it before a build.
    set(declaration "hotkern::Source ${function}();")
    if(function MATCHES "^(.*)::(.*)$")
        set(declaration "namespace ${CMAKE_MATCH_1} {\nhotkern::Source ${CMAKE_MATCH_2}();\n}")
    endif()
    file(CONFIGURE OUTPUT "${stem}.hpp" @ONLY
        CONTENT "// Made by hotkern_embed().\n#pragma once\n\n#include <hotkern/source.hpp>\n\n@declaration@\n")

    add_custom_command(OUTPUT "${stem}.cpp"
        COMMAND "${CMAKE_COMMAND}" "-DFUNCTION=${function}" "-DSOURCE=${file}" "-DLANGUAGE=${embed_LANGUAGE}"
            "-DINCLUDE_FOLDERS=${embed_INCLUDE_FOLDERS}" "-DHEADERS=${headers}" "-DSTEM=${stem}" -P "${script}"
        DEPENDS "${file}" ${headers} "${script}"
        DEPFILE "${stem}.d"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Embedding ${function}"
        VERBATIM)
    get_target_property(target_folder ${target} SOURCE_DIR)
    if(NOT target_folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
        # A custom command is run only for targets of its own folder.
        string(MAKE_C_IDENTIFIER "${target}_embed_${function}" step)
        add_custom_target(${step} DEPENDS "${stem}.cpp")
        add_dependencies(${target} ${step})
    endif()
    set_source_files_properties("${stem}.cpp" TARGET_DIRECTORY ${target}
        PROPERTIES GENERATED ON SKIP_UNITY_BUILD_INCLUSION ON)
    target_sources(${target} PRIVATE "${stem}.cpp")
    target_include_directories(${target} PRIVATE "${folder}")
endfunction()

cmake_policy(POP)
