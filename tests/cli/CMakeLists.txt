if(NOT TARGET hotkern_cli)
    return()
endif()

find_package(nlohmann_json 3.9 REQUIRED)
hotkern_add_tests(cli hotkern_test_devices hotkern_npy nlohmann_json::nlohmann_json)
add_dependencies(test_cli hotkern_cli)
