#include "image/symbol_list.h"

#include <ctype.h>
#include <stdio.h>

#include "image/elf_file.h"

enum {
    PAGE = 4096,
    LONGEST_LINE = 1024,
    LONGEST_FUNCTION = 256 << 10, /* a list gives no sizes */
};

struct symbol_line {
    const uint8_t *next, *end;
    const uint8_t *start; /* of the latest line */
    uint64_t address;
    char type;
    const char *name, *owner; /* the owner is empty, or a name in brackets */
    char text[LONGEST_LINE];
};

struct listed_symbol {
    uint64_t address;
    bool is_code;
};

typedef ARRAY(struct listed_symbol) symbol_array;

static struct symbol_line read_lines(const cw_module *module)
{
    size_t mark = module->size >= 3 && memcmp(module->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (struct symbol_line){module->bytes + mark, .end = module->bytes + module->size};
}

static bool parse_line(struct symbol_line *line)
{
    char *rest;
    line->address = strtoull(line->text, &rest, 16);
    if (rest == line->text || !isblank((unsigned char)*rest))
        return false;
    rest += strspn(rest, " \t");
    if (!isalpha((unsigned char)rest[0]) || !isblank((unsigned char)rest[1]))
        return false;
    line->type = *rest++;
    line->name = rest += strspn(rest, " \t");
    char *end = rest + strlen(rest), *bracket = strrchr(rest, '[');
    while (end > rest && isspace((unsigned char)end[-1]))
        *--end = '\0';
    line->owner = "";
    if (bracket && bracket > rest && isblank((unsigned char)bracket[-1]) && end[-1] == ']') {
        line->owner = bracket;
        while (isblank((unsigned char)bracket[-1]))
            *--bracket = '\0';
    }
    return *line->name;
}

/* Passes over lines that are not symbols. False at the end. */
static bool next_symbol(struct symbol_line *line)
{
    while (line->next < line->end) {
        const uint8_t *newline = memchr(line->next, '\n', line->end - line->next);
        line->start = line->next;
        line->next = newline ? newline + 1 : line->end;
        size_t length = MIN(line->next - line->start, LONGEST_LINE - 1);
        memcpy(line->text, line->start, length);
        line->text[length] = '\0';
        if (parse_line(line))
            return true;
    }
    return false;
}

static bool is_code(const struct symbol_line *line)
{
    return strchr("tTwW", line->type);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct listed_symbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : a->is_code - b->is_code;
}

/* Code runs on to the next symbol. Where that is far off, it runs to the end of its page. */
static bool add_extents(cw_module *list, const symbol_array *symbols)
{
    for (size_t i = 0; i < symbols->count; i++) {
        uint64_t start = symbols->items[i].address;
        if (!symbols->items[i].is_code || start > UINT64_MAX - LONGEST_FUNCTION)
            continue;
        size_t next = i + 1;
        while (next < symbols->count && !symbols->items[next].is_code &&
               symbols->items[next].address - start < LONGEST_FUNCTION)
            next++;
        bool is_near =
            next < symbols->count && symbols->items[next].address - start < LONGEST_FUNCTION;
        uint64_t end = is_near        ? symbols->items[next].address
                       : next > i + 1 ? symbols->items[i + 1].address
                                      : (start / PAGE + 1) * PAGE;
        struct code_extent *code = list->code.items;
        size_t last = list->code.count - 1;
        if (list->code.count && code[last].address + code[last].size == start)
            code[last].size = end - code[last].address;
        else if (!ARRAY_PUSH(list->code, (struct code_extent){start, start, end - start}))
            return false;
    }
    return true;
}

static bool add_list(struct modules *modules, const char *name, const uint8_t *start,
                     const uint8_t *end, symbol_array *symbols)
{
    ARRAY_SORT(*symbols, compare_symbols);
    /* Without the right to see addresses, a reader of kallsyms gets zeros. */
    if (!symbols->count || !symbols->items[symbols->count - 1].address)
        return true;
    cw_module *list = modules_add_memory(modules, name, start, end - start);
    if (!list || !add_extents(list, symbols))
        return false;
    list->lacks_code = list->is_symbol_list = true;
    list->link_base = list->code.count ? list->code.items[0].address : 0;
    return true;
}

bool symbol_list_split(struct modules *modules, const cw_module *file)
{
    if (!file->size)
        return true;
    struct symbol_line line = read_lines(file);
    bool done = true, has_line = next_symbol(&line);
    symbol_array symbols = {0};
    while (done && has_line) {
        char owner[LONGEST_LINE];
        const uint8_t *start = line.start, *end = line.next;
        snprintf(owner, sizeof owner, "%s", line.owner);
        for (symbols.count = 0; done && has_line && strcmp(line.owner, owner) == 0;
             has_line = next_symbol(&line)) {
            done = ARRAY_PUSH(symbols, (struct listed_symbol){line.address, is_code(&line)});
            end = line.next;
        }
        done = done && add_list(modules, *owner ? owner : file->path, start, end, &symbols);
    }
    free(symbols.items);
    return done;
}

bool symbol_list_add_labels(struct labels *labels, const cw_module *list)
{
    for (struct symbol_line line = read_lines(list); next_symbol(&line);) {
        struct label label = {
            .name = line.name,
            .start = line.address & ~UINT64_C(1),
            .isa = line.address >> 32 ? CW_ISA_A64
                   : line.address & 1 ? CW_ISA_T32
                                      : CW_ISA_A32,
            .rank = line.type == 'T'   ? RANK_GLOBAL
                    : line.type == 't' ? RANK_LOCAL
                                       : RANK_WEAK,
            .is_function = true,
        };
        if (is_code(&line) && !elf_mapping_symbol(line.name) && strncmp(line.name, ".L", 2) != 0 &&
            !labels_add_copy(labels, label, ""))
            return false;
    }
    return true;
}

uint64_t symbol_list_find(const cw_module *list, const char *name)
{
    const uint8_t *end = list->bytes + list->size;
    for (const uint8_t *at = list->bytes; (at = memmem(at, end - at, name, strlen(name))); at++) {
        const uint8_t *newline = memrchr(list->bytes, '\n', at - list->bytes);
        struct symbol_line line = {newline ? newline + 1 : list->bytes, .end = end};
        if (next_symbol(&line) && strcmp(line.name, name) == 0)
            return line.address;
    }
    return 0;
}
