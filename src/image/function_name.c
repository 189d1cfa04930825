#include "image/function_name.h"

#include <stdlib.h>

#include "format/short_name.h"
#include "image/functions.h"

bool name_matches(const char *shown, const char *name)
{
    if (strcmp(shown, name) == 0)
        return true;
    const char *method = strrchr(name, ':');
    if (!strpbrk(shown, "(<[") || !strstr(shown, method ? method + 1 : name))
        return false;
    struct text text = {0};
    add_short_name(&text, shown);
    bool matches = strcmp(text_terminated(&text), name) == 0;
    text_free(&text);
    return matches;
}

bool cw_function_is_named(const cw_module *module, const cw_function *function, const char *name)
{
    if (strcmp(function->symbol, name) == 0)
        return true;
    const char *shown = cw_function_name(module, function);
    if (name_matches(shown, name))
        return true;
    char *bare = strstr(shown, name) ? demangle(function->symbol, false) : NULL;
    size_t length = strlen(name);
    bool matches = bare && strncmp(bare, name, length) == 0 &&
                   (!bare[length] || (bare[length] == '<' && bare[strlen(bare) - 1] == '>'));
    free(bare);
    return matches;
}
