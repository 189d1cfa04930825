/* The report's list of routines. Each is written once, and the rest of the data refers to its
 * place in the list, whichever profile it came from. */
#ifndef CLI_ROUTINE_LIST_H
#define CLI_ROUTINE_LIST_H

#include <corewalk/profile.h>

#include "format/json.h"

/* Zeroed, it is empty. */
struct routine_list {
    struct text text; /* a gathered JSON array */
    size_t count;
    void *tree; /* for tsearch */
};

/* Adds the routine if it is new. Early ones keep more of a long name than late ones. */
size_t routine_list_place(struct routine_list *list, const cw_routine *routine);

/* SIZE_MAX if the routine is not in the list. */
size_t routine_list_find(const struct routine_list *list, const cw_routine *routine);

void routine_list_free(struct routine_list *list);

/* Orders two cw_routine of any profiles of one capture, which share its modules and functions. */
int compare_shared_routines(const void *left, const void *right);

/* Orders two numbers as a comparison function does. */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* An element of an array, which is itself an array of these numbers. */
#define JSON_ROW(text, ...)                                   \
    json_numbers(text, NULL, (const uint64_t[]){__VA_ARGS__}, \
                 sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

#endif
