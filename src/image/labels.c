/* Reads labels from ELF symbol tables and from lists such as kallsyms. */
#include "image/labels.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "image/debug_file.h"
#include "image/elf_file.h"
#include "image/symbol_list.h"

bool labels_add_copy(struct labels *labels, struct label label, const char *suffix)
{
    char *text;
    if (!ARRAY_RESERVE(labels->texts, labels->texts.count + 1) ||
        asprintf(&text, "%s%s", label.name, suffix) < 0)
        return false;
    label.name = labels->texts.items[labels->texts.count++] = text;
    return ARRAY_PUSH(labels->list, label);
}

static bool is_aarch32(const cw_module *module)
{
    GElf_Ehdr header;
    return gelf_getehdr(module->elf, &header) && header.e_machine == EM_ARM;
}

static uint8_t rank_of(const GElf_Sym *symbol)
{
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    return binding == STB_LOCAL ? RANK_LOCAL : binding == STB_WEAK ? RANK_WEAK : RANK_GLOBAL;
}

/* A label with no type has no Thumb bit, but a $t at its address says as much. */
static bool find_thumb_marks(const struct symbol_table *table, struct map *marks)
{
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = elf_symbol(table, i, &symbol)); i++)
        if (elf_mapping_symbol(name) == 't' && !map_get(marks, symbol.st_value, 0))
            return false;
    return true;
}

static bool add_symbols(struct labels *labels, const cw_module *module, struct symbol_table table)
{
    bool aarch32 = is_aarch32(module);
    struct map thumb_marks = {0};
    bool done = !aarch32 || find_thumb_marks(&table, &thumb_marks);
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; done && (name = elf_symbol(&table, i, &symbol)); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        bool is_label = type == STT_NOTYPE && symbol.st_shndx != SHN_ABS &&
                        !elf_mapping_symbol(name) && strncmp(name, ".L", 2) != 0;
        if (!*name || symbol.st_shndx == SHN_UNDEF || !(is_function || is_label))
            continue;
        bool thumb =
            symbol.st_value & 1 || (is_label && map_find(&thumb_marks, symbol.st_value, 0));
        struct label label = {
            .name = name,
            .start = symbol.st_value & ~UINT64_C(1),
            .size = symbol.st_size,
            .isa = !aarch32 ? CW_ISA_A64
                   : thumb  ? CW_ISA_T32
                            : CW_ISA_A32,
            .rank = rank_of(&symbol),
            .is_function = is_function,
        };
        done = !module_extent(module, label.start) || ARRAY_PUSH(labels->list, label);
    }
    map_free(&thumb_marks);
    return done;
}

bool labels_read(struct labels *labels, const cw_module *module)
{
    if (module->is_symbol_list)
        return symbol_list_add_labels(labels, module);
    if (!module->elf || !module->code.count)
        return true;
    const cw_module *unstripped = debug_file_with(module, DEBUG_HAS_SYMBOLS);
    /* MiniDebugInfo has only the symbols that the dynamic table lacks. */
    bool done = unstripped
                    ? add_symbols(labels, module, elf_symbol_table(unstripped->elf, SHT_SYMTAB))
                    : add_symbols(labels, module, elf_symbol_table(module->elf, SHT_DYNSYM)) &&
                          add_symbols(labels, module,
                                      elf_symbol_table(debug_file_mini(module), SHT_SYMTAB));
    return done && labels_add_plt(labels, module);
}

uint64_t module_find_symbol(const cw_module *module, const char *wanted)
{
    if (module->is_symbol_list)
        return symbol_list_find(module, wanted);
    const cw_module *unstripped = debug_file_with(module, DEBUG_HAS_SYMBOLS);
    struct symbol_table table = elf_symbol_table(unstripped ? unstripped->elf : NULL, SHT_SYMTAB);
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = elf_symbol(&table, i, &symbol)); i++)
        if (strcmp(name, wanted) == 0)
            return symbol.st_value;
    return 0;
}

void labels_free(struct labels *labels)
{
    for (size_t i = 0; i < labels->texts.count; i++)
        free(labels->texts.items[i]);
    free(labels->texts.items);
    free(labels->list.items);
}
