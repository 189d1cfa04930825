#include "format/short_name.h"

#include <ctype.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The end of the brackets that open at `at`. Within round ones, < and > may be operators. */
static const char *after_brackets(const char *at)
{
    size_t round = 0, angle = 0;
    do {
        if (*at == '(' || *at == '[')
            round++;
        else if ((*at == ')' || *at == ']') && round)
            round--;
        else if (*at == '<' && !round)
            angle++;
        else if (*at == '>' && !round && angle && at[-1] != '-')
            angle--;
    } while (*++at && (round || angle));
    return at;
}

/* The end of an operator's name, as in "operator<<" or "operator new[]"; NULL if none is here. */
static const char *after_operator(const char *name, const char *at)
{
    if (!starts_with(at, "operator") || (at > name && at[-1] != ':' && at[-1] != ' '))
        return NULL;
    at += strlen("operator");
    if (starts_with(at, "()") || starts_with(at, "[]"))
        return at + 2;
    if (*at == ' ' || *at == '"')
        return at + strcspn(at, "(<");
    size_t length = strspn(at, "<>=!+-*/%&|^~,");
    /* In "operator==<int>" the last < opens the template's arguments. */
    length -= length > 1 && at[length - 1] == '<' &&
              (isalpha((unsigned char)at[length]) || at[length] == '_');
    return length ? at + length : NULL;
}

void add_short_name(struct text *text, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    /* A C++ name ends its parameters; a Rust name has none, and its brackets name the type. */
    if (*name == '[' || *name == '<' || !strpbrk(name, "(<") || strstr(name, " for ")) {
        text_add(text, name);
        return;
    }
    size_t first = text->size, start = first; /* the second is after any "thunk to" */
    bool has_parameters = false;
    for (const char *at = name, *end; *at; at = end) {
        end = at + 1;
        if (*at != 'o' && (isalnum((unsigned char)*at) || *at == '_' || *at == ':')) {
            text_char(text, *at); /* most of a name, which cannot begin an operator */
        } else if (starts_with(at, anonymous)) {
            end = at + strlen(anonymous);
        } else if (after_operator(name, at)) {
            end = after_operator(name, at);
            text_bytes(text, at, end - at);
        } else if (starts_with(at, "[clone ")) {
            const char *suffix = at + strlen("[clone ");
            end = suffix + strcspn(suffix, "]");
            text_bytes(text, suffix, end - suffix);
            end += *end == ']';
        } else if (strchr("(<[", *at)) {
            has_parameters |= *at == '(' && !(at - name >= 8 && starts_with(at - 8, "decltype")) &&
                              !(at - name >= 9 && starts_with(at - 9, "decltype "));
            end = after_brackets(at);
        } else if (*at != ' ') {
            text_char(text, *at);
        } else if (has_parameters) {
            end += strspn(end, "abcdefghijklmnopqrstuvwxyz&"); /* const, volatile */
        } else if (at - name >= 8 && starts_with(at - 8, "thunk to")) {
            text->size = first;
            text_add(text, "thunk to ");
            start = text->size;
        } else if (*end != '<') {
            text->size = start; /* what came before was the result's type */
        }
    }
    if (text->size == start) {
        text->size = first;
        text_add(text, name);
    }
}

void add_function_name(struct text *text, const char *name, bool is_full)
{
    if (is_full || !strpbrk(name, "(<")) {
        text_escaped(text, name);
        return;
    }
    struct text short_name = {0};
    add_short_name(&short_name, name);
    text_escaped(text, text_terminated(&short_name));
    text->failed |= short_name.failed;
    text_free(&short_name);
}
