function(sources_in variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# From bytes to events. It needs only libc, so the OpenCSD stand-in brings no dependency into perf.
sources_in(core_sources base frame flow protocol pipeline)
add_library(corewalk_core STATIC ${core_sources})
target_include_directories(corewalk_core PUBLIC ${PROJECT_SOURCE_DIR}/include .)
# In the hot loops a jump table is harder to predict than the tests it replaces, and a vector load
# of what was just stored in parts stalls.
target_compile_options(corewalk_core PRIVATE -fno-jump-tables -fno-tree-slp-vectorize
                       $<$<CONFIG:RelWithDebInfo>:-O3>)

# The whole library, with its internal symbols, for the tests and the stand-in lister.
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET libelf libdw libzstd zlib inih
                  liblzma minizip libprotobuf-c)
sources_in(upper_sources image capture reader analysis format export)
find_program(PROTOC protoc-c REQUIRED)
set(wire ${CMAKE_CURRENT_BINARY_DIR}/branch_list.pb-c)
add_custom_command(
  OUTPUT ${wire}.c ${wire}.h
  COMMAND ${PROTOC} --c_out=${CMAKE_CURRENT_BINARY_DIR} branch_list.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/capture/branch_list
  DEPENDS capture/branch_list/branch_list.proto VERBATIM)
add_custom_target(generated-headers DEPENDS ${wire}.h) # for make lint
# protobuf-c's initialisers cast const away.
set_source_files_properties(capture/branch_list/format.c PROPERTIES COMPILE_OPTIONS -Wno-cast-qual)
set_source_files_properties(${wire}.c PROPERTIES COMPILE_OPTIONS -w)
add_library(corewalk_internal STATIC ${upper_sources} ${wire}.c)
target_include_directories(corewalk_internal SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(corewalk_internal PUBLIC corewalk_core PkgConfig::DEPENDENCIES Threads::Threads)
# libiberty demangles C++ and Rust names, and libunistring reads UTF-8. They have no pkg-config files.
find_library(IBERTY iberty REQUIRED)
find_library(UNISTRING unistring REQUIRED)
target_link_libraries(corewalk_internal PUBLIC ${IBERTY} ${UNISTRING})

# What this tree's programs link: the same code behind the public headers alone.
add_library(corewalk INTERFACE)
target_include_directories(corewalk INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(corewalk INTERFACE $<LINK_ONLY:corewalk_internal>)

# What is installed: the same objects again, with only the cw_ symbols left global.
set(objects $<TARGET_OBJECTS:corewalk_core> $<TARGET_OBJECTS:corewalk_internal>)

add_library(corewalk_shared SHARED ${objects})
target_link_libraries(corewalk_shared PRIVATE PkgConfig::DEPENDENCIES Threads::Threads ${IBERTY}
                      ${UNISTRING})
target_link_options(corewalk_shared PRIVATE LINKER:--exclude-libs,ALL)
# The soname changes only if the ABI breaks, whatever the release is called.
set_target_properties(corewalk_shared PROPERTIES
  EXPORT_NAME corewalk VERSION 1.${PROJECT_VERSION} SOVERSION 1)

# An archive hides nothing, so it holds one object, whose hidden symbols are made local.
add_custom_command(
  OUTPUT corewalk.o
  COMMAND ${CMAKE_LINKER} -r -o corewalk.o ${objects}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden corewalk.o
  DEPENDS corewalk_core corewalk_internal
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(corewalk_static STATIC corewalk.o)
target_link_libraries(corewalk_static INTERFACE ${DEPENDENCIES_LIBRARIES} iberty unistring pthread)
set_target_properties(corewalk_static PROPERTIES EXPORT_NAME static)

set_target_properties(corewalk_shared corewalk_static PROPERTIES
  OUTPUT_NAME corewalk LINKER_LANGUAGE C)
add_dependencies(product corewalk_shared corewalk_static)
install(TARGETS corewalk_shared corewalk_static EXPORT corewalk
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/corewalk TYPE INCLUDE)

# Vectors would load pairs of fields that have just been stored one by one, which stalls.
set_source_files_properties(analysis/call_timer.c analysis/latency.c PROPERTIES
  COMPILE_OPTIONS -fno-tree-slp-vectorize)
