/* Writes, reads and adds up saved coverage. It holds the ranges that ran, not lines or percentages,
 * so a sum is exactly what decoding all of the runs together would give. */
#include "export/saved_coverage.h"

#include <corewalk/saved_coverage.h>
#include <errno.h>
#include <inttypes.h>

#include "analysis/profile.h"
#include "capture/builder.h"
#include "image/identity.h"

static const char HEADING[] = "corewalk coverage ";

enum {
    VERSION = 1,
    LONGEST_RANGE = 1 << 30,
};

bool saved_coverage_begins(const char *line)
{
    return line_take_prefix(&line, HEADING);
}

bool cw_is_saved_coverage(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    char start[64] = {0};
    if (!file)
        return false;
    bool has_bytes = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return has_bytes && saved_coverage_begins(start + strspn(start, "\xef\xbb\xbf \t\r\n"));
}

void saved_coverage_free(struct saved_coverage *saved)
{
    for (size_t i = 0; i < saved->modules.count; i++) {
        free(saved->modules.items[i].build_id);
        free(saved->modules.items[i].path);
    }
    TABLE_FREE(saved->modules);
    range_counts_free(&saved->counts);
}

static bool add_range(struct range_counts *counts, struct counted_range range, uint32_t module)
{
    struct counted_range empty = {.range = range.range, .target = range.target, .module = module};
    uint64_t size = range.range.end - range.range.start;
    uint64_t shape = pair(module << 2 | range.range.isa, size + (range.range.instructions << 16));
    struct counted_range *sum = TABLE_GET(counts->blocks, range.range.start, shape, empty);
    if (!sum)
        return false;
    sum->outcomes[0] += range.outcomes[0];
    sum->outcomes[1] += range.outcomes[1];
    sum->with_outcomes += range.with_outcomes;
    return true;
}

static bool add_jump(struct range_counts *counts, cw_branch_count jump, uint32_t module)
{
    uint64_t *target = map_get(&counts->targets, module, jump.to);
    if (target && !*target)
        *target = counts->targets.entries.count;
    struct counted_jump *sum =
        target ? TABLE_GET(counts->jumps, jump.from, *target,
                           (struct counted_jump){module, {jump.from, jump.to, 0}})
               : NULL;
    if (sum)
        sum->branch.count += jump.count;
    return sum;
}

/* `numbers` gives each of the first counts' modules its number in the sum, or UINT32_MAX. */
static bool add_counts(struct range_counts *sum, const struct range_counts *counts,
                       const uint32_t *numbers)
{
    bool done = true;
    for (size_t i = 0; done && i < counts->blocks.count; i++) {
        uint32_t number = numbers[counts->blocks.items[i].module];
        done = number == UINT32_MAX || add_range(sum, counts->blocks.items[i], number);
    }
    for (size_t i = 0; done && i < counts->jumps.count; i++) {
        uint32_t number = numbers[counts->jumps.items[i].module];
        done = number == UINT32_MAX || add_jump(sum, counts->jumps.items[i].branch, number);
    }
    return done;
}

/* UINT32_MAX if out of memory. */
static uint32_t add_module(struct saved_coverage *saved, cw_exporter *exporter, uint64_t identity,
                           const char *build_id, const char *path)
{
    const struct saved_module *module =
        TABLE_GET(saved->modules, identity, 0,
                  (struct saved_module){identity, strdup(build_id), strdup(path)});
    bool is_kept = export_check_memory(exporter, module && module->build_id && module->path);
    return is_kept ? (uint32_t)(module - saved->modules.items) : UINT32_MAX;
}

static bool take_space(const char **at)
{
    size_t length = strspn(*at, " \t");
    *at += length;
    return length;
}

static bool take_field(const char **at, int base, uint64_t *number)
{
    return take_space(at) && line_take_number(at, base, number);
}

static bool take_address(const char **at, uint64_t *address)
{
    *address = CW_NO_ADDRESS;
    return take_space(at) && (line_take_prefix(at, "-") || line_take_number(at, 16, address));
}

/* Both return false if the line is malformed. */

static bool read_module(struct saved_coverage *saved, cw_exporter *exporter, const char *at,
                        uint32_t *module)
{
    uint64_t identity;
    char build_id[BUILD_ID_TEXT_SIZE] = {0};
    if (!take_field(&at, 16, &identity) || !take_space(&at))
        return false;
    size_t length = line_take_prefix(&at, "-") ? 0 : strspn(at, "0123456789abcdef");
    if (length >= sizeof build_id)
        return false;
    memcpy(build_id, at, length);
    at += length;
    if (!take_space(&at))
        return false;
    *module = export_wants_module(exporter, at, build_id)
                  ? add_module(saved, exporter, identity, build_id, at)
                  : UINT32_MAX;
    return true;
}

