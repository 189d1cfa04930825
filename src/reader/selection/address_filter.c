/* Turns each clause, "filter START [/ SIZE] [@ FILE]", into rules on addresses. */
#include "reader/selection/address_filter.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "capture/builder.h"
#include "image/function_name.h"
#include "image/lines.h"

/* The largest word: a path, or a C++ symbol. */
enum {
    WORD_SIZE = 4096
};

struct clause {
    enum rule_kind kind;
    bool has_extent; /* a symbol stands for all of its function, not just the entry */
    char start[WORD_SIZE], size[WORD_SIZE], file[WORD_SIZE];
    uint64_t ordinal; /* of the symbol among its namesakes, from 1; 0 for them all */
};

static const char blanks[] = " \t\r\n";

/* Passes blanks, and then a mark if it is there. */
static bool take_mark(const char **text, char mark)
{
    *text += strspn(*text, blanks);
    return **text == mark && ++*text;
}

/* A word ends at a blank, a comma or one of the marks; "puts@plt" is one. */
static bool take_word(const char **text, const char *marks, char word[WORD_SIZE])
{
    const char *start = *text + strspn(*text, blanks), *end = start;
    while (*end && *end != ',' && !strchr(blanks, *end) &&
           (!strchr(marks, *end) || (!strncmp(end, "@plt", 4) && strchr(" ,/@#", end[4]))))
        end++;
    *text = end;
    if (end == start || end - start >= WORD_SIZE)
        return false;
    *(char *)mempcpy(word, start, end - start) = 0;
    return true;
}

static bool take_clause(const char **text, struct clause *clause)
{
    static const struct {
        const char *name;
        enum rule_kind kind;
        bool has_extent;
    } actions[] = {
        {"filter", RULE_FILTER, true},
        {"start", RULE_START, false},
        {"stop", RULE_STOP, false},
        {"tracestop", RULE_STOP, true},
    };
    char word[WORD_SIZE];
    size_t i = 0;
    if (!take_word(text, "", word))
        return false;
    while (i < COUNT_OF(actions) && strcasecmp(word, actions[i].name) != 0)
        i++;
    if (i == COUNT_OF(actions))
        return false;
    *clause = (struct clause){.kind = actions[i].kind, .has_extent = actions[i].has_extent};
    return take_word(text, "/@#", clause->start) &&
           (!take_mark(text, '#') ||
            (take_word(text, "/@", word) && parse_number(word, &clause->ordinal))) &&
           (!take_mark(text, '/') || take_word(text, "@", clause->size)) &&
           (!take_mark(text, '@') || take_word(text, "", clause->file));
}

/* By identity, or by the last parts of its path; so a file that was moved can still be named. */
static bool is_file(const cw_module *module, const char *name)
{
    struct stat named, own;
    const char *path = cw_module_path(module);
    if (stat(name, &named) == 0 && stat(path, &own) == 0 && named.st_dev == own.st_dev &&
        named.st_ino == own.st_ino)
        return true;
    return strcmp(basename(path), basename(name)) == 0;
}

/* The end of the first function of this name that ends after `start`, or 0. */
static uint64_t end_of_function(const cw_module *module, const char *name, uint64_t start)
{
    const cw_function *functions;
    size_t count = module ? cw_module_functions(module, &functions) : 0;
    for (size_t i = 0; i < count; i++)
        if (functions[i].end > start && cw_function_is_named(module, &functions[i], name))
            return functions[i].end;
    return 0;
}

/* `size` is the symbol's, or 0 for an address. */
static cw_status add_rule(cw_selection *selection, const struct clause *clause,
                          const cw_module *module, uint64_t start, uint64_t size)
{
    if (*clause->size && !parse_number(clause->size, &size)) {
        uint64_t end = end_of_function(module, clause->size, start);
        if (!end)
            return selection_refuse(selection,
                                    "--filter: '%s' is neither a size nor a function after %s",
                                    clause->size, clause->start);
        size = end - start;
    } else if (!*clause->size && !clause->has_extent) {
        size = 1;
    }
    if (!size)
        return selection_refuse(selection, "--filter: %s needs a size, as in %s/0x48",
                                clause->start, clause->start);
    start &= ~UINT64_C(1); /* a pointer to Thumb code has bit 0 set */
    struct rule rule = {clause->kind, module, {start, start + MIN(size - 1, UINT64_MAX - start)}};
    selection->rule_kinds |= rule.kind;
    return ARRAY_PUSH(selection->rules, rule) ? CW_OK : CW_ERROR_MEMORY;
}

/* perf takes a number with a file for an offset in it. One that is no offset of code is taken for
 * an address as nm gives it, which is what people try. */
