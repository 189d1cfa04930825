/* A branch list, as simpleperf makes from trace: for each address that the trace gave, the runs of
 * atoms that followed it, and how often each did. Equal runs are added up. */
#ifndef CAPTURE_BRANCH_LIST_LIST_H
#define CAPTURE_BRANCH_LIST_LIST_H

#include "base/map.h"
#include "base/texts.h"

enum binary_kind {
    BINARY_ELF,
    BINARY_KERNEL,
    BINARY_KERNEL_MODULE,
};

struct listed_binary {
    const char *path;
    const char *build_id; /* with no padding; may be empty */
    uint32_t kind;
    /* For a kernel whose addresses are as it ran: where its .text was. Otherwise 0, and addresses
     * are as the file was linked. */
    uint64_t text_address;
};

struct atom_run {
    uint64_t address; /* with bit 0 set for T32 */
    uint64_t count;
    size_t atoms; /* where they are among the list's bytes, the oldest in bit 0 */
    uint32_t length;
    uint32_t binary;
};

/* Zeroed, it is empty. */
struct branch_list {
    ARRAY(struct listed_binary) binaries;
    ARRAY(struct atom_run) runs;
    ARRAY(uint8_t) bytes;
    struct map binary_numbers, run_numbers; /* hashes to one more than an index */
    struct texts texts;
};

static inline size_t atom_bytes(uint32_t length)
{
    return ((size_t)length + 7) / 8;
}

/* Finds or adds a binary, whose strings are copied. These two return false if out of memory. */
bool branch_list_add_binary(struct branch_list *list, struct listed_binary binary, uint32_t *index);

/* The run's own `atoms` is ignored. */
bool branch_list_add_run(struct branch_list *list, struct atom_run run, const uint8_t *atoms);

void branch_list_free(struct branch_list *list);

#endif