static bool read_range(const char *at, struct counted_range *counted)
{
    enum {
        SIZE,
        INSTRUCTIONS,
        ISA,
        WAYPOINT,
        LAST_SIZE,
        CONDITIONAL,
        FIELDS
    };
    uint64_t start, fields[FIELDS];
    bool is_sound = take_field(&at, 16, &start);
    for (size_t i = 0; i < FIELDS; i++)
        is_sound = is_sound && take_field(&at, 10, &fields[i]);
    if (!is_sound || !take_address(&at, &counted->target) ||
        !take_field(&at, 10, &counted->outcomes[1]) ||
        !take_field(&at, 10, &counted->outcomes[0]) ||
        !take_field(&at, 10, &counted->with_outcomes) || *at)
        return false;
    counted->range = (cw_range){start,
                                start + fields[SIZE],
                                fields[INSTRUCTIONS],
                                fields[ISA],
                                fields[WAYPOINT],
                                fields[LAST_SIZE],
                                fields[CONDITIONAL] ? CW_RANGE_CONDITIONAL : 0};
    return fields[SIZE] && fields[SIZE] <= LONGEST_RANGE && start < UINT64_MAX - fields[SIZE] &&
           fields[INSTRUCTIONS] <= fields[SIZE] && fields[ISA] <= CW_ISA_T32 &&
           fields[WAYPOINT] <= UINT8_MAX && fields[LAST_SIZE] <= MIN(fields[SIZE], 4) &&
           counted->with_outcomes <= block_count(counted);
}

static void read_file(struct saved_coverage *saved, struct line_reader *reader)
{
    cw_exporter *exporter = reader->exporter;
    const char *at = reader->line;
    uint64_t version = 0;
    if (!line_take_prefix(&at, HEADING) || !line_take_number(&at, 10, &version) || *at)
        reader_refuse(reader, "the heading of saved coverage");
    else if (version != VERSION)
        export_fail(exporter, CW_ERROR_FORMAT, "%s is from a later corewalk; use that release",
                    reader->path);
    uint32_t module = UINT32_MAX;
    for (bool has_module = false; exporter->status == CW_OK;) {
        reader_next_line(reader);
        reader_skip_blanks(reader);
        at = reader->line;
        struct counted_range range;
        cw_branch_count jump;
        bool is_added = true;
        if (at && strcmp(at, "end") == 0)
            break;
        if (line_take_prefix(&at, "module") && read_module(saved, exporter, at, &module))
            has_module = true;
        else if (has_module && line_take_prefix(&at, "range") && read_range(at, &range))
            is_added = module == UINT32_MAX || add_range(&saved->counts, range, module);
        else if (has_module && line_take_prefix(&at, "jump") && take_address(&at, &jump.from) &&
                 take_field(&at, 16, &jump.to) && take_field(&at, 10, &jump.count) && !*at)
            is_added = module == UINT32_MAX || add_jump(&saved->counts, jump, module);
        else
            reader_refuse(reader, "a module, range, jump or 'end'");
        export_check_memory(exporter, is_added);
    }
    reader_next_line(reader);
    reader_skip_blanks(reader);
}

/* Files may have been joined. */
void saved_coverage_read(struct saved_coverage *saved, struct line_reader *reader)
{
    reader->advice = "save it again with coverage --format counts";
    do
        read_file(saved, reader);
    while (reader->line);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct counted_range *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->range.start, b->range.start)
           ?: COMPARE(a->range.end, b->range.end) ?: COMPARE(a->range.isa, b->range.isa)
           ?: COMPARE(a->range.instructions, b->range.instructions);
}

static int compare_jumps(const void *left, const void *right)
{
    const struct counted_jump *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->branch.from, b->branch.from)
           ?: COMPARE(a->branch.to, b->branch.to);
}

static void write_address(struct text *text, uint64_t address)
{
    text_char(text, ' ');
    if (address == CW_NO_ADDRESS)
        text_char(text, '-');
    else
        text_hex_digits(text, address, 1);
}

static void write_numbers(struct text *text, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_char(text, ' ');
        text_decimal(text, numbers[i]);
    }
}

static void write_range(struct text *text, const struct counted_range *counted)
{
    const cw_range *range = &counted->range;
    const uint64_t shape[] = {
        range->end - range->start, range->instructions, range->isa,
        range->waypoint,           range->last_size,    (range->flags & CW_RANGE_CONDITIONAL) != 0};
    const uint64_t counts[] = {counted->outcomes[1], counted->outcomes[0], counted->with_outcomes};
    text_add(text, "range");
    write_address(text, range->start);
    write_numbers(text, shape, COUNT_OF(shape));
    write_address(text, counted->target);
    write_numbers(text, counts, COUNT_OF(counts));
    text_char(text, '\n');
}

