# The Python package, in python/corewalk of the build. Building it needs no Python.
set(package ${CMAKE_CURRENT_BINARY_DIR}/corewalk)

# The package has its own copy of the library, so it never meets another release's.
add_library(corewalk_python MODULE glue.c)
target_link_libraries(corewalk_python corewalk_static)
target_include_directories(corewalk_python PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(corewalk_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

# -imacros leaves out what the system's headers declare.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/corewalk/*.h)
set(files ${package}/declarations.h)
add_custom_command(
  OUTPUT ${files}
  COMMAND ${CMAKE_C_COMPILER} -std=c11 -E -P -imacros stdbool.h -imacros stddef.h -imacros stdint.h
          -I ${PROJECT_SOURCE_DIR}/include -o ${files} ${CMAKE_CURRENT_SOURCE_DIR}/glue.h
  DEPENDS glue.h ${headers} VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/corewalk
     corewalk/*.py corewalk/py.typed)
foreach(source ${sources})
  add_custom_command(
    OUTPUT ${package}/${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/corewalk/${source} ${package}
    DEPENDS corewalk/${source} VERBATIM)
  list(APPEND files ${package}/${source})
endforeach()

add_custom_target(python-package ALL DEPENDS corewalk_python ${files})

# Only wheel_backend.py installs this component.
install(TARGETS corewalk_python LIBRARY DESTINATION corewalk COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${files} DESTINATION corewalk COMPONENT python EXCLUDE_FROM_ALL)
