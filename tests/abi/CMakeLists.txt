# Programs written for a release, kept as they were. Each must compile and work in every later one.
set(sample ${PROJECT_SOURCE_DIR}/examples/thermostat)

function(old_program release name expected arguments)
  add_executable(${name}-${release} ${release}/${name}.c)
  target_include_directories(${name}-${release} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name}-${release} corewalk_shared)
  add_test(NAME abi.${release}.${name} WORKING_DIRECTORY ${sample}
           COMMAND sh -c "${emulator} \"$0\" ${arguments} || echo failed" $<TARGET_FILE:${name}-${release}>)
  set_tests_properties(abi.${release}.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${expected}" FAIL_REGULAR_EXPRESSION failed)
endfunction()

old_program(0.1.0 count "^832 instructions" "trace.bin thermostat.elf")
old_program(0.1.0 feed "^832 instructions, 0 gaps" "thermostat.elf < trace.bin")
old_program(0.1.0 profile " 8 control" "trace.bin thermostat.elf")
old_program(0.1.0 ranges " start\n[^\n]* main\n" "trace.bin thermostat.elf")
