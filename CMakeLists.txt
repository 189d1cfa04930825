cmake_minimum_required(VERSION 3.21)
project(corewalk VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Decoder for Arm CoreSight hardware trace")

option(BUILD_TESTING "Build the tests, the trace generator and the benchmark" OFF)
option(PYTHON_ONLY "Build only the library and its Python package, which need fewer packages" OFF)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                    -Wundef -Wvla -Wwrite-strings -Wcast-qual -Wpointer-arith)

# All that is installed, and none of the tests.
add_custom_target(product)

add_subdirectory(src)
add_subdirectory(python)
if(PYTHON_ONLY)
  return()
endif()
add_subdirectory(cli)
add_subdirectory(compat)
add_subdirectory(packaging)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
