/* Modules: files of code, ELF or raw, each mapped once however often it is named. */
#ifndef IMAGE_MODULE_H
#define IMAGE_MODULE_H

#include <libelf.h>
#include <pthread.h>
#include <sys/stat.h>

#include <corewalk/decoder.h>
#include <corewalk/symbols.h>

#include "base/map.h"
#include "flow/code.h"
#include "image/file_index.h"
#include "image/source_paths.h"

enum {
    BUILD_ID_LIMIT = 64, /* bytes */
    BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_LIMIT + 1,
    RECORDED_BUILD_ID_DIGITS = 40, /* as many as a recording keeps */
};

/* A stretch of a module that holds instructions. It lies wholly within the module's bytes,
 * unless the module lacks its code. */
struct code_extent {
    uint64_t address; /* as linked */
    uint64_t offset, size;
};

/* What is read on first use, from any thread. The lock also guards libelf and libdw. */
struct module_cache {
    pthread_mutex_t lock;
    struct functions *_Atomic functions;
    struct lines *lines;
    cw_module *debug_file; /* or NULL */
    bool debug_file_sought;
    cw_module *mini_debug_file; /* or NULL */
    char *complaint;            /* the message of `finding`; NULL if there is none */
    cw_finding finding;
};

/* Where debug files are sought, beyond the usual directories. */
struct debug_places {
    struct file_index index;             /* its root also stands for / */
    _Atomic bool asks_servers;           /* those of debuginfod */
    const struct source_map *source_map; /* or NULL */
};

struct cw_module {
    char *path;
    const uint8_t *bytes;
    uint64_t size;
    void *mapped; /* the same bytes if they are a file's, or NULL */
    bool is_copy; /* those are allocated, and no mapping */
    bool missing; /* the input names it, but it was not found */
    size_t mapped_size;
    uint8_t *linked; /* the bytes of a kernel module, which are not its file's; or NULL */
    bool is_elf, is_kernel_module, is_symbol_list;
    bool lacks_code;             /* it has only names, as a debug file does */
    struct region borrowed_code; /* then what another file has at its addresses, if anything */
    /* If not NULL, why its code cannot be used, to follow its path: "is not for Arm". Any file
     * can still serve as a dump. */
    char *problem;

    Elf *elf;           /* NULL unless it is a sound ELF file */
    uint64_t link_base; /* the lowest address that it loads */
    uint64_t entry;     /* where its program starts, or 0 */
    ARRAY(struct code_extent) code;
    char build_id[BUILD_ID_TEXT_SIZE];

    /* May be set before the first use of its symbols; freed with the module. */
    char *shown_path; /* where it was when it ran, if `path` says nothing */
    char *debug_path; /* where else its debug file may be */

    const char *recorded_path;   /* what a recording calls it, or NULL; the capture's string */
    struct debug_places *places; /* those of its set */
    struct module_cache *cache;

    struct stat opened; /* the file as it was when it was mapped */
};

/* Zeroed, it is empty. */
struct modules {
    ARRAY(cw_module *) list;
    struct map by_inode;
    struct map members;        /* (archive, where a member starts) to one more than an index */
    struct map member_offsets; /* (archive, any offset) to where the member there starts */
    struct debug_places places;
};

/* Maps a file, or finds it already mapped. NULL on failure, with the reason in errno. */
cw_module *modules_open(struct modules *modules, const char *path);

/* The same, but a file of up to 16 MB is copied, so that it can be rebuilt while it is in use. */
cw_module *modules_load(struct modules *modules, const char *path);

/* The path of a mapped file that has been written to since, or NULL. Safe in a signal handler. */
const char *modules_find_changed(const struct modules *modules);

/* A raw module of the caller's bytes. NULL if out of memory. */
cw_module *modules_add_memory(struct modules *modules, const char *name, const void *bytes,
                              size_t size);

/* A module of a copy of a file's bytes, which may be ELF. NULL if out of memory. */
cw_module *modules_add_copy(struct modules *modules, const char *name, const void *bytes,
                            size_t size);

/* A module with no bytes, so that its addresses still have a name. NULL if out of memory. */
cw_module *modules_add_missing(struct modules *modules, const char *path, const char *problem);

/* Takes over a module of no set, which may be NULL. NULL if out of memory. */
cw_module *modules_adopt(struct modules *modules, cw_module *module);

void modules_free(struct modules *modules);

/* A module of no set, as for a debug file. NULL on failure, with the reason in errno. */
cw_module *module_open(const char *path);
/* The same of a file's bytes from malloc, which it takes over. NULL if out of memory. */
cw_module *module_of_bytes(const char *name, void *bytes, size_t size);
void module_free(cw_module *module);

/* The extent that holds one of the module's own addresses, or NULL. */
const struct code_extent *module_extent(const cw_module *module, uint64_t address);

/* How far one of the module's own addresses is from its load base. */
uint64_t module_placed_offset(const cw_module *module, uint64_t address);

/* A recording keeps 20 bytes of an ID, and may not tell padding from zeros. */
bool is_same_build(const char *recorded, const char *actual);

/* Writes up to BUILD_ID_LIMIT bytes in hex. */
void build_id_format(char text[BUILD_ID_TEXT_SIZE], const uint8_t *bytes, size_t size);

#endif
