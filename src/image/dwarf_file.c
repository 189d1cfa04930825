#include "image/dwarf_file.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "image/debug_file.h"
#include "image/elf_file.h"
#include "image/kernel_module.h"

enum {
    COMPRESSED_WITH_ZSTD = 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
};

static const char REBUILD_ADVICE[] = "Copy the file again, or give another with the same build ID.";

static void complain_of(const struct dwarf_file *file, const char *reason)
{
    bool is_own = file->file == file->module;
    debug_file_complain(file->module, REBUILD_ADVICE,
                        "has debug information%s%s that cannot be read (%s), so lines are missing",
                        is_own ? "" : " in ", is_own ? "" : file->file->path, reason);
}

void dwarf_file_complain(const struct dwarf_file *file)
{
    complain_of(file, dwarf_errmsg(0) ?: "invalid DWARF");
}

/* libdw passes over a section that has no bits. */
static void hide_section(Elf_Scn *section, GElf_Shdr *header)
{
    header->sh_type = SHT_NOBITS;
    gelf_update_shdr(section, header);
}

/* libdw would unpack these too, and they may be half of the file. */
static bool is_unused(const char *name)
{
    static const char *const kinds[] = {"loc",   "loclists", "macro",   "macinfo",
                                        "frame", "pubnames", "aranges", "types"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i]) == 0)
            return true;
    return false;
}

static bool unpack_zstd(struct dwarf_file *file, Elf *elf, Elf_Scn *section, GElf_Shdr *header,
                        size_t size)
{
    Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!ARRAY_PUSH(file->unpacked, NULL))
        return false;
    void *bytes = file->unpacked.items[file->unpacked.count - 1] = malloc(size);
    if (!bytes ||
        ZSTD_decompress(bytes, size, (char *)data->d_buf + skipped, data->d_size - skipped) != size)
        return false;
    data->d_buf = bytes;
    data->d_size = size;
    data->d_type = ELF_T_BYTE;
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    return gelf_update_shdr(section, header);
}

static Dwarf *begin(struct dwarf_file *file, Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr packing;
        const char *kind = elf_dwarf_section_kind(elf, section, &header);
        if (kind && is_unused(kind)) {
            hide_section(section, &header);
        } else if (kind && header.sh_flags & SHF_COMPRESSED &&
                   !(gelf_getchdr(section, &packing) && packing.ch_type == COMPRESSED_WITH_ZSTD
                         ? unpack_zstd(file, elf, section, &header, packing.ch_size)
                         : elf_compress(section, 0, 0) > 0)) {
            complain_of(file, "a compressed section is damaged, or of an unknown kind");
            return NULL;
        }
    }
    kernel_module_relocate_debug(elf);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        dwarf_file_complain(file);
    return dwarf;
}

/* The link is a path and then a build ID. It is hidden from libdw, which would take any file at
 * that path. */
static void open_shared(struct dwarf_file *file)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(file->file->elf, ".gnu_debugaltlink", &header);
    Elf_Data *data = elf_getdata(section, NULL);
    const char *name = data ? data->d_buf : NULL;
    const uint8_t *name_end = name ? memchr(name, '\0', data->d_size) : NULL;
    if (!name_end) {
        if (elf_section_named(file->file->elf, ".debug_sup", &header))
            debug_file_complain(file->module, "Run dwz without --dwarf-5.",
                                "has part of its debug information in a DWARF 5 supplementary "
                                "file, which is not read, so some names and paths are missing");
        return;
    }
    hide_section(section, &header);
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_format(build_id, name_end + 1, data->d_size - strlen(name) - 1);
    file->shared_file = debug_file_open_shared(file->module, file->file, name, build_id);
    if (file->shared_file)
        file->shared = begin(file, file->shared_file->elf);
    else
        debug_file_complain(file->module, "Put that file there, or anywhere under --symfs.",
                            "has part of its debug information in %s, with build ID %s. That was "
                            "not found, so some names and paths are missing",
                            name, build_id);
}

void dwarf_file_open(struct dwarf_file *file, const cw_module *module)
{
    *file = (struct dwarf_file){.module = module, .file = debug_file_with(module, DEBUG_HAS_DWARF)};
    if (!file->file)
        return;
    open_shared(file);
    file->dwarf = begin(file, file->file->elf);
    if (file->dwarf && file->shared)
        dwarf_setalt(file->dwarf, file->shared);
}

Dwarf *dwarf_file_new_handle(const struct dwarf_file *file)
{
    Dwarf *dwarf = dwarf_begin_elf(file->file->elf, DWARF_C_READ, NULL);
    if (dwarf && file->shared)
        dwarf_setalt(dwarf, file->shared);
    return dwarf;
}

static Dwarf *reopen(struct dwarf_file *file)
{
    int descriptor = file->reopened_elf ? -1 : open(file->file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        file->reopened_elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
        file->reopened = file->reopened_elf ? begin(file, file->reopened_elf) : NULL;
        elf_cntl(file->reopened_elf, ELF_C_FDDONE);
        close(descriptor);
    }
    return file->reopened;
}

/* The ID shows that the unit is the same, should the file have been replaced. */
static bool find_split_unit(Dwarf *dwarf, Dwarf_Off offset, uint64_t id, Dwarf_Die *split)
{
    Dwarf_Die skeleton;
    uint64_t its_id;
    return dwarf_offdie(dwarf, offset, &skeleton) &&
           !dwarf_cu_info(skeleton.cu, NULL, NULL, NULL, split, &its_id, NULL, NULL) &&
           its_id == id && split->addr;
}

Dwarf_Die dwarf_file_full_unit(struct dwarf_file *file, Dwarf_Die unit)
{
    uint8_t type;
    uint64_t id;
    Dwarf_Die split;
    if (dwarf_cu_info(unit.cu, NULL, &type, NULL, NULL, &id, NULL, NULL) || type != DW_UT_skeleton)
        return unit;
    if (find_split_unit(reopen(file) ?: file->dwarf, dwarf_dieoffset(&unit), id, &split))
        return split;
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(&unit, DW_AT_dwo_name, &attribute)
                                            ?: dwarf_attr(&unit, DW_AT_GNU_dwo_name, &attribute));
    debug_file_complain(file->module,
                        "Keep the .dwo files of this build where they were made, or beside the "
                        "program. A .dwp package, or zstd in a .dwo, needs elfutils 0.191.",
                        "has split DWARF, and %s is missing, unreadable or of another build, so "
                        "inlined calls are not shown",
                        name ?: "a .dwo file");
    return unit;
}

void dwarf_file_close(struct dwarf_file *file)
{
    dwarf_end(file->reopened);
    elf_end(file->reopened_elf);
    dwarf_end(file->dwarf);
    dwarf_end(file->shared);
    module_free(file->shared_file);
    for (size_t i = 0; i < file->unpacked.count; i++)
        free(file->unpacked.items[i]);
    free(file->unpacked.items);
}
