add_library(hotkern_test_builds STATIC job.cpp fixture.cpp)
target_link_libraries(hotkern_test_builds PUBLIC hotkern_test_devices)

# One build in a process of its own.
add_executable(builds_one_job one_job.cpp)
target_link_libraries(builds_one_job PRIVATE hotkern_test_builds)

# Only the cache's own code can give a spoilt binary a good checksum.
add_executable(builds_spoil_entry spoil_entry.cpp)
target_link_libraries(builds_spoil_entry PRIVATE hotkern_cache hotkern_support hotkern_test_common)

hotkern_add_tests(builds hotkern_test_builds SHARDS 3)
add_dependencies(test_builds builds_one_job builds_spoil_entry)

add_executable(test_hashcat hashcat/hashcat_test.cpp)
target_link_libraries(test_hashcat PRIVATE hotkern_test_builds GTest::gmock_main)
add_dependencies(test_hashcat builds_one_job)
hotkern_add_test(hashcat test_hashcat)
set_tests_properties(hashcat PROPERTIES LABELS slow COST 20)
foreach(file IN ITEMS md5.cl opencl.defines cuda.defines)
    configure_file(hashcat/${file} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/hashcat-inputs/${file} COPYONLY)
endforeach()

# Workers keep precompiled headers from build to build, which must never make one stale.
hotkern_add_test(builds_in_workers test_builds --gtest_filter=Staleness.*:Cuda.*)
set_property(TEST builds_in_workers APPEND PROPERTY ENVIRONMENT HOTKERN_WORKERS=always)
