/* All the code of a capture: its modules, its address spaces, and the views that events name.
 *
 * It is built on one thread while the capture opens. After that it is only read, from any. */
#ifndef IMAGE_IMAGE_H
#define IMAGE_IMAGE_H

#include "image/mapping_tree.h"
#include "image/task_names.h"

/* One thread's memory at one moment. */
struct view {
    cw_thread thread; /* its name belongs to the caller */
    uint32_t space;
};

/* A process's memory for a time. Where `own` has nothing, `next` is tried, and then the programs
 * that the process ran before. */
struct process_space {
    mapping_tree own, next;
    uint32_t before_exec; /* one more than an index of another, or 0 */
};

enum {
    EXEC_CHAIN_LIMIT = 32 /* programs of one process that a search goes through */
};

/* Zeroed, it is empty. Spaces and views are numbered by their index; push onto the arrays. */
struct image {
    struct modules modules;
    ARRAY(struct space) spaces;
    ARRAY(struct view) views;
    struct space common; /* seen wherever a space has nothing of its own, as a kernel is */
    struct space names;  /* of symbol files, for code that has no functions of its own */
    struct task_names *task_names; /* may be NULL */

    /* A recording's, which are numbered on from `spaces`. */
    ARRAY(struct process_space) process_spaces;
    mapping_tree placed; /* seen in each of them, over what it has of its own */
    struct mapping_nodes nodes;
};

/* With this bit a view is not in the table. Its other bits are the ID of a thread of which nothing
 * else is known, and it sees space 0. */
#define VIEW_OF_STRANGER UINT32_C(0x80000000)

/* A number that names no view gives an unknown thread in space 0. */
struct view image_view(const struct image *image, uint32_t view);

/* For code_provider.find. */
bool image_find(const struct image *image, uint32_t space, uint64_t address, struct region *region);

/* The mapping that holds an address, or one of no size. */
struct mapping image_mapping(const struct image *image, uint32_t view, uint64_t address);

/* What symbols.h offers for a capture. */
cw_location image_locate(const struct image *image, uint32_t view, uint64_t address);
/* The same without the function, which takes longest to find. */
cw_location image_locate_module(const struct image *image, uint32_t view, uint64_t address);
size_t image_code(const struct image *image, uint32_t view, uint64_t address,
                  const uint8_t **bytes);

void image_free(struct image *image);

#endif
