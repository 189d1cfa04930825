/* Turns the paths in debug information into those of the source files on this machine. */
#ifndef IMAGE_SOURCE_PATHS_H
#define IMAGE_SOURCE_PATHS_H

#include "base/array.h"

struct source_prefix {
    char *old, *now;
};

/* Zeroed, it is empty. */
struct source_map {
    ARRAY(struct source_prefix) prefixes;
};

/* Takes OLD=NEW. False if out of memory. */
bool source_map_add(struct source_map *map, const char *rule);
void source_map_free(struct source_map *map);

/* A unit's file as one normalised path, for the caller to free. `map` and `directory` may be NULL.
 * NULL if out of memory. */
char *source_path(const struct source_map *map, const char *file, const char *directory);

#endif
