/* Maps files and keeps one module for each. */
#include "image/module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compiler.h"
#include "image/elf_file.h"
#include "image/functions.h"
#include "image/lines.h"

/* Linux allows a process 65,530 mappings by default, and a JIT's recording names a file for each
 * method. Files after this many are read instead. */
enum {
    MAPPED_FILE_LIMIT = 1 << 14,
    LARGEST_COPY = 16 << 20, /* for modules_load */
};

static cw_module *module_new(const char *path)
{
    cw_module *module = calloc(1, sizeof *module);
    if (!module)
        return NULL;
    module->path = strdup(path);
    module->cache = calloc(1, sizeof *module->cache);
    if (module->cache)
        pthread_mutex_init(&module->cache->lock, NULL);
    if (module->path && module->cache)
        return module;
    module_free(module);
    return NULL;
}

/* Returns 0 or an errno value. */
static int map_file(cw_module *module, int file, size_t size)
{
    if (!size)
        return 0;
    if (fstat(file, &module->opened))
        return errno;
    /* Writable, since libelf updates the header of a section that it decompresses. */
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    if (bytes == MAP_FAILED)
        return errno;
    module->bytes = module->mapped = bytes;
    module->size = module->mapped_size = size;
    return elf_file_read(module) ? 0 : ENOMEM;
}

/* Takes over allocated bytes. False if they are NULL, or if out of memory. */
static bool take_copy(cw_module *module, void *bytes, size_t size)
{
    module->bytes = module->mapped = bytes;
    module->size = size;
    module->is_copy = true;
    return bytes && elf_file_read(module);
}

/* Returns 0 or an errno value. */
static int read_file(cw_module *module, int file, size_t size)
{
    uint8_t *bytes = malloc(MAX(size, 1));
    size_t done = 0;
    ssize_t count = 0;
    while (bytes && done < size && (count = read(file, bytes + done, size - done)) > 0)
        done += count;
    int error = count < 0 ? errno : 0;
    return take_copy(module, bytes, done) ? error : ENOMEM;
}

/* A recording may name anything, and merely opening a device or a FIFO can have effects. */
static bool stat_regular(const char *path, struct stat *status)
{
    if (stat(path, status))
        return false;
    errno = S_ISDIR(status->st_mode) ? EISDIR : ESPIPE;
    return S_ISREG(status->st_mode);
}

static cw_module *open_with(const char *path, int (*load_file)(cw_module *, int, size_t))
{
    struct stat status;
    int file = stat_regular(path, &status) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    cw_module *module = module_new(path);
    int error = module ? load_file(module, file, status.st_size) : ENOMEM;
    close(file);
    if (!error)
        return module;
    module_free(module);
    errno = error;
    return NULL;
}

cw_module *module_open(const char *path)
{
    return open_with(path, map_file);
}

cw_module *module_of_bytes(const char *name, void *bytes, size_t size)
{
    cw_module *module = module_new(name);
    if (!module)
        free(bytes);
    else if (take_copy(module, bytes, size))
        return module;
    module_free(module);
    return NULL;
}

void module_free(cw_module *module)
{
    if (!module)
        return;
    if (module->cache) {
        lines_free(module->cache->lines);
        functions_free(module->cache->functions);
        module_free(module->cache->debug_file);
        module_free(module->cache->mini_debug_file);
        free(module->cache->complaint);
        pthread_mutex_destroy(&module->cache->lock);
    }
    elf_end(module->elf);
    if (module->is_copy)
        free(module->mapped);
    else if (module->mapped)
        munmap(module->mapped, module->mapped_size);
    free(module->cache);
    free(module->code.items);
    free(module->linked);
    free(module->debug_path);
    free(module->shown_path);
    free(module->problem);
    free(module->path);
    free(module);
}

cw_module *modules_adopt(struct modules *modules, cw_module *module)
{
    if (module)
        module->places = &modules->places;
    if (!module || ARRAY_PUSH(modules->list, module))
        return module;
    module_free(module);
    return NULL;
}

