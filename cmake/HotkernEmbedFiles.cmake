# The build step of hotkern_embed(). Takes FUNCTION, SOURCE, LANGUAGE, INCLUDE_FOLDERS, HEADERS and STEM, and writes
# STEM.cpp, and STEM.d with the files that it read.
#
# Each file is stored once, under its path from the source's folder. Where an include looks for it under another name,
# that name gets a one-line header which includes the stored one, so that `#pragma once` still holds.
cmake_minimum_required(VERSION 3.22)

cmake_path(GET SOURCE PARENT_PATH source_folder)
set(folders "")
foreach(folder IN LISTS INCLUDE_FOLDERS)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND folders "${folder}")
endforeach()

set(files "${SOURCE}")
set(arrays "")
set(entries "")
set(array_count 0)

function(quote text result)
    string(REGEX REPLACE "([\"\\\\?])" "\\\\\\1" text "${text}")
    set(${result} "\"${text}\"" PARENT_SCOPE)
endfunction()

# Appends the file's bytes to `arrays`, and sets `text` to an expression for them.
macro(add_array path)
    file(READ "${path}" bytes HEX)
    string(REPEAT "." 48 one_line)
    string(REGEX REPLACE "(${one_line})" "\\1\n" bytes "${bytes}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
    math(EXPR array_count "${array_count} + 1")
    string(APPEND arrays "const unsigned char file_${array_count}[] = {\n${bytes}0};\n")
    set(text "text_of(file_${array_count})")
endmacro()

# Makes `name` lead to the file at `path`.
function(add_name name path)
    string(MD5 id "${name}")
    if(DEFINED path_of_${id})
        if(NOT path_of_${id} STREQUAL path)
            message(FATAL_ERROR "hotkern_embed: '${name}' stands for both ${path_of_${id}} and ${path}. Rename one.")
        endif()
        return()
    endif()
    file(RELATIVE_PATH stored_name "${source_folder}" "${path}")
    if(name STREQUAL stored_name)
        add_array("${path}")
        list(APPEND files "${path}")
        list(REMOVE_DUPLICATES files)
    else()
        quote("#include <${stored_name}>" text)
    endif()
    quote("${name}" name)
    set(entries "${entries}        {${name}, ${text}},\n" PARENT_SCOPE)
    set(path_of_${id} "${path}" PARENT_SCOPE)
    foreach(variable IN ITEMS files arrays array_count)
        set(${variable} "${${variable}}" PARENT_SCOPE)
    endforeach()
endfunction()

macro(add_header name_variable path_variable)
    file(RELATIVE_PATH own_name "${source_folder}" "${${path_variable}}")
    add_name("${own_name}" "${${path_variable}}")
    cmake_path(NORMAL_PATH ${name_variable})
    add_name("${${name_variable}}" "${${path_variable}}")
endmacro()

foreach(header IN LISTS HEADERS)
    foreach(folder IN LISTS source_folder folders)
        file(RELATIVE_PATH name "${folder}" "${header}")
        if(folder STREQUAL source_folder OR NOT name MATCHES "^\\.\\./")
            add_header(name header)
        endif()
    endforeach()
endforeach()

# Includes in comments and dead branches count too: a header too many does no harm.
set(next 0)
set(count 1)
while(next LESS count)
    list(GET files ${next} includer)
    cmake_path(GET includer PARENT_PATH beside)
    file(RELATIVE_PATH beside_name "${source_folder}" "${beside}")
    file(STRINGS "${includer}" lines REGEX "include" ENCODING UTF-8)
    string(REGEX MATCHALL "include[ \t(]*(\"[^\";]+\"|<[^>;]+>)" includes "${lines}")
    foreach(include IN LISTS includes)
        string(REGEX MATCH "([\"<])(.*).$" ignored "${include}")
        set(name "${CMAKE_MATCH_2}")
        set(spelling "${CMAKE_MATCH_2}")
        set(places ${folders})
        if(CMAKE_MATCH_1 STREQUAL "\"")
            list(PREPEND places "${beside}")
            cmake_path(APPEND beside_name "${spelling}" OUTPUT_VARIABLE name)
        endif()
        foreach(place IN LISTS places)
            cmake_path(ABSOLUTE_PATH spelling BASE_DIRECTORY "${place}" NORMALIZE OUTPUT_VARIABLE path)
            if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}")
                add_header(name path)
                break()
            endif()
        endforeach()
    endforeach()
    math(EXPR next "${next} + 1")
    list(LENGTH files count)
endwhile()

add_array("${SOURCE}")
cmake_path(GET SOURCE FILENAME name)
quote("${name}" name)
cmake_path(GET STEM FILENAME stem_name)
file(WRITE "${STEM}.cpp" "// Made by hotkern_embed().
#include \"${stem_name}.hpp\"

namespace {

${arrays}
template <std::size_t Size>
std::string text_of(const unsigned char (&bytes)[Size]) {
    return {reinterpret_cast<const char *>(bytes), Size - 1};
}

} // namespace

hotkern::Source ${FUNCTION}() {
    static const auto source = hotkern::Source::text(${text}, hotkern::Language::${LANGUAGE}, ${name}).with_headers({
${entries}    });
    return source;
}
")

list(PREPEND files "${STEM}.cpp:")
list(TRANSFORM files REPLACE "([ #])" "\\\\\\1")
list(TRANSFORM files REPLACE "[$]" "$$")
list(JOIN files " " rule)
file(WRITE "${STEM}.d" "${rule}\n")
