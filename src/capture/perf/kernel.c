/* The code is taken from a kcore if there is one, since that is what ran. The vmlinux and the .ko
 * files then give only names and lines. */
#include "capture/perf/kernel.h"

#include <stdio.h>

#include "capture/symbol_files.h"
#include "image/elf_file.h"
#include "image/labels.h"

static bool names_kernel_proper(const struct change *change)
{
    return strncmp(change->name, KERNEL_NAME, strlen(KERNEL_NAME)) == 0;
}

/* The record names a symbol and gives its address, which tells how far KASLR moved the kernel.
 * simpleperf gives it as the start. Where the kernel hides its addresses, both are 0. */
static struct kernel_anchor anchor_of(const struct binaries *binaries, const struct change *change)
{
    const char *symbol = capture_text(binaries->capture, "%s", change->name + strlen(KERNEL_NAME));
    return (struct kernel_anchor){symbol, symbol && *symbol ? change->offset ?: change->start : 0,
                                  capture_text(binaries->capture, "%s", binaries->kernel_build_id)};
}

static uint64_t find_load_base(const cw_module *vmlinux, const struct kernel_anchor *anchor)
{
    if (!anchor->address)
        return CW_NO_ADDRESS;
    uint64_t linked = module_find_symbol(vmlinux, anchor->symbol);
    /* In a stripped kernel, the sections that these two begin say as much. */
    GElf_Shdr section;
    if (!linked &&
        elf_section_named(vmlinux->elf,
                          strcmp(anchor->symbol, "_text") == 0 ? ".head.text" : ".text", &section))
        linked = section.sh_addr;
    return linked ? vmlinux->link_base + (anchor->address - linked) : CW_NO_ADDRESS;
}

/* Adds a file's code, or only its names if a kcore has the code. */
static bool add_file(cw_capture *capture, cw_module *file, uint64_t base, bool has_code)
{
    return has_code ? ARRAY_PUSH(capture->symbols, (struct given_image){file, base})
                    : space_add_image(&capture->image.common, file, base);
}

static bool add_kernel_proper(struct binaries *binaries, const struct change *change,
                              const char *name, const cw_module *kcore)
{
    cw_capture *capture = binaries->capture;
    cw_module *vmlinux = binaries_find(binaries, name, binaries->kernel_build_id);
    capture->kernel_anchor = anchor_of(binaries, change);
    if (!vmlinux)
        return false;
    if (vmlinux->elf)
        return add_file(capture, vmlinux, find_load_base(vmlinux, &capture->kernel_anchor), kcore);
    uint64_t start = change->start ? change->start : LOWEST_KERNEL_ADDRESS;
    return space_add_mmap(&capture->image.common, vmlinux, start, vmlinux->missing ? start : 0,
                          change->size);
}

/* A module whose file the recorder did not find is called [NAME]. */
static cw_module *find_module(struct binaries *binaries, const struct change *change)
{
    const char *path = change->name, *build_id = recording_build_id(binaries->recording, path);
    char *file;
    if (path[0] == '[' && asprintf(&file, "%.*s.ko", (int)strcspn(path + 1, "]"), path + 1) >= 0)
        path = texts_keep(&binaries->recording->texts, file);
    return path ? binaries_find(binaries, path, change->build_id ?: build_id) : NULL;
}

static bool add_module(struct binaries *binaries, const struct change *change,
                       const cw_module *kcore)
{
    cw_capture *capture = binaries->capture;
    cw_module *module = find_module(binaries, change);
    if (module && !module->missing && !module->is_kernel_module)
        module = modules_add_missing(&capture->image.modules, change->name, "is no kernel module");
    if (!module || !change->start)
        return module;
    if (module->missing)
        return space_add_mmap(&capture->image.common, module, change->start, 0, change->size);
    uint64_t base = symbol_files_find_module(capture, module);
    base = base == CW_NO_ADDRESS ? change->start : base;
    return add_file(capture, module, base, kcore && module_extent(kcore, base));
}

bool kernel_add_code(struct binaries *binaries, const char *directory)
{
    struct recording *recording = binaries->recording;
    struct image *image = &binaries->capture->image;
    const struct change *changes = recording->changes.items, *kernel = NULL;
    for (size_t i = 0; i < recording->changes.count && !kernel; i++)
        if (changes[i].kind == CHANGE_KERNEL_MMAP && names_kernel_proper(&changes[i]))
            kernel = &changes[i];
    const char *name = texts_keep(&recording->texts, strdup(KERNEL_NAME));
    if (!name)
        return false;
    const char *listed_name = recording->vmlinux_path ? recording->vmlinux_path : name;
    binaries->kernel_build_id =
        kernel && kernel->build_id ? kernel->build_id : recording_build_id(recording, listed_name);

    if (!kernel_records_apply(&recording->kernel_records, binaries->capture, recording->has_times))
        return false;
    const cw_module *kcore = binaries_find_kcore(binaries, directory, kernel ? kernel->start : 0);
    if (kcore && !(space_add_image(&image->common, kcore, CW_NO_ADDRESS) &&
                   symbol_files_add_beside(binaries->capture, kcore)))
        return false;
    /* The kernel's own record may reach over its modules. */
    for (size_t i = 0; i < recording->changes.count; i++)
        if (changes[i].kind == CHANGE_KERNEL_MMAP && !names_kernel_proper(&changes[i]) &&
            !add_module(binaries, &changes[i], kcore))
            return false;
    return !kernel || add_kernel_proper(binaries, kernel, name, kcore);
}