static cw_module *find_or_open(struct modules *modules, const char *path, off_t largest_copy)
{
    struct stat status;
    if (!stat_regular(path, &status))
        return NULL;
    uint64_t *number = map_get(&modules->by_inode, status.st_dev, status.st_ino);
    if (!number)
        return NULL;
    if (!*number) {
        bool may_map =
            modules->by_inode.entries.count <= MAPPED_FILE_LIMIT && status.st_size > largest_copy;
        if (!modules_adopt(modules, open_with(path, may_map ? map_file : read_file)))
            return NULL;
        *number = modules->list.count;
    }
    return modules->list.items[*number - 1];
}

cw_module *modules_open(struct modules *modules, const char *path)
{
    return find_or_open(modules, path, 0);
}

cw_module *modules_load(struct modules *modules, const char *path)
{
    return find_or_open(modules, path, LARGEST_COPY);
}

/* A linker replaces a file by a new one, which leaves the mapping as it was. */
static bool has_changed(const cw_module *module)
{
    struct stat now;
    const struct stat *then = &module->opened;
    return module->mapped && !module->is_copy && stat(module->path, &now) == 0 &&
           now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

const char *modules_find_changed(const struct modules *modules)
{
    for (size_t i = 0; i < modules->list.count; i++)
        for (const cw_module *module = modules->list.items[i]; module;
             module = module->cache->debug_file)
            if (has_changed(module))
                return module->path;
    return NULL;
}

cw_module *modules_add_memory(struct modules *modules, const char *name, const void *bytes,
                              size_t size)
{
    cw_module *module = modules_adopt(modules, module_new(name));
    if (module) {
        module->bytes = bytes;
        module->size = size;
    }
    return module;
}

cw_module *modules_add_copy(struct modules *modules, const char *name, const void *bytes,
                            size_t size)
{
    void *copy = malloc(size);
    return copy ? modules_adopt(modules, module_of_bytes(name, memcpy(copy, bytes, size), size))
                : NULL;
}

cw_module *modules_add_missing(struct modules *modules, const char *path, const char *problem)
{
    cw_module *module = modules_adopt(modules, module_new(path));
    if (!module)
        return NULL;
    module->missing = true;
    module->problem = strdup(problem);
    return module->problem ? module : NULL;
}

void modules_free(struct modules *modules)
{
    for (size_t i = 0; i < modules->list.count; i++)
        module_free(modules->list.items[i]);
    free(modules->list.items);
    map_free(&modules->by_inode);
    map_free(&modules->members);
    map_free(&modules->member_offsets);
    file_index_free(&modules->places.index);
    *modules = (struct modules){0};
}

bool is_same_build(const char *recorded, const char *actual)
{
    size_t length = strlen(recorded);
    return strncmp(recorded, actual, length) == 0 &&
           length + strspn(actual + length, "0") >= MIN(strlen(actual), RECORDED_BUILD_ID_DIGITS);
}

void build_id_format(char text[BUILD_ID_TEXT_SIZE], const uint8_t *bytes, size_t size)
{
    *text = '\0';
    for (size_t i = 0; i < MIN(size, BUILD_ID_LIMIT); i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

const struct code_extent *module_extent(const cw_module *module, uint64_t address)
{
    for (size_t i = 0; i < module->code.count; i++) {
        const struct code_extent *extent = &module->code.items[i];
        if (address - extent->address < extent->size)
            return extent;
    }
    return NULL;
}

const char *cw_module_path(const cw_module *module)
{
    return module->shown_path ? module->shown_path : module->path;
}

const char *cw_module_build_id(const cw_module *module)
{
    return module->build_id;
}

uint64_t module_placed_offset(const cw_module *module, uint64_t address)
{
    return module->is_kernel_module ? cw_module_file_offset(module, address)
                                    : address - module->link_base;
}

size_t cw_module_code(const cw_module *module, uint64_t address, const uint8_t **bytes)
{
    const struct code_extent *extent = module->lacks_code ? NULL : module_extent(module, address);
    struct region code =
        extent ? (struct region){extent->address, extent->size, module->bytes + extent->offset}
               : module->borrowed_code;
    bool holds = address - code.start < code.size;
    *bytes = holds ? code.bytes + (address - code.start) : NULL;
    return holds ? code.size - (address - code.start) : 0;
}

uint64_t cw_module_file_offset(const cw_module *module, uint64_t address)
{
    const struct code_extent *extent = module_extent(module, address);
    return extent ? address - extent->address + extent->offset : address;
}
