/* Opens a module's DWARF with libdw, and does first what libdw cannot: unpacks zstd sections, and
 * finds the file that dwz made. For all of these the caller holds the module's lock. */
#ifndef IMAGE_DWARF_FILE_H
#define IMAGE_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "image/module.h"

struct dwarf_file {
    const cw_module *module;
    const cw_module *file; /* that has the DWARF */
    Dwarf *dwarf;          /* NULL if there is none that can be read */
    cw_module *shared_file;
    Dwarf *shared;
    /* libdw looks for .dwo files beside a file only if it has that file's descriptor. */
    Elf *reopened_elf;
    Dwarf *reopened;
    ARRAY(void *) unpacked;
};

/* What is there but cannot be read becomes the module's finding. */
void dwarf_file_open(struct dwarf_file *file, const cw_module *module);

/* Another handle on the same DWARF, for the caller to end; or NULL. */
Dwarf *dwarf_file_new_handle(const struct dwarf_file *file);

/* The DIE that holds a unit's functions: the unit's own, or that in its .dwo file. */
Dwarf_Die dwarf_file_full_unit(struct dwarf_file *file, Dwarf_Die unit);

/* Makes libdw's last error the module's finding. */
void dwarf_file_complain(const struct dwarf_file *file);

void dwarf_file_close(struct dwarf_file *file);

#endif
