/* Files that give names and lines to code that came from somewhere else. */
#ifndef CAPTURE_SYMBOL_FILES_H
#define CAPTURE_SYMBOL_FILES_H

#include "capture/builder.h"

/* Adds the symbols of a list such as kallsyms. False if out of memory. */
bool symbol_files_add_lists(cw_capture *capture, const cw_module *file, uint64_t address);

/* Adds the kallsyms that perf keeps beside a kcore, if there is one. False if out of memory. */
bool symbol_files_add_beside(cw_capture *capture, const cw_module *kcore);

/* Makes the one with a module's build ID its debug file, before its symbols are first used. */
void symbol_files_attach(const cw_capture *capture, cw_module *code);

/* The load address of a kernel module according to a kallsyms among them, or CW_NO_ADDRESS. */
uint64_t symbol_files_find_module(const cw_capture *capture, const cw_module *module);

/* Fills the image's `names`, once all its code has its place. */
cw_status symbol_files_place(cw_capture *capture);

#endif
