/* Reads labels from ELF symbol tables and from the kernel's kallsyms. */
#include "image/labels.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "image/debug_file.h"
#include "image/elf_file.h"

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

/* Lines read "ffff800080010000 T name", and a module's go on with a tab and "[module]". */
static bool add_kallsyms(struct labels *labels, const cw_module *module)
{
    FILE *file = fopen(module->kallsyms_path, "re");
    if (!file)
        return true;
    uint8_t isa = is_aarch32(module) ? CW_ISA_A32 : CW_ISA_A64;
    char line[1024];
    bool done = true;
    while (done && fgets(line, sizeof line, file)) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ')
            continue;
        char *name = rest + 3;
        name[strcspn(name, "\t\r\n")] = '\0';
        struct label label = {name, address, 0, isa, rest[1] == 'T' ? RANK_GLOBAL : RANK_LOCAL,
                              true};
        if (*name && !elf_mapping_symbol(name) && module_extent(module, address))
            done = labels_add_copy(labels, label, "");
    }
    fclose(file);
    return done;
}

bool labels_read(struct labels *labels, const cw_module *module)
{
    if (!module->elf || !module->code.count)
        return true;
    if (module->kallsyms_path)
        return add_kallsyms(labels, module);
    const cw_module *unstripped = debug_file_with(module, DEBUG_HAS_SYMBOLS);
    /* MiniDebugInfo has only the symbols that the dynamic table lacks. */
    bool done = unstripped
                    ? add_symbols(labels, module, elf_symbol_table(unstripped->elf, SHT_SYMTAB))
                    : add_symbols(labels, module, elf_symbol_table(module->elf, SHT_DYNSYM)) &&
                          add_symbols(labels, module,
                                      elf_symbol_table(debug_file_mini(module), SHT_SYMTAB));
    return done && labels_add_plt(labels, module);
}

void labels_free(struct labels *labels)
{
    for (size_t i = 0; i < labels->texts.count; i++)
        free(labels->texts.items[i]);
    free(labels->texts.items);
    free(labels->list.items);
}
