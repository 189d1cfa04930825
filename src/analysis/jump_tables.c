/* A switch compares an index with a constant, loads an entry of a table, and jumps to it or by it.
 * This follows just the instructions that take part in that. Any other instruction makes the
 * registers that it may write unknown, so that a doubtful table is not found at all. */
#include "analysis/jump_tables.h"

#include "image/elf_file.h"

enum {
    LONGEST_TABLE = 1 << 16,
    PC = 15,
    CONDITION_HIGHER = 8,
    CONDITION_LOWER_OR_SAME = 9,
};

static struct register_value constant(uint64_t value)
{
    return (struct register_value){VALUE_CONSTANT, .base = value};
}

static struct register_value entry_of(struct register_value table, struct register_value index,
                                      unsigned size, bool is_signed)
{
    if (table.kind != VALUE_CONSTANT || index.kind != VALUE_INDEX)
        return (struct register_value){0};
    return (struct register_value){VALUE_ENTRY, 0, table.base, index.length, size, 0, is_signed};
}

static struct register_value sum_of(struct register_value a, struct register_value b,
                                    unsigned shift)
{
    struct register_value base = a, entry = b;
    if (a.kind == VALUE_ENTRY && !shift) {
        base = b;
        entry = a;
    }
    if (base.kind != VALUE_CONSTANT || entry.kind != VALUE_ENTRY || entry.base || entry.shift)
        return (struct register_value){0};
    entry.base = base.base;
    entry.shift = shift;
    return entry;
}

static uint64_t extend(uint64_t value, unsigned width)
{
    return (uint64_t)((int64_t)(value << (64 - width)) >> (64 - width));
}

static void compare(struct table_finder *finder, unsigned number, uint32_t value)
{
    finder->compared = number;
    finder->limit = value < LONGEST_TABLE ? value + 1 : 0;
}

static void bound(struct table_finder *finder, unsigned number, uint32_t limit)
{
    if (limit)
        finder->registers[number] = (struct register_value){VALUE_INDEX, .length = limit};
}

static void set(struct table_finder *finder, unsigned number, struct register_value value)
{
    finder->registers[number] = value;
    if (number == finder->compared)
        finder->limit = 0;
}

static void branch_if(struct table_finder *finder, struct function_reader *reader,
                      unsigned condition)
{
    if (condition == CONDITION_HIGHER)
        bound(finder, finder->compared, finder->limit);
    if (condition != CONDITION_LOWER_OR_SAME || !finder->limit)
        return;
    uint64_t *check = map_get(&finder->checks, reader->instruction.target & ~UINT64_C(1), 0);
    reader->failed |= !check;
    if (check)
        *check = pair(finder->compared, finder->limit);
}

/* Each of these three returns the address jumped to, if the instruction is an indirect jump. */

static struct register_value step_a64(struct table_finder *finder, struct function_reader *reader)
{
    uint32_t opcode = reader->opcode;
    unsigned d = bits(opcode, 4, 0), n = bits(opcode, 9, 5), m = bits(opcode, 20, 16);
    const struct register_value *registers = finder->registers;
    struct register_value value = {0};
    if ((opcode & 0xfffffc1f) == 0xd61f0000) /* BR */
        return registers[n];
    if ((opcode & 0xff000010) == 0x54000000) /* B.cond */
        branch_if(finder, reader, bits(opcode, 3, 0));
    if (reader->instruction.waypoint != CW_WAYPOINT_NONE)
        return value;
    if ((opcode & 0x7fc0001f) == 0x7100001f) { /* CMP (immediate) */
        compare(finder, n, bits(opcode, 21, 10));
        return value;
    }
    if ((opcode & 0x1f000000) == 0x10000000) { /* ADR, ADRP */
        uint64_t offset = extend(bits(opcode, 23, 5) << 2 | bits(opcode, 30, 29), 21);
        value = constant(opcode >> 31 ? (reader->address & ~UINT64_C(0xfff)) + (offset << 12)
                                      : reader->address + offset);
    } else if ((opcode & 0xffc00000) == 0x91000000) { /* ADD (immediate) */
        if (registers[n].kind == VALUE_CONSTANT)
            value = constant(registers[n].base + bits(opcode, 21, 10));
    } else if ((opcode & 0x7fe0ffe0) == 0x2a0003e0) { /* MOV */
        value = registers[m];
    } else if ((opcode & 0x3f200c00) == 0x38200800 && bits(opcode, 23, 22)) { /* LDR (register) */
        unsigned scale = bits(opcode, 31, 30);
        if (!scale || bits(opcode, 12, 12))
            value = entry_of(registers[n], registers[m], 1 << scale, bits(opcode, 23, 23));
    } else if ((opcode & 0xffe00000) == 0x8b200000) { /* ADD (extended register) */
        value = sum_of(registers[n], registers[m], bits(opcode, 12, 10));
        value.is_signed |= bits(opcode, 15, 15);
    } else if ((opcode & 0xffe00000) == 0x8b000000) { /* ADD (shifted register) */
        value = sum_of(registers[n], registers[m], bits(opcode, 15, 10));
    } else if ((opcode & 0x3b400000) == 0x39000000 && !bits(opcode, 23, 23)) { /* STR */
        return value;
    } else if ((opcode & 0x3a400000) == 0x28400000) { /* LDP */
        set(finder, bits(opcode, 14, 10), value);
    } else if ((opcode & 0x3e400000) == 0x28000000) { /* STP */
        return value;
    } else if (d == 31) {
        finder->limit = 0; /* perhaps another comparison */
    }
    set(finder, d, value);
    return (struct register_value){0};
}

