/* The ELF file's mapping symbols say where data is. Without them, data is taken to follow a branch
 * that is always taken, and code to begin again at a known target or a row of the line table. */
#include "analysis/function_reader.h"

#include "flow/code_bytes.h"
#include "image/debug_file.h"
#include "image/elf_file.h"
#include "image/lines.h"

static int compare_symbols(const void *left, const void *right)
{
    const struct mapping_symbol *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->letter, b->letter);
}

/* The symbols of a file that is not yet linked have no addresses. */
static void read_symbols(struct function_reader *reader, const cw_module *module)
{
    pthread_mutex_lock(&module->cache->lock);
    const cw_module *file = debug_file_with(module, DEBUG_HAS_SYMBOLS);
    GElf_Ehdr header;
    if (file && gelf_getehdr(file->elf, &header) && header.e_type != ET_REL) {
        struct symbol_table table = elf_symbol_table(file->elf, SHT_SYMTAB);
        GElf_Sym symbol;
        const char *name;
        for (size_t i = 1; (name = elf_symbol(&table, i, &symbol)); i++) {
            GElf_Shdr section;
            char letter = elf_mapping_symbol(name);
            if (letter && gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &section) &&
                section.sh_flags & SHF_EXECINSTR)
                reader->failed |=
                    !ARRAY_PUSH(reader->symbols, (struct mapping_symbol){symbol.st_value, letter});
        }
    }
    pthread_mutex_unlock(&module->cache->lock);
    SORT(reader->symbols, compare_symbols);
}

void function_reader_start(struct function_reader *reader, const cw_module *module,
                           const cw_function *function)
{
    if (reader->module != module) {
        reader->module = module;
        reader->symbols.count = 0;
        map_free(&reader->entries);
        read_symbols(reader, module);
    }
    reader->next = function->start;
    reader->end = function->end;
    reader->isa = function->isa;
    reader->next_symbol =
        BISECT(i, 0, reader->symbols.count, reader->symbols.items[i].address <= function->start);
    reader->has_symbols =
        reader->next_symbol && reader->symbols.items[reader->next_symbol - 1].letter != 'd';
    reader->it_left = 0;
    reader->is_code = true;
}

void function_reader_add_entry(struct function_reader *reader, uint64_t address)
{
    if (!reader->has_symbols && reader->isa != CW_ISA_A64)
        reader->failed |= !map_get(&reader->entries, address & ~UINT64_C(1), 0);
}

static void follow_symbols(struct function_reader *reader)
{
    for (; reader->next_symbol < reader->symbols.count; reader->next_symbol++) {
        const struct mapping_symbol *symbol = &reader->symbols.items[reader->next_symbol];
        if (reader->is_code && symbol->address > reader->next)
            return;
        reader->next = MAX(reader->next, symbol->address);
        reader->is_code = symbol->letter != 'd';
        reader->isa = symbol->letter == 'a'   ? CW_ISA_A32
                      : symbol->letter == 't' ? CW_ISA_T32
                                              : CW_ISA_A64;
    }
}

static void seek_entry(struct function_reader *reader)
{
    while (!reader->is_code && reader->next < reader->end) {
        cw_line_range row = lines_row_at(reader->module, reader->next);
        reader->is_code =
            (row.file && row.start == reader->next) || map_find(&reader->entries, reader->next, 0);
        if (!reader->is_code)
            reader->next += reader->isa == CW_ISA_T32 ? 2 : 4;
    }
}

bool function_reader_next(struct function_reader *reader)
{
    (reader->has_symbols ? follow_symbols : seek_entry)(reader);
    if (!reader->is_code || reader->next >= reader->end)
        return false;
    struct code_bytes code = {.isa = reader->isa};
    struct instruction *instruction = &reader->instruction;
    reader->address = reader->next;
    code.size = cw_module_code(reader->module, reader->address, &code.bytes);
    *instruction = code_classify(code, reader->address, true);
    if (!instruction->size)
        return false;
    reader->opcode = instruction->size == 2 ? load(code.bytes, 2) : load(code.bytes, 4);
    instruction->conditional |= reader->it_left > 0;
    reader->it_left = reader->it_left ? reader->it_left - 1 : instruction->it_length;
    reader->next += instruction->size;
    if (instruction->waypoint == CW_WAYPOINT_BRANCH)
        function_reader_add_entry(reader, instruction->target);
    reader->is_code =
        reader->has_symbols || reader->isa == CW_ISA_A64 || !ends_sequence(instruction);
    return true;
}

void function_reader_free(struct function_reader *reader)
{
    free(reader->symbols.items);
    map_free(&reader->entries);
}
