# The programs that the generator traces, cross-compiled as NAME-a64, NAME-a32 and NAME-t32.
find_program(AARCH64_COMPILER aarch64-linux-gnu-gcc)
find_program(AARCH32_COMPILER arm-linux-gnueabihf-gcc)
if(NOT AARCH64_COMPILER OR NOT AARCH32_COMPILER)
  message(STATUS "Leaving out the traced programs: they need gcc-aarch64-linux-gnu and "
                 "gcc-arm-linux-gnueabihf")
  return()
endif()

set(compile_a64 ${AARCH64_COMPILER})
set(compile_a32 ${AARCH32_COMPILER} -marm)
set(compile_t32 ${AARCH32_COMPILER} -mthumb)
add_custom_target(cw-programs ALL)

# Builds SOURCE as NAME-ISA with the flags that follow. The target is program-NAME-ISA.
function(add_program name source isa)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name}-${isa})
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${compile_${isa}} -D_GNU_SOURCE -g -Wall -Wextra -Wl,--build-id -o ${program}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN}
    DEPENDS ${source} workload.h
    VERBATIM)
  add_custom_target(program-${name}-${isa} DEPENDS ${program})
  if(NOT name MATCHES "^(hot|init|workload)$") # not for the everyday tests
    add_dependencies(cw-programs program-${name}-${isa})
  endif()
endfunction()

foreach(isa a64 a32 t32)
  foreach(name compress interpret sort library requests)
    add_program(${name} ${name}.c ${isa} -O2 -static)
  endforeach()
  add_program(demo demo.c ${isa} -Og -fno-inline -fno-pie -static -nostdlib -Wl,--entry=start)
endforeach()
add_program(library-pie library.c a64 -O2 -fPIE -pie)
add_program(hot hot.S a64 -static)
add_program(crashes crashes.c a64 -O2 -static)

# Cortex-M3 firmware, as NAME.elf: a bootloader, and an application in two builds.
function(add_firmware name flash_start entry optimisation)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name}.elf)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/firmware)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${compile_t32} -mcpu=cortex-m3 -mfloat-abi=soft -ffreestanding -fno-pie -static
            -nostdlib -g -Wall -Wextra ${optimisation} -Wl,--build-id=none,--entry=${entry}
            -Wl,--defsym=FLASH_START=${flash_start} -T ${folder}/firmware.ld -o ${program} ${ARGN}
    DEPENDS ${ARGN} ${folder}/board.h ${folder}/kernel.h ${folder}/firmware.ld
    VERBATIM)
  add_custom_target(program-${name} DEPENDS ${program})
  add_dependencies(cw-programs program-${name})
endfunction()

add_firmware(boot 0 boot_reset -Og boot.c)
add_firmware(fan 0x8000 Reset_Handler "-Og;-fno-inline" startup.c kernel.c main.c)
add_firmware(fan-optimised 0x8000 Reset_Handler "-O2;-fno-isolate-erroneous-paths-dereference"
             startup.c kernel.c main.c)

# What runs under Debian's kernel, for `make linux`.
add_program(init ../linux/init.c a64 -O2 -static)
add_program(workload ../linux/workload.c a64 -O2 -static -pthread)
