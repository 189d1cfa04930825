#include "image/file_index.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fts.h>
#include <unistd.h>

#include "image/archive.h"
#include "image/elf_file.h"

/* Recordings keep 20 bytes of a build ID, and pad a shorter one with zeros. */
static size_t key_length(enum file_key kind, const char *key)
{
    size_t length = kind == KEY_ARCHIVE ? 0 : strlen(key);
    if (kind == KEY_BUILD_ID)
        for (length = MIN(length, RECORDED_BUILD_ID_DIGITS); length && key[length - 1] == '0';)
            length--;
    return length;
}

static void add_key(struct file_index *index, const char *path, enum file_key kind, const char *key,
                    unsigned debug_rank)
{
    struct indexed_file file = {strdup(path), strndup(key, key_length(kind, key)), kind,
                                debug_rank};
    if (file.path && file.key && ARRAY_PUSH(index->files, file))
        return;
    free(file.path);
    free(file.key);
}

static void add_elf(struct file_index *index, const FTSENT *entry, int descriptor)
{
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    unsigned rank = elf_debug_rank(elf);
    add_key(index, entry->fts_path, KEY_NAME, entry->fts_name, rank);
    if (size > 0) {
        char build_id[BUILD_ID_TEXT_SIZE];
        build_id_format(build_id, bytes, size);
        add_key(index, entry->fts_path, KEY_BUILD_ID, build_id, rank);
    }
    elf_end(elf);
}

static void add_file(struct file_index *index, const FTSENT *entry)
{
    /* A link to a file counts, but links to directories are not followed. */
    struct stat status;
    if (stat(entry->fts_path, &status) || !S_ISREG(status.st_mode) || status.st_size < SELFMAG)
        return;
    int descriptor = open(entry->fts_path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    uint8_t magic[SELFMAG] = {0};
    if (read(descriptor, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0)
        add_elf(index, entry, descriptor);
    else if (is_archive(magic, sizeof magic) && has_apk_name(entry->fts_name))
        add_key(index, entry->fts_path, KEY_ARCHIVE, "", 0);
    close(descriptor);
}

static int compare_files(const void *left, const void *right)
{
    const struct indexed_file *a = left, *b = right;
    return COMPARE(a->kind, b->kind) ?: strcmp(a->key, b->key)
           ?: COMPARE(b->debug_rank, a->debug_rank) ?: strcmp(a->path, b->path);
}

/* It stays on one file system, so that a root directory's /proc and /sys are left alone. */
static void make_index(struct file_index *index)
{
    elf_version(EV_CURRENT);
    char *roots[] = {strdup(index->root), NULL};
    FTS *tree = roots[0]
                    ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL)
                    : NULL;
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            add_file(index, entry);
    if (tree)
        fts_close(tree);
    free(roots[0]);
    ARRAY_SORT(index->files, compare_files);
}

static int compare_key(const struct indexed_file *file, enum file_key kind, const char *key)
{
    size_t length = key_length(kind, key);
    return COMPARE(file->kind, kind) ?: strncmp(file->key, key, length) ?: file->key[length] != '\0';
}

size_t file_index_find(struct file_index *index, enum file_key kind, const char *key,
                       const struct indexed_file **files)
{
    pthread_mutex_lock(&index->lock);
    if (index->root && !index->is_made) {
        make_index(index);
        index->is_made = true;
    }
    pthread_mutex_unlock(&index->lock);
    const struct indexed_file *all = index->files.items;
    size_t first = BISECT(i, 0, index->files.count, compare_key(&all[i], kind, key) < 0);
    *files = all ? all + first : NULL;
    return BISECT(i, first, index->files.count, compare_key(&all[i], kind, key) == 0) - first;
}

void file_index_free(struct file_index *index)
{
    for (size_t i = 0; i < index->files.count; i++) {
        free(index->files.items[i].path);
        free(index->files.items[i].key);
    }
    free(index->files.items);
}
