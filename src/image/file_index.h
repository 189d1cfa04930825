/* The ELF files and APKs at any depth under a directory. It is searched on first use, which may be
 * from any thread. */
#ifndef IMAGE_FILE_INDEX_H
#define IMAGE_FILE_INDEX_H

#include <pthread.h>
#include <stdint.h>

#include "base/array.h"

/* What an indexed file is found by. */
enum file_key {
    KEY_BUILD_ID,
    KEY_NAME,    /* without its directory */
    KEY_ARCHIVE, /* every APK, whatever is asked for */
};

struct indexed_file {
    char *path, *key;
    uint8_t kind;       /* enum file_key */
    uint8_t debug_rank; /* from elf_debug_rank */
};

/* Zeroed, it has no directory and finds nothing. */
struct file_index {
    const char *root;
    pthread_mutex_t lock;
    bool is_made;
    ARRAY(struct indexed_file) files; /* a file is there once for each key */
};

/* The files with a key, those with the most debug information first. */
size_t file_index_find(struct file_index *index, enum file_key kind, const char *key,
                       const struct indexed_file **files);

void file_index_free(struct file_index *index);

#endif
