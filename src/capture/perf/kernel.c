/* kcore is preferred to vmlinux: the kernel patches its own code, and modules are linked only as
 * they load. */
#include "capture/perf/kernel.h"

#include "image/elf_file.h"

/* No kernel of a 64-bit system lies below this. */
#define LOWEST_KERNEL_ADDRESS UINT64_C(0xfff0000000000000)

static bool is_kernel_proper(const struct change *change)
{
    return strncmp(change->name, KERNEL_NAME, strlen(KERNEL_NAME)) == 0;
}

/* The record names a symbol and gives its address, which tells how far KASLR moved the kernel.
 * simpleperf gives it as the start. Where the kernel hides its addresses, both are 0. */
static uint64_t find_load_base(const cw_module *vmlinux, const struct change *change)
{
    const char *wanted = change->name + strlen(KERNEL_NAME), *name;
    uint64_t address = change->offset ? change->offset : change->start;
    if (!address || !*wanted)
        return CW_NO_ADDRESS;
    struct symbol_table table = elf_symbol_table(vmlinux->elf, SHT_SYMTAB);
    GElf_Sym symbol;
    for (size_t i = 0; (name = elf_symbol(&table, i, &symbol)); i++)
        if (strcmp(name, wanted) == 0)
            return vmlinux->link_base + (address - symbol.st_value);
    /* In a stripped kernel, the sections that these two begin say as much. */
    GElf_Shdr section;
    if (elf_section_named(vmlinux->elf, strcmp(wanted, "_text") == 0 ? ".head.text" : ".text",
                          &section))
        return vmlinux->link_base + (address - section.sh_addr);
    return CW_NO_ADDRESS;
}

static bool add_kernel_proper(struct binaries *binaries, const struct change *change,
                              const char *name)
{
    struct space *space = &binaries->capture->image.common;
    const cw_module *vmlinux = binaries_find(binaries, name, binaries->kernel_build_id);
    if (!vmlinux)
        return false;
    if (vmlinux->elf)
        return space_add_image(space, vmlinux, find_load_base(vmlinux, change));
    uint64_t start = change->start ? change->start : LOWEST_KERNEL_ADDRESS;
    return space_add_mmap(space, vmlinux, start, vmlinux->missing ? start : 0, change->size);
}

static bool add_module(struct image *image, const struct change *change)
{
    const cw_module *module =
        modules_add_missing(&image->modules, change->name,
                            "is a kernel module and was recorded without perf record --kcore");
    return module && (!change->start ||
                      space_add_mmap(&image->common, module, change->start, 0, change->size));
}

bool kernel_add_code(struct binaries *binaries, const char *directory)
{
    struct recording *recording = binaries->recording;
    struct image *image = &binaries->capture->image;
    const struct change *changes = recording->changes.items, *kernel = NULL;
    for (size_t i = 0; i < recording->changes.count && !kernel; i++)
        if (changes[i].kind == CHANGE_KERNEL_MMAP && is_kernel_proper(&changes[i]))
            kernel = &changes[i];
    const char *name = texts_keep(&recording->texts, strdup(KERNEL_NAME));
    if (!name)
        return false;
    const char *listed_name = recording->vmlinux_path ? recording->vmlinux_path : name;
    binaries->kernel_build_id =
        kernel && kernel->build_id ? kernel->build_id : recording_build_id(recording, listed_name);

    const cw_module *kcore = binaries_find_kcore(binaries, directory, kernel ? kernel->start : 0);
    if (kcore && !space_add_image(&image->common, kcore, CW_NO_ADDRESS))
        return false;
    /* The kernel's own record may reach over its modules. */
    for (size_t i = 0; i < recording->changes.count; i++)
        if (changes[i].kind == CHANGE_KERNEL_MMAP && !is_kernel_proper(&changes[i]) &&
            !add_module(image, &changes[i]))
            return false;
    return !kernel || add_kernel_proper(binaries, kernel, name);
}
