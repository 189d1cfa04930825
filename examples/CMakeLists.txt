# Builds the examples against an installed corewalk.
cmake_minimum_required(VERSION 3.16)
project(corewalk_examples LANGUAGES C)

find_package(corewalk 0.1 REQUIRED)
set(LIBRARY corewalk::corewalk CACHE STRING "corewalk::corewalk, or corewalk::static")

foreach(example ranges feed profile afl)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ${LIBRARY})
endforeach()
