hotkern_add_tests(cache_parts hotkern_cache hotkern_backend hotkern_scanner hotkern_dialect hotkern_support)
hotkern_label_threads(cache_parts test_cache_parts)

# Written by the first release of format version 1. Never make them anew: they prove that old files still read.
foreach(sample IN ITEMS v1.entry v1.bundle v1-program.entry)
    configure_file(samples/${sample} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cache_samples/${sample} COPYONLY)
endforeach()
