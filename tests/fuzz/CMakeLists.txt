# Every build compiles the fuzz targets, and the fuzz preset links them (docs/damage.md).
add_library(fuzz_targets OBJECT main.c trace.c files.c coverage.c words.c)
target_link_libraries(fuzz_targets PUBLIC test_support)
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(cw-fuzz)
  target_link_libraries(cw-fuzz fuzz_targets)
  target_link_options(cw-fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=open64)
  set_target_properties(cw-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
