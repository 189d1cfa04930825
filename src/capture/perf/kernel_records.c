/* The records are described in linux/perf_event.h, and the saved programs in perf's
 * util/bpf-utils.h. */
#include "capture/perf/kernel_records.h"

#include <inttypes.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "capture/symbol_files.h"

enum {
    LARGEST_FEATURE = 256 << 20
};

/* A function that the kernel made, from a KSYMBOL record or a saved program. */
struct made_function {
    uint64_t start, size;
    const char *name; /* NULL for a saved program's */
    int name_length;
    const uint8_t *code; /* NULL for a record's */
    bool is_new;         /* made during the recording */
};

typedef ARRAY(struct made_function) made_functions;

bool kernel_records_keep(struct kernel_records *records, uint32_t type, uint64_t time,
                         const uint8_t *body, size_t size)
{
    size_t offset = records->bodies.count;
    if (size < 16) /* too short for either kind */
        return true;
    if (!ARRAY_RESERVE(records->bodies, offset + size))
        return false;
    memcpy(records->bodies.items + offset, body, size);
    records->bodies.count += size;
    return ARRAY_PUSH(records->list, (struct kernel_record){time, type, (uint32_t)size, offset});
}

static bool take_poke(cw_capture *capture, const struct kernel_record *record, const uint8_t *body)
{
    enum {
        OLD_SIZE = 8,
        NEW_SIZE = 10,
        BYTES = 12
    };
    size_t old_size = load(body + OLD_SIZE, 2), new_size = load(body + NEW_SIZE, 2);
    return BYTES + old_size + new_size > record->size ||
           text_pokes_add(&capture->text_pokes, record->time, load(body, 8), body + BYTES, old_size,
                          new_size);
}

static bool take_symbol(made_functions *functions, const struct kernel_record *record,
                        const uint8_t *body)
{
    enum {
        SIZE = 8,
        TYPE = 12,
        FLAGS = 14,
        NAME = 16
    };
    const char *name = (const char *)body + NAME;
    /* Other kinds get their code from TEXT_POKE records. */
    bool is_bpf = load(body + TYPE, 2) == PERF_RECORD_KSYMBOL_TYPE_BPF;
    return load(body + FLAGS, 2) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ||
           ARRAY_PUSH(*functions, (struct made_function){load(body, 8), load(body + SIZE, 4), name,
                                                         (int)strnlen(name, record->size - NAME),
                                                         .is_new = is_bpf && record->time});
}

/* Each of its pointers is an offset in `data`. The functions' code lies end to end. */
static bool take_program(made_functions *functions, const struct bpf_prog_info *info,
                         const uint8_t *data, uint64_t size)
{
    uint64_t count = MIN(info->nr_jited_ksyms, info->nr_jited_func_lens);
    if (info->jited_ksyms > size || 8 * count > size - info->jited_ksyms ||
        info->jited_func_lens > size || 4 * count > size - info->jited_func_lens ||
        info->jited_prog_insns > size || info->jited_prog_len > size - info->jited_prog_insns)
        return true;
    for (uint64_t i = 0, at = 0; i < count; i++) {
        struct made_function function = {load(data + info->jited_ksyms + 8 * i, 8),
                                         load(data + info->jited_func_lens + 4 * i, 4),
                                         .code = data + info->jited_prog_insns + at};
        at += function.size;
        if (at <= info->jited_prog_len && !ARRAY_PUSH(*functions, function))
            return false;
    }
    return true;
}

/* A count, and for each program the sizes of its two parts, a mask of its arrays, and the parts. */
static bool take_programs(made_functions *functions, const uint8_t *bytes, uint64_t size)
{
    enum {
        HEADER_SIZE = 16,
        NEEDED_ARRAYS = 1 << 0 | 1 << 3 | 1 << 4, /* code, addresses and sizes */
    };
    for (uint64_t at = 4; at + HEADER_SIZE <= size;) {
        uint64_t info_size = load(bytes + at, 4), data_size = load(bytes + at + 4, 4);
        bool has_code = (load(bytes + at + 8, 8) & NEEDED_ARRAYS) == NEEDED_ARRAYS;
        struct bpf_prog_info info = {0};
        at += HEADER_SIZE;
        if (info_size + data_size > size - at)
            break;
        memcpy(&info, bytes + at, MIN(info_size, sizeof info));
        if (has_code && !take_program(functions, &info, bytes + at + info_size, data_size))
            return false;
        at += info_size + data_size;
    }
    return true;
}

