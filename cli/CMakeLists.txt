# Capstone's headers only: disassembler.c loads the library when it is asked for.
pkg_check_modules(CAPSTONE REQUIRED capstone)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(corewalk_command ${sources})
set_target_properties(corewalk_command PROPERTIES
  OUTPUT_NAME corewalk RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Of src/ the command uses only format/, the writers of text, JSON and CSV.
target_include_directories(corewalk_command PRIVATE . ../src)
target_include_directories(corewalk_command SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIRS})
target_link_libraries(corewalk_command corewalk ${CMAKE_DL_LIBS})
add_dependencies(product corewalk_command)
install(TARGETS corewalk_command)

# The assembler embeds the report's page.
file(GLOB report_files report/*)
set_source_files_properties(commands/report.c PROPERTIES
  OBJECT_DEPENDS "${report_files}"
  COMPILE_DEFINITIONS REPORT_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}/report")

# The command writes its own manual page, so a cross build has one only if it has an emulator.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT corewalk.1 COMMAND corewalk_command --manual > corewalk.1
                     DEPENDS corewalk_command)
  add_custom_target(manual ALL DEPENDS corewalk.1)
  add_dependencies(product manual)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/corewalk.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES completion/corewalk.bash RENAME corewalk
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion/_corewalk DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