void saved_coverage_write(struct saved_coverage *saved, cw_exporter *exporter)
{
    struct text *text = &exporter->text;
    struct range_counts *counts = &saved->counts;
    if (!saved->modules.count || exporter->status != CW_OK)
        return;
    SORT(counts->blocks, compare_ranges);
    SORT(counts->jumps, compare_jumps);
    text_printf(text, "%s%d\n", HEADING, VERSION);
    for (size_t i = 0, range = 0, jump = 0; i < saved->modules.count; i++) {
        const struct saved_module *module = &saved->modules.items[i];
        text_printf(text, "module %016" PRIx64 " %s ", module->identity,
                    *module->build_id ? module->build_id : "-");
        text_escaped(text, module->path);
        text_char(text, '\n');
        for (; range < counts->blocks.count && counts->blocks.items[range].module == i; range++) {
            write_range(text, &counts->blocks.items[range]);
            export_drain(exporter);
        }
        for (; jump < counts->jumps.count && counts->jumps.items[jump].module == i; jump++) {
            const cw_branch_count *branch = &counts->jumps.items[jump].branch;
            text_add(text, "jump");
            write_address(text, branch->from);
            write_address(text, branch->to);
            write_numbers(text, &branch->count, 1);
            text_char(text, '\n');
            export_drain(exporter);
        }
    }
    text_add(text, "end\n");
}

static bool check_profile(cw_exporter *exporter, const cw_profile *profile)
{
    return export_check(exporter, profile_check(profile, profile->detail == CW_PROFILE_BRANCHES));
}

cw_status cw_export_coverage(cw_exporter *exporter, cw_profile *profile)
{
    export_begin(exporter);
    const cw_module_count *modules;
    const cw_module *chosen;
    size_t count = 0;
    struct saved_coverage saved = {0};
    size_t size = profile->table.modules.count * sizeof(uint32_t);
    uint32_t *numbers = malloc(size);
    if (numbers && check_profile(exporter, profile) &&
        export_find_module(exporter, profile, &chosen) &&
        export_check(exporter, cw_profile_modules(profile, &modules, &count))) {
        memset(numbers, 0xff, size);
        for (size_t i = 0; i < count; i++) {
            const cw_module *module = modules[i].module;
            char *whole = realpath(cw_module_path(module), NULL);
            if (!chosen || module == chosen)
                numbers[function_table_find_module(&profile->table, module)] =
                    add_module(&saved, exporter, module_identity(module), module->build_id,
                               whole ?: cw_module_path(module));
            free(whole);
        }
        export_check_memory(exporter, add_counts(&saved.counts, &profile->counts, numbers));
    }
    if (export_check_memory(exporter, numbers) && !count)
        export_fail(exporter, CW_ERROR_FORMAT,
                    "no instruction was decoded, so there is nothing to save");
    saved_coverage_write(&saved, exporter);
    saved_coverage_free(&saved);
    free(numbers);
    return export_end(exporter);
}

/* NULL if that build is not at hand. */
static const cw_module *find_build(cw_capture *capture, const struct saved_module *saved)
{
    struct modules *modules = &capture->image.modules;
    for (size_t i = 0; i < modules->list.count; i++)
        if (module_identity(modules->list.items[i]) == saved->identity)
            return modules->list.items[i];
    const struct indexed_file *files;
    bool is_indexed = *saved->build_id && file_index_find(&modules->places.index, KEY_BUILD_ID,
                                                          saved->build_id, &files);
    const cw_module *module = modules_load(modules, is_indexed ? files->path : saved->path);
    return module && module_identity(module) == saved->identity ? module : NULL;
}

static void add_to_profile(cw_exporter *exporter, const char *path,
                           const struct saved_coverage *saved, cw_capture *capture,
                           cw_profile *profile)
{
    uint32_t *numbers = calloc(saved->modules.count + 1, sizeof *numbers);
    size_t found = 0;
    if (!capture->opened)
        capture_begin_opening(capture);
    for (size_t i = 0; numbers && i < saved->modules.count; i++) {
        const cw_module *module = find_build(capture, &saved->modules.items[i]);
        numbers[i] = module ? function_table_module(&profile->table, module) : UINT32_MAX;
        found += module != NULL;
        if (!module)
            export_note(exporter,
                        "%s has coverage of a build of %s that is not there now, so that is left "
                        "out; give the build with --image",
                        path, saved->modules.items[i].path);
    }
    export_check_memory(exporter, numbers &&
                                      add_counts(&profile->counts, &saved->counts, numbers) &&
                                      !profile->table.failed);
    if (!found)
        export_fail(exporter, CW_ERROR_FORMAT, "none of the code that %s covers was found", path);
    map_free(&profile->table.module_numbers);
    free(numbers);
}

cw_status cw_exporter_load_coverage(cw_exporter *exporter, const char *path, cw_capture *capture,
                                    cw_profile *profile)
{
    export_begin(exporter);
    struct line_reader reader;
    struct saved_coverage saved = {0};
    if (check_profile(exporter, profile) && reader_open(&reader, exporter, path)) {
        saved_coverage_read(&saved, &reader);
        reader_close(&reader);
    }
    if (exporter->status == CW_OK)
        add_to_profile(exporter, path, &saved, capture, profile);
    saved_coverage_free(&saved);
    return export_end(exporter);
}
