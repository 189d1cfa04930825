/* Reads a code segment and the build ID from an ELF file. */
#include "image.h"

#include "support.h"

#include <elfutils/libdwelf.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

static GElf_Phdr find_segment(Elf *elf, const char *path, uint64_t file_offset)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            file_offset - segment.p_offset < segment.p_filesz)
            return segment;
    errx(1, "%s is not the file that ran: record the run again", path);
}

struct image image_load(const char *path, uint64_t address, uint64_t file_offset)
{
    int file = open(path, O_RDONLY);

    if (file < 0)
        err(1, "%s", path);
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    GElf_Phdr segment = find_segment(elf, path, file_offset);
    struct image image = {
        .path = path,
        .address = address - (file_offset - segment.p_offset),
        .size = segment.p_filesz & ~1ULL, /* OpenCSD refuses a dump of odd length */
        .file_offset = segment.p_offset,
        .code = allocate(segment.p_filesz, 1),
    };
    const void *build_id;
    ssize_t build_id_size = dwelf_elf_gnu_build_id(elf, &build_id);

    image.load_base = image.address - segment.p_vaddr;
    if (build_id_size > 0 && build_id_size <= BUILD_ID_SIZE) {
        image.build_id_size = (unsigned)build_id_size;
        memcpy(image.build_id, build_id, image.build_id_size);
    }
    if (pread(file, image.code, image.size, (off_t)image.file_offset) != (ssize_t)image.size)
        errx(1, "%s is cut short", path);
    elf_end(elf);
    close(file);
    return image;
}

void image_load_linked(const char *path, struct image **images, size_t *count)
{
    int file = open(path, O_RDONLY);
    GElf_Phdr segment;

    if (file < 0)
        err(1, "%s", path);
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(file, ELF_C_READ, NULL);

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || !segment.p_filesz)
            continue;
        *images = make_room(*images, *count, sizeof **images);
        (*images)[(*count)++] = image_load(path, segment.p_vaddr, segment.p_offset);
    }
    elf_end(elf);
    close(file);
}