static void forget_registers(struct table_finder *finder)
{
    memset(finder->registers, 0, sizeof finder->registers);
    finder->limit = 0;
}

static struct register_value step_a32(struct table_finder *finder, struct function_reader *reader)
{
    uint32_t opcode = reader->opcode;
    unsigned n = bits(opcode, 19, 16), d = bits(opcode, 15, 12), m = bits(opcode, 3, 0);
    struct register_value *registers = finder->registers;
    registers[PC] = constant(reader->address + 8);
    if (opcode >> 28 == CONDITION_LOWER_OR_SAME &&
        reader->instruction.waypoint != CW_WAYPOINT_BRANCH)
        bound(finder, finder->compared, finder->limit);
    struct register_value value = {0};
    if ((opcode & 0xfff0ff00) == 0xe3500000) { /* CMP (immediate) */
        compare(finder, n, bits(opcode, 7, 0));
    } else if (reader->instruction.waypoint == CW_WAYPOINT_BRANCH) {
        branch_if(finder, reader, opcode >> 28);
    } else if ((opcode & 0x0ffffff0) == 0x008ff100) { /* ADD PC, PC, Rm, LSL #2 */
        value = entry_of(registers[PC], registers[m], 0, false);
        value.base = value.table;
        value.shift = 2;
    } else if ((opcode & 0xffff0f00) == 0xe28f0000) { /* ADR */
        set(finder, d, constant(registers[PC].base + bits(opcode, 7, 0)));
    } else if ((opcode & 0x0ff00ff0) == 0x07900100) { /* LDR Rt, [Rn, Rm, LSL #2] */
        set(finder, d, entry_of(registers[n], registers[m], 4, true));
        value = registers[PC];
    } else if ((opcode & 0xfff0fff0) == 0xe080f000) { /* ADD PC, Rn, Rm */
        value = sum_of(registers[n], registers[m], 0);
    } else if ((opcode & 0xfffffff0) == 0xe12fff10 || (opcode & 0xfffffff0) == 0xe1a0f000) {
        value = registers[m]; /* BX, MOV PC */
    } else {
        forget_registers(finder);
    }
    return value;
}

