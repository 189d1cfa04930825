/* What is read of an ELF file as it opens: whether it is usable, its build ID, where its code is.
 */
#ifndef IMAGE_ELF_FILE_H
#define IMAGE_ELF_FILE_H

#include <gelf.h>

#include "image/module.h"

/* Fills in a module whose bytes are mapped, if they are ELF. False if out of memory. */
bool elf_file_read(cw_module *module);

/* Whether it is an executable, position-independent or not, and no library or loader. */
bool module_is_program(const cw_module *module);

/* The first section of a type or name, or NULL. */
Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header);
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);

/* Empty if it has none. */
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);

/* For a section of DWARF with bits, what follows ".debug_" or ".zdebug_" in its name. Else NULL. */
const char *elf_dwarf_section_kind(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

enum {
    DEBUG_HAS_SYMBOLS = 1,
    DEBUG_HAS_DWARF = 2,
};

/* Those bits, so that the file that tells more has the greater number. `elf` may be NULL. */
unsigned elf_debug_rank(Elf *elf);

struct symbol_table {
    Elf *elf;
    Elf_Data *data; /* NULL if there is no table */
    size_t strings;
};

/* SHT_SYMTAB or SHT_DYNSYM. */
struct symbol_table elf_symbol_table(Elf *elf, uint32_t type);

/* Reads a symbol and returns its name; NULL past the last. */
const char *elf_symbol(const struct symbol_table *table, size_t index, GElf_Sym *symbol);

/* For one of Arm's mapping symbols, its letter: a, t or x before code, d before data. Else 0. */
char elf_mapping_symbol(const char *name);

#endif
