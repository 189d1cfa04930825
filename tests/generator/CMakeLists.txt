# The trace generator, its QEMU plugin and the programs that it traces (docs/generator.md).
pkg_check_modules(GENERATOR_LIBRARIES REQUIRED IMPORTED_TARGET capstone libelf libdw)

# The plugin runs inside this machine's QEMU, so neither sanitizers nor a cross compiler suit it.
set(plugin ${CMAKE_CURRENT_BINARY_DIR}/cw-plugin.so)
set(plugin_compiler ${CMAKE_C_COMPILER})
if(CMAKE_CROSSCOMPILING)
  set(plugin_compiler cc)
endif()
add_custom_command(
  OUTPUT ${plugin}
  COMMAND ${plugin_compiler} -O2 -Wall -Wextra -shared -fPIC -o ${plugin}
          ${CMAKE_CURRENT_SOURCE_DIR}/plugin.c
  DEPENDS plugin.c qemu_plugin.h run_format.h
  VERBATIM)
add_custom_target(cw-plugin DEPENDS ${plugin})

add_executable(cw-generate
  main.c options.c support.c
  record.c run.c image.c instruction.c
  machine.c source.c truth.c variation.c
  etm4.c etm4_data.c etm4_packets.c etm4_variation.c
  etm3.c etm3_ptm.c ptm.c stimulus.c stm.c itm.c
  mtb.c formatter.c ring.c snapshot.c perf.c perf_file.c
  cortex_m/core.c cortex_m/etm3.c cortex_m/etm4.c cortex_m/firmware.c cortex_m/itm.c
  cortex_m/mtb.c
  linux/crash.c linux/recording.c linux/system.c)
target_compile_definitions(cw-generate PRIVATE PLUGIN_PATH="${plugin}")
target_link_libraries(cw-generate PRIVATE PkgConfig::GENERATOR_LIBRARIES)
set_target_properties(cw-generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(cw-generate cw-plugin)

add_subdirectory(../programs ${PROJECT_BINARY_DIR}/tests/programs)
