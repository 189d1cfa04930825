/* Settles a module's labels into functions that do not overlap, and names them for people. */
#include "image/functions.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "image/labels.h"

enum {
    NAME_LIMIT = 1 << 15 /* a name that would be longer stays mangled */
};

struct functions {
    struct labels labels;
    ARRAY(cw_function) list;
    const char *_Atomic *shown_names; /* by function; NULL until asked for */
};

/* By address, and among aliases the name that a programmer would have written first. */
static int compare_labels(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    const int orders[] = {
        COMPARE(b->is_function, a->is_function),
        COMPARE(b->size > 0, a->size > 0),
        COMPARE(strspn(a->name, "_"), strspn(b->name, "_")),
        COMPARE(b->rank, a->rank),
        COMPARE(strlen(a->name), strlen(b->name)),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->name, b->name);
}

/* A label with no size runs up to the next. Within a function of known size only another function
 * counts, and takes over the rest of it. */
static bool settle(struct functions *functions, const cw_module *module)
{
    struct label *labels = functions->labels.list.items;
    size_t count = functions->labels.list.count;
    if (!count)
        return true;
    qsort(labels, count, sizeof *labels, compare_labels);
    uint64_t sized_end = 0;
    for (const struct label *label = labels; label < labels + count; label++) {
        bool is_alias = label > labels && label[-1].start == label->start;
        bool is_inner = label->start < sized_end;
        if (is_alias || (is_inner && !label->is_function))
            continue;
        const struct code_extent *extent = module_extent(module, label->start);
        if (!extent)
            continue;
        uint64_t end = extent->address + extent->size, room = end - label->start;
        if (label->size)
            end = sized_end = MAX(sized_end, label->start + MIN(label->size, room));
        else if (is_inner)
            end = sized_end;
        if (functions->list.count) {
            cw_function *previous = &functions->list.items[functions->list.count - 1];
            previous->end = MIN(previous->end, label->start);
        }
        if (!ARRAY_PUSH(functions->list, (cw_function){label->name, label->start, end, label->isa}))
            return false;
    }
    return true;
}

static struct functions *read_functions(const cw_module *module)
{
    struct functions *functions = calloc(1, sizeof *functions);
    if (functions && labels_read(&functions->labels, module) && settle(functions, module)) {
        functions->shown_names = calloc(functions->list.count + 1, sizeof *functions->shown_names);
        if (functions->shown_names)
            return functions;
    }
    functions_free(functions);
    return NULL;
}

size_t cw_module_functions(const cw_module *module, const cw_function **functions)
{
    struct module_cache *cache = module->cache;
    if (!cache->functions) {
        pthread_mutex_lock(&cache->lock);
        if (!cache->functions)
            cache->functions = read_functions(module);
        pthread_mutex_unlock(&cache->lock);
    }
    const struct functions *known = cache->functions;
    *functions = known ? known->list.items : NULL;
    return known ? known->list.count : 0;
}

const cw_function *functions_seek(const cw_module *module, uint64_t address)
{
    const cw_function *functions;
    size_t count = cw_module_functions(module, &functions);
    size_t first = BISECT(i, 0, count, functions[i].end <= address);
    return first < count ? &functions[first] : NULL;
}

struct demangling {
    char *text;
    size_t size;
    jmp_buf too_long;
};

static void add_demangled(const char *piece, size_t size, void *self)
{
    struct demangling *demangling = self;
    if (size > NAME_LIMIT - demangling->size)
        longjmp(demangling->too_long, 1);
    memcpy(demangling->text + demangling->size, piece, size);
    demangling->size += size;
}

/* Nested templates can double a name every few bytes, so it is taken in pieces. */
static bool demangle_into(struct demangling *demangling, const char *mangled, int options)
{
    if (setjmp(demangling->too_long))
        return false;
    /* Rust's older names are valid C++ too. */
    if (rust_demangle_callback(mangled, options, add_demangled, demangling))
        return true;
    demangling->size = 0;
    return cplus_demangle_v3_callback(mangled, options, add_demangled, demangling);
}

char *demangle(const char *symbol, bool with_types)
{
    /* A suffix such as @plt or a version is no part of the mangled name. */
    size_t length = strcspn(symbol, "@");
    char *mangled = symbol[0] == '_' ? strndup(symbol, length) : NULL, *name = NULL;
    char text[NAME_LIMIT];
    struct demangling plain = {.text = text};
    if (mangled && demangle_into(&plain, mangled, DMGL_ANSI | (with_types ? DMGL_PARAMS : 0)) &&
        asprintf(&name, "%.*s%s", (int)plain.size, text, symbol + length) < 0)
        name = NULL;
    free(mangled);
    return name;
}

const char *cw_function_name(const cw_module *module, const cw_function *function)
{
    struct functions *functions = module->cache->functions;
    const char *_Atomic *shown = &functions->shown_names[function - functions->list.items];
    if (*shown)
        return *shown;
    pthread_mutex_lock(&module->cache->lock);
    if (!*shown) {
        char *name = demangle(function->symbol, true);
        if (name && !ARRAY_PUSH(functions->labels.texts, name)) {
            free(name);
            name = NULL;
        }
        *shown = name ? name : function->symbol;
    }
    pthread_mutex_unlock(&module->cache->lock);
    return *shown;
}

bool functions_give(cw_module *module, const cw_function *list, size_t count)
{
    if (module->cache->functions)
        return true;
    struct functions *functions = calloc(1, sizeof *functions);
    bool done =
        functions && (functions->shown_names = calloc(count + 1, sizeof *functions->shown_names));
    for (size_t i = 0; done && i < count; i++)
        done = ARRAY_PUSH(functions->list, list[i]);
    if (done)
        module->cache->functions = functions;
    else
        functions_free(functions);
    return done;
}

void functions_free(struct functions *functions)
{
    if (!functions)
        return;
    labels_free(&functions->labels);
    free(functions->list.items);
    free(functions->shown_names);
    free(functions);
}
