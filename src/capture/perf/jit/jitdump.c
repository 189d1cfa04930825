/* Reads a jitdump file, as perf's Documentation/jitdump-specification.txt describes it. */
#include "capture/perf/jit/methods.h"
#include "image/functions.h"
#include "image/lines.h"

enum {
    MAGIC = 0x4a695444,
    FILE_HEADER_SIZE = 40,
    RECORD_HEADER_SIZE = 16,
    CODE_LOAD = 0,
    CODE_MOVE = 1,
    CODE_DEBUG_INFO = 2,
};

struct jit_record {
    const uint8_t *body, *end;
    uint64_t time;
};

struct jitdump {
    struct methods *methods;
    const cw_module *file;
    bool is_aarch32;
    ARRAY(cw_function) functions;
    ARRAY(cw_line_range) rows;
    struct map loads;  /* a method's number in the file to one more than its index */
    struct map tables; /* an address to the offset of the lines for the next method there */
};

/* What follows a string that ends within a record, or NULL. */
static const uint8_t *after_string(const struct jit_record *record, const uint8_t *string)
{
    const uint8_t *zero = string < record->end ? memchr(string, 0, record->end - string) : NULL;
    return zero ? zero + 1 : NULL;
}

/* The record must lie within the file. */
static struct jit_record record_at(const uint8_t *header)
{
    return (struct jit_record){header + RECORD_HEADER_SIZE, header + load(header + 4, 4),
                               load(header + 8, 8)};
}

/* An entry's line holds from its address to the next entry's. */
static bool add_lines(struct jitdump *dump, const struct method *method, struct jit_record table)
{
    enum {
        COUNT = 8,
        ENTRIES = 16,
        LINE = 8,
        FILE_NAME = 16,
    };
    const char *file = NULL;
    size_t first = dump->rows.count;
    const uint8_t *entry = table.body + ENTRIES, *next;
    for (uint64_t left = load(table.body + COUNT, 8);
         left && table.end - entry > FILE_NAME && (next = after_string(&table, entry + FILE_NAME));
         left--, entry = next) {
        /* This name stands for the one before. */
        if (strcmp((const char *)entry + FILE_NAME, "\xff") != 0)
            file = (const char *)entry + FILE_NAME;
        uint64_t within = (load(entry, 8) & ~UINT64_C(1)) - method->address;
        cw_line_range row = {method->offset + within, method->offset + method->size, file,
                             load(entry + LINE, 4), true};
        cw_line_range *last =
            dump->rows.count > first ? &dump->rows.items[dump->rows.count - 1] : NULL;
        if (!file || within >= method->size || (last && row.start < last->start))
            continue;
        if (last) {
            last->end = row.start;
            dump->rows.count -= last->start == last->end;
        }
        if (!ARRAY_PUSH(dump->rows, row))
            return false;
    }
    return true;
}

static bool take_load(struct jitdump *dump, const struct jit_record *record)
{
    enum {
        ADDRESS = 16,
        SIZE = 24,
        NUMBER = 32,
        NAME = 40
    };
    const uint8_t *code =
        record->end - record->body > NAME ? after_string(record, record->body + NAME) : NULL;
    uint64_t address = code ? load(record->body + ADDRESS, 8) : 0;
    uint64_t size = code ? load(record->body + SIZE, 8) : 0;
    if (!code || size > (uint64_t)(record->end - code) || size > UINT64_MAX - address) {
        dump->methods->fault = "has a damaged record, and what follows that is not read";
        return true;
    }
    struct method method = {address & ~UINT64_C(1), size, record->time, code - dump->file->bytes,
                            .name = (const char *)record->body + NAME};
    if (!size)
        return true;
    uint64_t *number = map_get(&dump->loads, load(record->body + NUMBER, 8), 0);
    uint8_t isa = !dump->is_aarch32 ? CW_ISA_A64 : address & 1 ? CW_ISA_T32 : CW_ISA_A32;
    if (!number || !ARRAY_PUSH(dump->methods->list, method) ||
        !ARRAY_PUSH(dump->functions,
                    (cw_function){method.name, method.offset, method.offset + size, isa}))
        return false;
    *number = dump->methods->list.count;
    uint64_t *table = map_find(&dump->tables, address, 0);
    bool done =
        !table || !*table || add_lines(dump, &method, record_at(dump->file->bytes + *table));
    if (table)
        *table = 0;
    return done;
}

static bool take_move(struct jitdump *dump, const struct jit_record *record)
{
    enum {
        NEW_ADDRESS = 24,
        NUMBER = 40,
        SIZE = 48
    };
    const uint64_t *number = record->end - record->body >= SIZE
                                 ? map_find(&dump->loads, load(record->body + NUMBER, 8), 0)
                                 : NULL;
    if (!number)
        return true;
    struct method method = dump->methods->list.items[*number - 1];
    method.address = load(record->body + NEW_ADDRESS, 8) & ~UINT64_C(1);
    method.time = record->time;
    return method.size > UINT64_MAX - method.address || ARRAY_PUSH(dump->methods->list, method);
}

static bool take_record(struct jitdump *dump, const uint8_t *header)
{
    struct jit_record record = record_at(header);
    uint32_t type = load(header, 4);
    if (type != CODE_DEBUG_INFO || record.end - record.body < 16)
        return type == CODE_LOAD ? take_load(dump, &record)
                                 : type != CODE_MOVE || take_move(dump, &record);
    uint64_t *table = map_get(&dump->tables, load(record.body, 8), 0);
    if (table)
        *table = header - dump->file->bytes;
    return table;
}

bool jitdump_read(struct methods *methods, cw_module *file)
{
    enum {
        HEADER_SIZE = 8,
        MACHINE = 12,
        FLAGS = 32
    };
    const uint8_t *bytes = file->bytes;
    uint32_t machine = file->size >= FILE_HEADER_SIZE ? load(bytes + MACHINE, 4) : EM_NONE;
    if ((machine != EM_AARCH64 && machine != EM_ARM) || load(bytes, 4) != MAGIC) {
        methods->fault = "is not a jitdump file of little-endian Arm code";
        return true;
    }
    methods->counts_cycles = bit(bytes[FLAGS], 0);
    struct jitdump dump = {methods, file, .is_aarch32 = machine == EM_ARM};
    bool done = true;
    /* A JIT that was killed may have left its last record unfinished. */
    for (uint64_t at = MAX(load(bytes + HEADER_SIZE, 4), FILE_HEADER_SIZE), size;
         done && !methods->fault && at + RECORD_HEADER_SIZE <= file->size &&
         (size = load(bytes + at + 4, 4)) <= file->size - at;
         at += size) {
        if (size < RECORD_HEADER_SIZE)
            methods->fault = "has a damaged record, and what follows that is not read";
        else
            done = take_record(&dump, bytes + at);
    }
    done = done && ARRAY_PUSH(file->code, (struct code_extent){.size = file->size}) &&
           functions_give(file, dump.functions.items, dump.functions.count) &&
           lines_give(file, dump.rows.items, dump.rows.count);
    free(dump.functions.items);
    free(dump.rows.items);
    map_free(&dump.loads);
    map_free(&dump.tables);
    return done;
}
