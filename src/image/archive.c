#include "image/archive.h"

#include <limits.h>
#include <minizip/unzip.h>
#include <stdio.h>

bool is_archive(const uint8_t *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0;
}

bool has_apk_name(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".apk") == 0;
}

/* A member that is open for reading. */
struct member {
    unz_file_info64 info;
    uint64_t offset; /* of its bytes in the archive */
    char name[PATH_MAX];
};

static bool open_member(unzFile zip, struct member *member)
{
    if (unzGetCurrentFileInfo64(zip, &member->info, member->name, sizeof member->name - 1, NULL, 0,
                                NULL, 0) != UNZ_OK ||
        unzOpenCurrentFile(zip) != UNZ_OK)
        return false;
    member->offset = unzGetCurrentFileZStreamPos64(zip);
    return true;
}

static cw_module *read_member(const cw_module *archive, unzFile zip, const struct member *member)
{
    uint64_t size = member->info.uncompressed_size;
    uint8_t *bytes = size && size <= INT_MAX ? malloc(size) : NULL;
    char *path;
    /* Closing the member checks its CRC. */
    if (!bytes || unzReadCurrentFile(zip, bytes, size) != (int)size ||
        unzCloseCurrentFile(zip) != UNZ_OK ||
        asprintf(&path, "%s" MEMBER_SEPARATOR "%s", archive->path, member->name) < 0) {
        free(bytes);
        return NULL;
    }
    cw_module *module = module_of_bytes(path, bytes, size);
    free(path);
    return module;
}

static cw_module *take_member(struct modules *modules, const cw_module *archive, unzFile zip,
                              const struct member *member)
{
    uint64_t *number = map_get(&modules->members, (uintptr_t)archive, member->offset);
    if (number && !*number && modules_adopt(modules, read_member(archive, zip, member)))
        *number = modules->list.count;
    return number && *number ? modules->list.items[*number - 1] : NULL;
}

cw_module *archive_member_named(struct modules *modules, const cw_module *archive, const char *name)
{
    enum {
        CASE_SENSITIVE = 1
    };
    unzFile zip = unzOpen64(archive->path);
    struct member member = {0};
    cw_module *module =
        zip && unzLocateFile(zip, name, CASE_SENSITIVE) == UNZ_OK && open_member(zip, &member)
            ? take_member(modules, archive, zip, &member)
            : NULL;
    unzClose(zip);
    return module;
}

cw_module *archive_member_at(struct modules *modules, const cw_module *archive, uint64_t *offset)
{
    /* Every process of an app maps the same few offsets. */
    uint64_t *known = map_get(&modules->member_offsets, (uintptr_t)archive, *offset);
    unzFile zip = known && !*known ? unzOpen64(archive->path) : NULL;
    struct member member = {0};
    for (int status = unzGoToFirstFile(zip); status == UNZ_OK; status = unzGoToNextFile(zip)) {
        if (open_member(zip, &member) && !member.info.compression_method &&
            *offset - member.offset < member.info.uncompressed_size) {
            *known = take_member(modules, archive, zip, &member) ? member.offset : 0;
            break;
        }
    }
    unzClose(zip);
    if (!known || !*known)
        return NULL;
    *offset -= *known;
    return modules->list.items[*map_find(&modules->members, (uintptr_t)archive, *known) - 1];
}
