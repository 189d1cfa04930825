#include "capture/kernel/kernel.h"

#include "capture/kernel/kaslr.h"
#include "capture/kernel/patches.h"
#include "capture/symbol_files.h"
#include "image/kernel_module.h"
#include "image/labels.h"

/* Where a kallsyms among the symbol files has a vmlinux, or CW_NO_ADDRESS. A System.map agrees with
 * the vmlinux whether or not the kernel was moved, so agreement tells nothing. */
static uint64_t find_kernel(const cw_capture *capture, const cw_module *vmlinux)
{
    uint64_t linked = capture->symbols.count ? module_find_symbol(vmlinux, "_stext") : 0;
    for (size_t i = 0; linked && i < capture->symbols.count; i++) {
        const cw_module *list = capture->symbols.items[i].module;
        uint64_t address = list->is_symbol_list ? module_find_symbol(list, "_stext") : 0;
        if (address && address != linked && (address - linked) % KASLR_ALIGNMENT == 0)
            return vmlinux->link_base + (address - linked);
    }
    return CW_NO_ADDRESS;
}

cw_status kernel_place_images(cw_capture *capture)
{
    const cw_module *core = NULL;
    for (size_t i = 0; i < capture->given.count; i++) {
        const cw_module *module = capture->given.items[i].module;
        if (module->elf && is_core_file(module))
            core = module;
    }
    if (core && !symbol_files_add_beside(capture, core))
        return capture_out_of_memory(capture);

    size_t kept = 0;
    for (size_t i = 0; i < capture->given.count; i++) {
        struct given_image image = capture->given.items[i];
        bool is_kernel = is_kernel_proper(image.module), is_module = image.module->is_kernel_module;
        if (image.address == CW_NO_ADDRESS && is_module)
            image.address = symbol_files_find_module(capture, image.module);
        else if (image.address == CW_NO_ADDRESS && is_kernel && !core)
            image.address = find_kernel(capture, image.module);
        /* A vmcore has the kernel at its address, but not the modules. */
        if (!core || !(is_kernel || (is_module && module_extent(core, image.address))))
            capture->given.items[kept++] = image;
        else if (!ARRAY_PUSH(capture->symbols, image))
            return capture_out_of_memory(capture);
    }
    capture->given.count = kept;
    return CW_OK;
}

/* Adds each module of a kernel that is in a space, with its load base, once. */
static bool list_parts(kernel_parts *parts, const struct space *space)
{
    for (size_t i = 0; i < space->mappings.count; i++) {
        const struct mapping *mapping = &space->mappings.items[i];
        const cw_module *module = mapping->module;
        bool is_new =
            mapping->start >= LOWEST_KERNEL_ADDRESS && module->code.count &&
            (module->is_kernel_module || module->is_symbol_list || is_kernel_proper(module));
        for (size_t j = parts->count; is_new && j-- > 0;)
            is_new = parts->items[j].module != module;
        if (is_new &&
            !ARRAY_PUSH(*parts, (struct kernel_part){
                                    module, mapping->start - module_placed_offset(
                                                                 module, mapping->module_address)}))
            return false;
    }
    return true;
}

/* Names of functions, each as two hashes, to their addresses. */
static void hash_name(const char *name, uint64_t key[2])
{
    key[0] = key[1] = 0;
    for (; *name; name++) {
        key[0] = (key[0] ^ (uint8_t)*name) * 0x100000001b3;
        key[1] = key[1] * 131 + (uint8_t)*name;
    }
}

static bool add_exports(struct map *exports, struct kernel_part part)
{
    struct labels labels = {0};
    bool done = labels_read(&labels, part.module);
    for (size_t i = 0; done && i < labels.list.count; i++) {
        const struct label *label = &labels.list.items[i];
        uint64_t key[2], *address;
        if (label->rank == RANK_LOCAL)
            continue;
        hash_name(label->name, key);
        done = (address = map_get(exports, key[0], key[1]));
        if (done && !*address)
            *address = part.base + module_placed_offset(part.module, label->start);
    }
    labels_free(&labels);
    return done;
}

static uint64_t find_export(void *self, const char *name)
{
    uint64_t key[2];
    hash_name(name, key);
    const uint64_t *address = map_find(self, key[0], key[1]);
    return address ? *address : 0;
}

/* Calls that could not be resolved lead here, so that their gaps can be explained. */
static bool add_unresolved(cw_capture *capture, struct kernel_part part)
{
    const char *name = capture_text(capture, "A function that %s calls", part.module->path);
    const cw_module *missing =
        name ? modules_add_missing(&capture->image.modules, name, "could not be located") : NULL;
    return missing && space_add_mmap(&capture->image.common, missing,
                                     part.base - UNRESOLVED_DISTANCE, 0, UNRESOLVED_DISTANCE);
}

/* The first `with_code` parts supply code, and the rest only names. */
static bool link_modules(cw_capture *capture, const kernel_parts *parts, size_t with_code)
{
    struct map exports = {0};
    bool done = true, has_exports = false;
    for (size_t i = 0; done && i < with_code; i++) {
        struct kernel_part part = parts->items[i];
        if (!part.module->linked)
            continue;
        for (size_t j = 0; done && !has_exports && j < parts->count; j++)
            done = add_exports(&exports, parts->items[j]);
        has_exports = true;
        done = done && add_unresolved(capture, part) &&
               kernel_module_link(part.module, part.base,
                                  (struct symbol_resolver){&exports, find_export});
    }
    map_free(&exports);
    return done;
}

cw_status kernel_finish(cw_capture *capture)
{
    struct image *image = &capture->image;
    cw_status status = symbol_files_place(capture);
    if (status)
        return status;
    kernel_parts parts = {0};
    bool done = list_parts(&parts, &image->common);
    for (size_t i = 0; done && i < image->spaces.count; i++)
        done = list_parts(&parts, &image->spaces.items[i]);
    size_t with_code = parts.count;
    done = done && list_parts(&parts, &image->names) && link_modules(capture, &parts, with_code);
    status = done ? patches_apply(capture, parts.items, with_code) : capture_out_of_memory(capture);
    free(parts.items);
    return status;
}
