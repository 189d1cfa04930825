add_library(compat_harness STATIC harness.c)
target_link_libraries(compat_harness PUBLIC opencsd_c_api test_support)
target_include_directories(compat_harness PUBLIC ${PROJECT_SOURCE_DIR}/compat)

foreach(name memory data_path interface custom)
  add_executable(test_opencsd_${name} ${name}.c)
  target_link_libraries(test_opencsd_${name} compat_harness)
  add_test(NAME unit.opencsd_${name} COMMAND test_opencsd_${name})
endforeach()

# It has no path to a library, so it runs on OpenCSD's unless LD_LIBRARY_PATH names the stand-in.
add_executable(opencsd-dump dump.c)
target_link_libraries(opencsd-dump opencsd_c_api)
set_target_properties(opencsd-dump PROPERTIES SKIP_BUILD_RPATH ON)
