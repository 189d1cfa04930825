#include "capture/perf/vdso.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "capture/perf/binaries.h"

static size_t round_to_word(size_t size)
{
    return (size + 3) / 4 * 4;
}

/* Linux shows the notes of its own ELF file. */
static bool is_running(const char *build_id)
{
    uint8_t notes[4096];
    FILE *file = fopen("/sys/kernel/notes", "rbe");
    if (!file)
        return false;
    size_t size = fread(notes, 1, sizeof notes, file);
    fclose(file);
    Elf32_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note, value = name + round_to_word(note.n_namesz);
        at = value + round_to_word(note.n_descsz);
        if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            char running[BUILD_ID_TEXT_SIZE];
            build_id_format(running, notes + value, note.n_descsz);
            return is_same_build(build_id, running);
        }
    }
    return false;
}

cw_module *vdso_of_kernel(struct modules *modules, const char *build_id)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header || !*build_id || !is_running(build_id))
        return NULL;
    /* The whole file is mapped, and its section headers come last. */
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return modules_add_copy(modules, VDSO_NAME, header, size);
}
