/* The code that a caller's callback has given, kept by the page. Any thread may look in it. */
#ifndef CAPTURE_CODE_PAGES_H
#define CAPTURE_CODE_PAGES_H

#include <corewalk/code.h>

#include "flow/code.h"

struct code_pages;

/* NULL if out of memory. */
struct code_pages *code_pages_new(cw_code_callback *callback, void *self);
void code_pages_free(struct code_pages *pages);

/* The region that holds an address, read now if it has not been. */
bool code_pages_find(struct code_pages *pages, uint64_t address, struct region *region);

/* Frees the pages that hold any of these addresses, while no other thread looks. */
void code_pages_drop(struct code_pages *pages, uint64_t address, uint64_t size);

#endif