static struct register_value step_t32(struct table_finder *finder, struct function_reader *reader)
{
    unsigned first = reader->opcode & 0xffff, second = reader->opcode >> 16;
    unsigned n = bits(first, 3, 0), m = bits(second, 3, 0);
    struct register_value *registers = finder->registers, value = {0};
    registers[PC] = constant(reader->address + 4);
    if ((first & 0xf800) == 0x2800) { /* CMP (immediate) */
        compare(finder, bits(first, 10, 8), bits(first, 7, 0));
    } else if ((first & 0xfff0) == 0xf1b0 && (second & 0xff00) == 0x0f00) { /* CMP.W */
        compare(finder, n, bits(second, 7, 0));
    } else if ((first & 0xf000) == 0xd000) { /* B<c> */
        branch_if(finder, reader, bits(first, 11, 8));
    } else if ((first & 0xf800) == 0xf000 && (second & 0xd000) == 0x8000) { /* B<c>.W */
        branch_if(finder, reader, bits(first, 9, 6));
    } else if ((first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000) { /* TBB, TBH */
        value = sum_of(registers[PC],
                       entry_of(registers[n], registers[m], 1 + bits(second, 4, 4), false), 1);
    } else if ((first & 0xf800) == 0xa000) { /* ADR */
        set(finder, bits(first, 10, 8),
            constant((registers[PC].base & ~UINT64_C(3)) + 4 * (uint64_t)bits(first, 7, 0)));
    } else if ((first & 0xfff0) == 0xf850 && (second & 0x0ff0) == 0x0020) { /* LDR, LSL #2 */
        set(finder, second >> 12, entry_of(registers[n], registers[m], 4, true));
        value = registers[PC];
    } else if ((first & 0xff00) == 0x4400) { /* ADD Rdn, Rm */
        unsigned d = bits(first, 7, 7) << 3 | bits(first, 2, 0);
        set(finder, d, sum_of(registers[d], registers[bits(first, 6, 3)], 0));
    } else if ((first & 0xff87) == 0x4700 || (first & 0xff87) == 0x4687) { /* BX, MOV PC */
        value = registers[bits(first, 6, 3)];
    } else {
        forget_registers(finder);
    }
    return value;
}

/* Bytes that the file loads and that the program cannot change; or NULL. */
static const uint8_t *constant_bytes(const cw_module *module, uint64_t address, uint64_t size)
{
    const uint8_t *bytes = NULL;
    if (cw_module_code(module, address, &bytes) >= size)
        return bytes;
    bytes = NULL;
    pthread_mutex_lock(&module->cache->lock);
    GElf_Phdr header;
    for (int i = 0; module->elf && gelf_getphdr(module->elf, i, &header); i++) {
        uint64_t within = address - header.p_vaddr;
        if (header.p_type == PT_LOAD && !(header.p_flags & PF_W) &&
            header.p_offset <= module->size && header.p_filesz <= module->size - header.p_offset &&
            within <= header.p_filesz && size <= header.p_filesz - within)
            bytes = module->bytes + header.p_offset + within;
    }
    pthread_mutex_unlock(&module->cache->lock);
    return bytes;
}

/* Where the entries have no size, the table is the instructions that are jumped to. */
static bool read_table(struct table_finder *finder, struct function_reader *reader,
                       const cw_function *function, struct register_value jump)
{
    const uint8_t *bytes =
        constant_bytes(reader->module, jump.table, (uint64_t)jump.length * jump.entry_size);
    finder->targets.count = 0;
    for (uint32_t i = 0; bytes && i < jump.length; i++) {
        uint64_t entry = jump.entry_size ? 0 : i;
        memcpy(&entry, bytes + (size_t)i * jump.entry_size, jump.entry_size);
        if (jump.is_signed && jump.entry_size)
            entry = extend(entry, 8 * jump.entry_size);
        uint64_t target = jump.base + (entry << jump.shift);
        if (reader->isa != CW_ISA_A64)
            target &= UINT32_MAX - 1;
        if (target < function->start || target >= function->end)
            return false;
        reader->failed |= !ARRAY_PUSH(finder->targets, target);
        function_reader_add_entry(reader, target);
    }
    return bytes;
}

bool table_finder_step(struct table_finder *finder, struct function_reader *reader,
                       const cw_function *function)
{
    const uint64_t *check = map_find(&finder->checks, reader->address, 0);
    if (check)
        bound(finder, *check >> 32, (uint32_t)*check);
    struct register_value jump = (reader->isa == CW_ISA_A64   ? step_a64
                                  : reader->isa == CW_ISA_A32 ? step_a32
                                                              : step_t32)(finder, reader);
    /* A table's address may be kept in a register for a whole loop, but not an index. */
    bool is_call = waypoint_is_call(reader->instruction.waypoint);
    if (is_call || ends_sequence(&reader->instruction)) {
        for (unsigned i = 0; i < COUNT_OF(finder->registers); i++)
            if (finder->registers[i].kind != VALUE_CONSTANT || (is_call && i <= 18))
                finder->registers[i].kind = VALUE_UNKNOWN;
        finder->limit = 0;
    }
    return jump.kind == VALUE_ENTRY && waypoint_is_indirect(reader->instruction.waypoint) &&
           read_table(finder, reader, function, jump);
}

void table_finder_free(struct table_finder *finder)
{
    map_free(&finder->checks);
    free(finder->targets.items);
    *finder = (struct table_finder){0};
}