static int compare_records(const void *left, const void *right)
{
    const struct kernel_record *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static int compare_functions(const void *left, const void *right)
{
    const struct made_function *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

/* Merges what is said of one place. False if it held two different functions. */
static bool merge_function(struct made_function *merged, const struct made_function *other)
{
    bool agrees =
        merged->start == other->start && merged->size == other->size &&
        !(merged->code && other->code && memcmp(merged->code, other->code, other->size) != 0) &&
        !(merged->name && other->name &&
          (merged->name_length != other->name_length ||
           memcmp(merged->name, other->name, other->name_length) != 0));
    merged->size = MAX(merged->size, other->start - merged->start + other->size);
    merged->code = merged->code ?: other->code;
    merged->is_new |= other->is_new;
    if (other->name) {
        merged->name = other->name;
        merged->name_length = other->name_length;
    }
    return agrees;
}

static bool add_function(cw_capture *capture, const struct made_function *function, bool is_alone,
                         FILE *names)
{
    struct modules *modules = &capture->image.modules;
    if (is_alone && function->name)
        fprintf(names, "%" PRIx64 " t %.*s\t[bpf]\n%" PRIx64 " d end\t[bpf]\n", function->start,
                function->name_length, function->name, function->start + function->size);
    if (is_alone && !function->code && !function->is_new)
        return true;
    const cw_module *module =
        !is_alone ? modules_add_missing(modules, "[bpf]", "had several programs at one address")
        : function->code
            ? modules_add_copy(modules, "[bpf]", function->code, function->size)
            : modules_add_missing(modules, "[bpf]", "has a program that was not saved");
    return module &&
           space_add_mmap(&capture->image.common, module, function->start, 0, function->size);
}

static bool add_functions(cw_capture *capture, made_functions *functions)
{
    char *text = NULL;
    size_t size = 0;
    FILE *names = open_memstream(&text, &size);
    bool done = names;
    ARRAY_SORT(*functions, compare_functions);
    for (size_t i = 0; done && i < functions->count;) {
        struct made_function function = functions->items[i++];
        bool is_alone = true;
        while (i < functions->count && functions->items[i].start - function.start < function.size)
            is_alone &= merge_function(&function, &functions->items[i++]);
        done = !function.size || add_function(capture, &function, is_alone, names);
    }
    done = names && fclose(names) == 0 && done;
    if (done && size) {
        const cw_module *list = modules_add_copy(&capture->image.modules, "KSYMBOL", text, size);
        done = list && symbol_files_add_lists(capture, list, CW_NO_ADDRESS);
    }
    free(text);
    return done;
}

bool kernel_records_apply(struct kernel_records *records, cw_capture *capture, bool has_times)
{
    const struct extent *saved = &records->bpf_programs;
    size_t size = saved->file ? MIN(saved->size, MIN(saved->file->size, LARGEST_FEATURE)) : 0;
    uint8_t *programs = malloc(size + 1);
    if (programs && size && file_read(saved->file, saved->offset, programs, size, &size))
        size = 0;
    made_functions functions = {0};
    bool done = programs && take_programs(&functions, programs, size);

    ARRAY_SORT(records->list, compare_records);
    for (size_t i = 0; done && i < records->list.count; i++) {
        const struct kernel_record *record = &records->list.items[i];
        const uint8_t *body = records->bodies.items + record->offset;
        done = record->type == PERF_RECORD_KSYMBOL ? take_symbol(&functions, record, body)
                                                   : take_poke(capture, record, body);
    }
    text_pokes_sort(&capture->text_pokes);
    capture->text_pokes.are_timed = has_times;
    done = done && add_functions(capture, &functions);
    free(functions.items);
    free(programs);
    return done;
}

void kernel_records_free(struct kernel_records *records)
{
    free(records->list.items);
    free(records->bodies.items);
}
