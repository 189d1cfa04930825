add_subdirectory(generator)

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC corewalk_internal PkgConfig::CMOCKA)
set_source_files_properties(support/generated.c PROPERTIES
  COMPILE_DEFINITIONS "TESTS_DIRECTORY=\"${CMAKE_CURRENT_BINARY_DIR}\";EMULATOR=\"${emulator}\"")

add_subdirectory(abi)
add_subdirectory(fuzz)
add_subdirectory(python)
if(TARGET opencsd_c_api)
  add_subdirectory(compat)
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(file ${unit_tests})
  cmake_path(GET file STEM name)
  add_executable(test_${name} ${file})
  target_link_libraries(test_${name} test_support)
  target_compile_definitions(test_${name} PRIVATE SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
  add_test(NAME unit.${name} COMMAND test_${name})
endforeach()

file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(file ${command_tests})
  cmake_path(GET file STEM module)
  string(REPLACE "test_" "command." name ${module})
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "COREWALK_BUILD=${PROJECT_BINARY_DIR};COREWALK_EMULATOR=${emulator}")
endforeach()

# Instruction classes are checked against a disassembler.
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
target_link_libraries(test_instruction PkgConfig::CAPSTONE)
