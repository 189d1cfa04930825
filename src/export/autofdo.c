/* Adds up AutoFDO entries, and writes them as simpleperf does. */
#include "export/autofdo.h"

#include <ctype.h>

/* simpleperf pads or cuts every build ID to 20 bytes. */
enum {
    BUILD_ID_DIGITS = 40
};

const char *const autofdo_separators[AUTOFDO_LISTS] = {"-", NULL, "->"};

static int compare_entries(const void *left, const void *right)
{
    const uint64_t *a = ((const struct autofdo_entry *)left)->offsets;
    const uint64_t *b = ((const struct autofdo_entry *)right)->offsets;
    int i = a[0] == b[0];
    return (a[i] > b[i]) - (a[i] < b[i]);
}

static void settle(struct autofdo_entries *list)
{
    if (!list->count)
        return;
    qsort(list->items, list->count, sizeof *list->items, compare_entries);
    struct autofdo_entry *last = list->items;
    for (size_t i = 1; i < list->count; i++) {
        if (compare_entries(last, &list->items[i]))
            *++last = list->items[i];
        else if (__builtin_add_overflow(last->count, list->items[i].count, &last->count))
            last->count = UINT64_MAX;
    }
    list->count = last - list->items + 1;
}

void autofdo_add(cw_exporter *exporter, struct autofdo_entries *list, struct autofdo_entry entry)
{
    /* Settling first keeps memory in step with the distinct entries, however many files come. */
    if (list->count == list->capacity) {
        settle(list);
        if (!export_check_memory(exporter, ARRAY_RESERVE(*list, 4 * list->count + 64)))
            return;
    }
    list->items[list->count++] = entry;
}

void autofdo_write_list(cw_exporter *exporter, struct autofdo_entries *list, const char *separator)
{
    struct text *text = &exporter->text;
    settle(list);
    text_printf(text, "%zu\n", list->count);
    for (size_t i = 0; i < list->count; i++) {
        text_hex_digits(text, list->items[i].offsets[0], 1);
        if (separator) {
            text_add(text, separator);
            text_hex_digits(text, list->items[i].offsets[1], 1);
        }
        text_char(text, ':');
        text_decimal(text, list->items[i].count);
        text_char(text, '\n');
        export_drain(exporter);
    }
    free(list->items);
    *list = (struct autofdo_entries){0};
}

struct autofdo_binary *autofdo_binary(cw_exporter *exporter, struct autofdo *profile,
                                      const char *path, const char *build_id)
{
    char digits[BUILD_ID_DIGITS + 1] = {0};
    memset(digits, '0', BUILD_ID_DIGITS);
    for (size_t i = 0; i < BUILD_ID_DIGITS && build_id[i]; i++)
        digits[i] = (char)tolower((unsigned char)build_id[i]);
    bool has_build_id = digits[strspn(digits, "0")];
    for (size_t i = 0; i < profile->binaries.count; i++) {
        struct autofdo_binary *binary = &profile->binaries.items[i];
        if (strcmp(binary->build_id, digits) != 0 ||
            (!has_build_id && strcmp(binary->path, path) != 0))
            continue;
        /* Of a binary's paths keep one that does not depend on the order of the inputs. */
        if (strcmp(path, binary->path) >= 0)
            return binary;
        char *first = strdup(path);
        if (!export_check_memory(exporter, first)) {
            free(first);
            return NULL;
        }
        free(binary->path);
        binary->path = first;
        return binary;
    }
    struct autofdo_binary added = {.path = strdup(path), .build_id = strdup(digits)};
    if (added.path && added.build_id && ARRAY_PUSH(profile->binaries, added))
        return &profile->binaries.items[profile->binaries.count - 1];
    free(added.path);
    free(added.build_id);
    export_check(exporter, CW_ERROR_MEMORY);
    return NULL;
}

static int compare_binaries(const void *left, const void *right)
{
    const struct autofdo_binary *a = left, *b = right;
    return strcmp(a->path, b->path) ?: strcmp(a->build_id, b->build_id);
}

void autofdo_write(cw_exporter *exporter, struct autofdo *profile)
{
    struct text *text = &exporter->text;
    if (profile->binaries.count > 1) {
        export_note(exporter,
                    "the profile holds %zu binaries; AutoFDO reads one, which --module chooses",
                    profile->binaries.count);
        text_add(text,
                 "// Several binaries follow. 'corewalk merge --module NAME' takes one out.\n");
        ARRAY_SORT(profile->binaries, compare_binaries);
    }
    for (size_t i = 0; i < profile->binaries.count; i++) {
        struct autofdo_binary *binary = &profile->binaries.items[i];
        for (int list = 0; list < AUTOFDO_LISTS; list++)
            autofdo_write_list(exporter, &binary->lists[list], autofdo_separators[list]);
        text_printf(text, "// build_id: 0x%s\n// ", binary->build_id);
        text_escaped(text, binary->path);
        text_add(text, "\n\n");
        free(binary->path);
        free(binary->build_id);
    }
    free(profile->binaries.items);
}
