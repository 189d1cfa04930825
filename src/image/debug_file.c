/* Looks where GDB does, by build ID and by the name in .gnu_debuglink; then anywhere under the
 * user's directory; and last on debuginfod servers. */
#include "image/debug_file.h"

#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <limits.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "image/debuginfod.h"
#include "image/elf_file.h"

void debug_file_complain(const cw_module *module, const char *advice, const char *format, ...)
{
    struct module_cache *cache = module->cache;
    char sentence[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (cache->complaint)
        return;
    if (asprintf(&cache->complaint, "%s %s.", cw_module_path(module), sentence) < 0)
        cache->complaint = NULL;
    cache->finding = (cw_finding){"debug-info", cache->complaint, advice};
}

/* A search goes on until it has a file with DWARF, and keeps the best that it has seen. */
struct debug_search {
    const cw_module *module;
    const char *build_id; /* if it is empty, the checksum in the module's link decides */
    unsigned rank;        /* that a file must beat */
    cw_module *found;
    char stale[PATH_MAX]; /* the first file that is in the right place but does not belong */
};

/* A stale debug file would give wrong names, so one must prove that it belongs. */
static bool belongs(const struct debug_search *search, const cw_module *candidate)
{
    if (*search->build_id)
        return strcmp(search->build_id, candidate->build_id) == 0;
    GElf_Word checksum;
    return dwelf_elf_gnu_debuglink(search->module->elf, &checksum) &&
           crc32_z(0, candidate->bytes, candidate->size) == checksum;
}

PRINTF_LIKE(2) static bool try_path(struct debug_search *search, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    cw_module *candidate = length < (int)sizeof path ? module_open(path) : NULL;
    if (!candidate)
        return false;
    /* A file that was cut short has lost its sections. */
    unsigned rank = elf_debug_rank(candidate->elf);
    bool is_better = rank > search->rank && belongs(search, candidate);
    bool is_stale = !is_better && (rank > search->rank || !elf_nextscn(candidate->elf, NULL));
    if (is_stale && !*search->stale)
        memcpy(search->stale, path, length + 1);
    module_free(is_better ? search->found : candidate);
    if (is_better) {
        search->found = candidate;
        search->rank = rank;
    }
    return is_better && rank & DEBUG_HAS_DWARF;
}

static const char *root_of(const struct debug_search *search)
{
    return search->module->places->index.root ?: "";
}

static bool try_build_id(struct debug_search *search)
{
    const char *id = search->build_id, *root = root_of(search);
    return *id && ((*root && try_path(search, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id,
                                      id + 2)) ||
                   try_path(search, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2));
}

static bool try_link(struct debug_search *search)
{
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(search->module->elf, &checksum);
    const char *root = root_of(search);
    char real_path[PATH_MAX], real_root[PATH_MAX];
    if (!link || !realpath(search->module->path, real_path))
        return false;
    const char *directory = dirname(real_path), *within_root = directory;
    if (realpath(root, real_root) && strncmp(directory, real_root, strlen(real_root)) == 0)
        within_root += strlen(real_root);
    return try_path(search, "%s/%s", directory, link) ||
           try_path(search, "%s/.debug/%s", directory, link) ||
           try_path(search, "%s/usr/lib/debug/%s/%s", root, within_root, link);
}

static bool try_index(struct debug_search *search)
{
    const struct indexed_file *files;
    return *search->build_id &&
           file_index_find(&search->module->places->index, KEY_BUILD_ID, search->build_id,
                           &files) &&
           files->debug_rank > search->rank && try_path(search, "%s", files->path);
}

static bool try_servers(struct debug_search *search)
{
    struct debug_places *places = search->module->places;
    if (!*search->build_id || !places->asks_servers)
        return false;
    const char *problem;
    char *path = debuginfod_fetch(search->build_id, &problem);
    if (problem) {
        /* Otherwise each module would wait for a server that is down. */
        places->asks_servers = false;
        debug_file_complain(search->module, "Check DEBUGINFOD_URLS, or unset it.",
                            "has no debug file from debuginfod (%s), and no more were asked for",
                            problem);
    }
    bool is_done = path && try_path(search, "%s", path);
    free(path);
    return is_done;
}

static cw_module *seek_debug_file(const cw_module *module)
{
    struct debug_search search = {module, module->build_id, elf_debug_rank(module->elf), NULL, ""};
    bool has_dwarf = (module->debug_path && try_path(&search, "%s", module->debug_path)) ||
                     try_build_id(&search) || try_link(&search) || try_index(&search) ||
                     try_servers(&search);
    if (!has_dwarf && *search.stale)
        debug_file_complain(module, "Put the debug file of this very build there.",
                            "has a debug file, %s, that is damaged or of another build, so it was "
                            "not used",
                            search.stale);
    return search.found;
}

const cw_module *debug_file_with(const cw_module *module, unsigned wanted)
{
    if (!module->elf || elf_debug_rank(module->elf) & wanted)
        return module->elf ? module : NULL;
    struct module_cache *cache = module->cache;
    if (!cache->debug_file_sought)
        cache->debug_file = seek_debug_file(module);
    cache->debug_file_sought = true;
    return cache->debug_file && elf_debug_rank(cache->debug_file->elf) & wanted ? cache->debug_file
                                                                                : NULL;
}

static bool try_beside(struct debug_search *search, const cw_module *file, const char *name)
{
    char real_path[PATH_MAX];
    if (*name == '/')
        return try_path(search, "%s%s", root_of(search), name) || try_path(search, "%s", name);
    return realpath(file->path, real_path) && try_path(search, "%s/%s", dirname(real_path), name);
}

cw_module *debug_file_open_shared(const cw_module *module, const cw_module *file, const char *name,
                                  const char *build_id)
{
    struct debug_search search = {.module = module, .build_id = build_id};
    if (*build_id && !try_beside(&search, file, name) && !try_build_id(&search) &&
        !try_index(&search))
        try_servers(&search);
    return search.found;
}

/* NULL if the data is damaged, or if out of memory. */
static cw_module *unpack_xz(const char *name, const Elf_Data *data)
{
    enum {
        SIZE_LIMIT = 1 << 30
    };
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_stream_decoder(&stream, SIZE_LIMIT, 0);
    stream.next_in = data->d_buf;
    stream.avail_in = data->d_size;
    ARRAY(uint8_t) bytes = {0};
    while (result == LZMA_OK && bytes.count < SIZE_LIMIT &&
           ARRAY_RESERVE(bytes, bytes.count + 4 * data->d_size + 1)) {
        stream.next_out = bytes.items + bytes.count;
        stream.avail_out = bytes.capacity - bytes.count;
        result = lzma_code(&stream, LZMA_FINISH);
        bytes.count = stream.total_out;
    }
    lzma_end(&stream);
    if (result == LZMA_STREAM_END)
        return module_of_bytes(name, bytes.items, bytes.count);
    free(bytes.items);
    return NULL;
}

Elf *debug_file_mini(const cw_module *module)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_section_named(module->elf, ".gnu_debugdata", &header), NULL);
    struct module_cache *cache = module->cache;
    if (!data || !data->d_buf)
        return NULL;
    if (!cache->mini_debug_file)
        cache->mini_debug_file = unpack_xz(module->path, data);
    if (cache->mini_debug_file && cache->mini_debug_file->elf)
        return cache->mini_debug_file->elf;
    debug_file_complain(module, "Give a copy that is not stripped, with --image or --symfs.",
                        "has a damaged .gnu_debugdata, so only its exported functions have names");
    return NULL;
}
