# Python cannot load another architecture's library.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# The first python3 on the PATH need not be the one that Debian's NumPy is installed for.
set(python /usr/bin/python3)
if(DEFINED ENV{COREWALK_PYTHON})
  set(python $ENV{COREWALK_PYTHON})
endif()

set(environment COREWALK_BUILD=${PROJECT_BINARY_DIR} OPENBLAS_NUM_THREADS=1
    PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/command)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
if(CMAKE_C_FLAGS MATCHES "sanitize=address")
  # AddressSanitizer must be loaded first. Python leaks at exit.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE sanitizer OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=${sanitizer} ASAN_OPTIONS=detect_leaks=0)
  # These would spend their time in pandas, Matplotlib and the compiler.
  list(FILTER files EXCLUDE REGEX "test_(guide|declarations).py")
endif()

foreach(file ${files})
  cmake_path(GET file STEM module)
  string(REPLACE "test_" "python." name ${module})
  add_test(NAME ${name} COMMAND ${python} -B -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()
