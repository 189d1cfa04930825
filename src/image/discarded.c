/* Reads just enough of a line table to tell where its sequences start and end (DWARF 5, 6.2). */
#include "image/discarded.h"

#include <dwarf.h>

#include "base/compiler.h"
#include "image/elf_file.h"
#include "image/functions.h"

/* Firmware may have real code at 0, which begins and ends with a function. */
bool was_linked(const cw_module *module, uint64_t start, uint64_t end)
{
    if (start >= end || !module_extent(module, start))
        return false;
    if (start)
        return true;
    const cw_function *first = functions_seek(module, 0), *last = functions_seek(module, end - 1);
    return first && last && first->start == 0 && last->end == end;
}

/* Past its end it gives zeros. */
struct dwarf_cursor {
    uint8_t *next, *end;
    bool is_big_endian;
};

/* Moves past a part, and returns a cursor for it. */
static struct dwarf_cursor take_part(struct dwarf_cursor *cursor, uint64_t size)
{
    struct dwarf_cursor part = *cursor;
    part.end = cursor->next += MIN(size, (uint64_t)(cursor->end - cursor->next));
    return part;
}

static uint64_t take_integer(struct dwarf_cursor *cursor, size_t size)
{
    struct dwarf_cursor part = take_part(cursor, size);
    uint64_t value = load(part.next, part.end - part.next);
    return cursor->is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static uint64_t take_leb128(struct dwarf_cursor *cursor)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        byte = take_integer(cursor, 1);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

struct line_program {
    struct dwarf_cursor opcodes;
    unsigned instruction_size, line_range, opcode_base;
    struct dwarf_cursor operand_counts;
};

static struct line_program read_header(struct dwarf_cursor section)
{
    uint64_t length = take_integer(&section, 4);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;
    struct dwarf_cursor table =
        take_part(&section, offset_size == 8 ? take_integer(&section, 8) : length);
    uint64_t version = take_integer(&table, 2);
    take_part(&table, version >= 5 ? 2 : 0); /* address and segment sizes */
    struct dwarf_cursor header = take_part(&table, take_integer(&table, offset_size));

    struct line_program program = {table, .instruction_size = take_integer(&header, 1)};
    take_part(&header, version >= 4 ? 3 : 2); /* as far as line_base */
    program.line_range = take_integer(&header, 1);
    program.opcode_base = take_integer(&header, 1);
    program.operand_counts = header;
    return program;
}

/* Takes the operands of any opcode but an extended one, and returns how far it moves the address.
 */
static uint64_t take_advance(struct line_program *program, unsigned opcode)
{
    if (opcode == DW_LNS_const_add_pc)
        opcode = UINT8_MAX;
    if (opcode >= program->opcode_base)
        return (uint64_t)(opcode - program->opcode_base) / program->line_range *
               program->instruction_size;
    if (opcode == DW_LNS_advance_pc)
        return take_leb128(&program->opcodes) * program->instruction_size;
    if (opcode == DW_LNS_fixed_advance_pc)
        return take_integer(&program->opcodes, 2);
    struct dwarf_cursor counts = program->operand_counts;
    take_part(&counts, opcode - 1);
    for (uint64_t left = take_integer(&counts, 1); left; left--)
        take_leb128(&program->opcodes);
    return 0;
}

static void banish(const cw_module *module, struct line_program program)
{
    enum {
        FAR_AWAY = 0xfe /* in every byte of an address */
    };
    struct dwarf_cursor zero = {0}; /* the address that the sequence starts with, if that is 0 */
    uint64_t advanced = 0;
    while (program.line_range && program.opcodes.next < program.opcodes.end) {
        unsigned opcode = take_integer(&program.opcodes, 1);
        if (opcode) {
            advanced += take_advance(&program, opcode);
            continue;
        }
        struct dwarf_cursor operand = take_part(&program.opcodes, take_leb128(&program.opcodes));
        opcode = take_integer(&operand, 1);
        size_t size = operand.end - operand.next;
        if (opcode == DW_LNE_set_address && size <= sizeof(uint64_t) && !load(operand.next, size)) {
            zero = operand;
        } else if (opcode == DW_LNE_end_sequence) {
            if (zero.next && !was_linked(module, 0, advanced))
                memset(zero.next, FAR_AWAY, zero.end - zero.next);
            zero.next = NULL;
            advanced = 0;
        }
    }
}

void banish_discarded_rows(const cw_module *module, Dwarf_Die *unit)
{
    Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_section_named(elf, ".debug_line", &header)
                                     ?: elf_section_named(elf, ".zdebug_line", &header),
                                 NULL);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!data || !data->d_buf ||
        dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
        return;
    struct dwarf_cursor section = {data->d_buf, (uint8_t *)data->d_buf + data->d_size,
                                   elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB};
    take_part(&section, offset);
    banish(module, read_header(section));
}