static cw_status add_place_in_file(cw_selection *selection, const struct clause *clause,
                                   const cw_module *module, uint64_t number)
{
    for (size_t i = 0; i < module->code.count; i++) {
        const struct code_extent *extent = &module->code.items[i];
        if (number - extent->offset < extent->size)
            return add_rule(selection, clause, module, extent->address + (number - extent->offset),
                            0);
    }
    return add_rule(selection, clause, module, number, 0);
}

struct inlined_rules {
    cw_selection *selection;
    const struct clause *clause;
    const cw_module *module;
    cw_status status;
};

static bool add_inlined_rule(void *self, uint64_t start, uint64_t end)
{
    struct inlined_rules *rules = self;
    rules->status = add_rule(rules->selection, rules->clause, rules->module, start, end - start);
    return rules->status == CW_OK;
}

/* An inlined copy has no one entry and no number, so it counts only where all of a function does.
 */
static cw_status add_inlined(cw_selection *selection, const struct clause *clause,
                             const cw_module *module)
{
    struct inlined_rules rules = {selection, clause, module, CW_OK};
    if (clause->has_extent && !clause->ordinal && !*clause->size)
        lines_find_inlined(module, clause->start, add_inlined_rule, &rules);
    return rules.status;
}

static cw_status add_functions(cw_selection *selection, const struct clause *clause,
                               const cw_module *module)
{
    const cw_function *functions;
    size_t count = cw_module_functions(module, &functions), before = selection->rules.count;
    cw_status status = CW_OK;
    for (size_t i = 0, namesakes = 0; status == CW_OK && i < count; i++)
        if (cw_function_is_named(module, &functions[i], clause->start) &&
            (++namesakes == clause->ordinal || !clause->ordinal))
            status = add_rule(selection, clause, module, functions[i].start,
                              functions[i].end - functions[i].start);
    return status
               ?: selection->rules.count > before ? add_inlined(selection, clause, module)
                                                  : CW_OK;
}

static cw_status add_clause(cw_selection *selection, const struct clause *clause)
{
    uint64_t number;
    bool numeric = parse_number(clause->start, &number), whole = strcmp(clause->start, "*") == 0;
    if (!numeric && isdigit((unsigned char)*clause->start))
        return selection_refuse(selection, "--filter: '%s' is not an address; hex needs 0x",
                                clause->start);
    if (numeric && !*clause->file)
        return add_rule(selection, clause, NULL, number, 0);

    const struct modules *modules = &selection->capture->image.modules;
    size_t before = selection->rules.count;
    bool has_file = !*clause->file;
    cw_status status = CW_OK;
    for (size_t i = 0; status == CW_OK && i < modules->list.count; i++) {
        const cw_module *module = modules->list.items[i];
        if (*clause->file && !is_file(module, clause->file))
            continue;
        has_file = true;
        status = whole     ? add_rule(selection, clause, module, 0, UINT64_MAX)
                 : numeric ? add_place_in_file(selection, clause, module, number)
                           : add_functions(selection, clause, module);
    }
    /* Debug information is slow to read, so all of it is searched only for a name with no symbol.
     */
    bool has_symbol = selection->rules.count > before;
    for (size_t i = 0; status == CW_OK && !has_symbol && i < modules->list.count; i++)
        if (!*clause->file || is_file(modules->list.items[i], clause->file))
            status = add_inlined(selection, clause, modules->list.items[i]);
    if (!has_file)
        return selection_refuse(
            selection, "--filter: %s is not among the images; give it with --image", clause->file);
    if (status == CW_OK && selection->rules.count == before)
        return selection_refuse(selection, "--filter: there is no %sfunction '%s' in %s",
                                clause->ordinal > 1 ? "such occurrence of the " : "", clause->start,
                                *clause->file ? clause->file : "any image");
    return status;
}

cw_status address_filter_add(cw_selection *selection, char *text)
{
    const char *rest = text;
    cw_status status;
    do {
        struct clause clause;
        status = take_clause(&rest, &clause) ? add_clause(selection, &clause) : CW_ERROR_FORMAT;
        take_mark(&rest, ',');
        rest += strspn(rest, blanks);
    } while (status == CW_OK && *rest);
    return status;
}

struct address_span address_filter_span(const cw_selection *selection, uint32_t view,
                                        uint64_t address)
{
    cw_location location = cw_capture_locate(selection->capture, view, address);
    struct address_span span = {.length = location.span};
    for (size_t i = 0; i < selection->rules.count; i++) {
        const struct rule *rule = &selection->rules.items[i];
        uint64_t at = rule->module ? location.address : address;
        if ((rule->module && rule->module != location.module) || at > rule->addresses.last)
            continue;
        bool within = at >= rule->addresses.first;
        uint64_t last = within ? rule->addresses.last : rule->addresses.first - 1;
        span.kinds |= within ? rule->kind : 0;
        span.length = MIN(span.length - 1, last - at) + 1;
    }
    return span;
}
