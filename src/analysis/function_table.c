/* Gives numbers, names and roles to modules and routines. */
#include "analysis/function_table.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>

#include "image/function_name.h"
#include "image/functions.h"
#include "image/module.h"

enum routine_kind {
    KIND_FUNCTION,
    KIND_REST_OF_MODULE,
    KIND_ENTRY,
    KIND_LABEL,
    KIND_INLINED,
};

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

const char *function_table_text(struct function_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    char **kept = text ? tsearch(text, &table->texts, compare_texts) : NULL;
    if (!kept || *kept != text)
        free(text);
    table->failed |= !kept;
    return kept ? *kept : "";
}

static uint32_t add_module(struct function_table *table, const cw_module *module)
{
    const char *build_id = cw_module_build_id(module);
    const char *key =
        function_table_text(table, "%s", *build_id ? build_id : cw_module_path(module));
    struct known_module *known =
        TABLE_GET(table->modules, (uintptr_t)key, !*build_id, (struct known_module){module});
    table->failed |= !known;
    table->needs_capture |= known && known->module == module;
    return known ? known - table->modules.items : NO_MODULE;
}

uint32_t function_table_module(struct function_table *table, const cw_module *module)
{
    uint64_t *number = map_get(&table->module_numbers, (uintptr_t)module, 0);
    table->failed |= !number;
    if (!number || !module)
        return NO_MODULE;
    if (!*number)
        *number = add_module(table, module) + 1;
    return *number - 1;
}

uint32_t function_table_find_module(const struct function_table *table, const cw_module *module)
{
    for (uint32_t i = 0; i < table->modules.count; i++)
        if (table->modules.items[i].module == module)
            return i;
    return NO_MODULE;
}

static enum role role_of(const char *symbol)
{
    static const struct {
        const char *pattern;
        enum role role;
    } roles[] = {
        {"*setjmp*", ROLE_SETJMP},
        {"*@plt", ROLE_STUB},
        {".iplt", ROLE_STUB},
        {".plt", ROLE_BINDER},
        {"_dl_runtime_resolve*", ROLE_STUB},
        {"__*_veneer", ROLE_STUB}, /* GNU ld's */
        {"__*_from_thumb", ROLE_STUB},
        {"__*_from_arm", ROLE_STUB},
        {"__*Thunk_*", ROLE_STUB}, /* LLD's */
        {"*longjmp*", ROLE_UNWINDER},
        {"*_Unwind_RaiseException", ROLE_UNWINDER},
        {"*_Unwind_Resume", ROLE_UNWINDER},
        {"*_Unwind_ForcedUnwind", ROLE_UNWINDER},
        {"*restore_core_regs", ROLE_UNWINDER},
        {"*setcontext", ROLE_UNWINDER},
        {"*swapcontext", ROLE_UNWINDER},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (fnmatch(roles[i].pattern, symbol, 0) == 0)
            return roles[i].role;
    return ROLE_ORDINARY;
}

bool is_linker_stub(const char *symbol)
{
    enum role role = role_of(symbol);
    return role == ROLE_STUB || role == ROLE_BINDER;
}

static struct routine new_routine(struct function_table *table, uint32_t module, const char *name,
                                  const cw_function *function)
{
    return (struct routine){
        .shown = {name, table->modules.items[module].module, function, table->routines.count},
        .module = module,
        .role = function ? role_of(function->symbol) : ROLE_ORDINARY,
    };
}

static uint32_t number_of(struct function_table *table, const struct routine *routine)
{
    table->failed |= !routine;
    return routine ? routine->shown.number : UNKNOWN_ROUTINE;
}

static const char *module_name(const struct function_table *table, uint32_t number)
{
    const cw_module *module = table->modules.items[number].module;
    return module ? basename(cw_module_path(module)) : "unknown";
}

/* perf already names some modules in brackets, as it does "[vdso]". */
static const char *bracketed(struct function_table *table, const char *name)
{
    return function_table_text(table, name[0] == '[' ? "%s" : "[%s]", name);
}

static uint32_t rest_of_module(struct function_table *table, uint32_t module)
{
    return number_of(
        table,
        TABLE_GET(table->routines, 0, pair(module, KIND_REST_OF_MODULE),
                  new_routine(table, module, bracketed(table, module_name(table, module)), NULL)));
}

uint32_t function_table_routine(struct function_table *table, uint32_t module, uint64_t address,
                                uint64_t *end)
{
    const cw_module *file = table->modules.items[module].module;
    const cw_function *function = file ? functions_seek(file, address) : NULL;
    if (!function || function->start > address) {
        *end = function ? function->start : UINT64_MAX;
        return rest_of_module(table, module);
    }
    *end = function->end;
    return number_of(
        table, TABLE_GET(table->routines, function->start, pair(module, KIND_FUNCTION),
                         new_routine(table, module, cw_function_name(file, function), function)));
}

/* A module's address is also an offset only if the module was linked at 0, as a library is. */
static const char *entry_name(struct function_table *table, uint32_t module, uint64_t address)
{
    const cw_module *file = table->modules.items[module].module;
    bool is_offset = file && file->elf && !file->link_base;
    return function_table_text(table, "%s%c0x%" PRIx64, module_name(table, module),
                               is_offset ? '+' : '@', address);
}

uint32_t function_table_entry(struct function_table *table, uint32_t module, uint64_t address)
{
    return number_of(
        table, TABLE_GET(table->routines, address, pair(module, KIND_ENTRY),
                         new_routine(table, module, entry_name(table, module, address), NULL)));
}

uint32_t function_table_inlined(struct function_table *table, uint32_t module, const char *name)
{
    const char *text = function_table_text(table, "%s", name);
    struct routine *routine =
        TABLE_GET(table->routines, (uintptr_t)text, pair(module, KIND_INLINED),
                  new_routine(table, module, text, NULL));
    if (routine)
        routine->is_inlined = true;
    return number_of(table, routine);
}

uint32_t function_table_label(struct function_table *table, const char *name)
{
    const char *text = bracketed(table, name);
    return number_of(table, TABLE_GET(table->routines, (uintptr_t)text, KIND_LABEL,
                                      new_routine(table, NO_MODULE, text, NULL)));
}

bool routine_is_named(const cw_routine *routine, const char *name)
{
    if (routine->function)
        return cw_function_is_named(routine->module, routine->function, name);
    size_t length = strlen(name);
    return strcmp(routine->name, name) == 0 ||
           (*routine->name == '[' && strncmp(routine->name + 1, name, length) == 0 &&
            strcmp(routine->name + 1 + length, "]") == 0);
}

int compare_routines(const cw_routine *a, const cw_routine *b)
{
    if (a->number == b->number)
        return 0;
    return strcmp(a->name, b->name)
               ?: compare_names(a->module ? cw_module_path(a->module) : NULL,
                                b->module ? cw_module_path(b->module) : NULL)
               ?: COMPARE(a->function ? a->function->start : 0, b->function ? b->function->start : 0)
               ?: COMPARE(a->number, b->number);
}

bool function_table_init(struct function_table *table)
{
    if (!ARRAY_PUSH(table->modules, (struct known_module){NULL}))
        return false;
    rest_of_module(table, NO_MODULE);
    return !table->failed;
}

void function_table_free(struct function_table *table)
{
    map_free(&table->module_numbers);
    TABLE_FREE(table->modules);
    TABLE_FREE(table->routines);
    tdestroy(table->texts, free);
}
