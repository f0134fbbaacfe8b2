# Gives the target hotkern::hotkern and the function hotkern_embed().

include("${CMAKE_CURRENT_LIST_DIR}/hotkern-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HotkernEmbed.cmake")
