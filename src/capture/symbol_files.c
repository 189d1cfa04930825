/* Names that are wrong look as good as right ones, so a file is checked against the code wherever
 * that can be done: by build ID, and for a kernel by where its functions start. */
#include "capture/symbol_files.h"

#include "capture/kernel/kaslr.h"
#include "image/elf_file.h"
#include "image/symbol_list.h"

enum {
    LIST_MEGABYTES = 256
};

bool symbol_files_add_lists(cw_capture *capture, const cw_module *file, uint64_t address)
{
    struct modules *modules = &capture->image.modules;
    size_t first = modules->list.count;
    bool done = symbol_list_split(modules, file);
    for (size_t i = first; done && i < modules->list.count; i++) {
        cw_module *list = modules->list.items[i];
        bool is_own = strcmp(list->path, file->path) == 0;
        done = !list->code.count ||
               ARRAY_PUSH(capture->symbols,
                          (struct given_image){list, is_own ? address : CW_NO_ADDRESS});
    }
    return done;
}

static const char *what_a_list_lacks(const cw_module *file)
{
    static const char zeros[] = "00000000 ", stub[] = "The real System.map";
    if (!file->size)
        return "is empty; a file under /proc has to be copied first";
    if (memmem(file->bytes, file->size, stub, strlen(stub)))
        return "is only a placeholder; the real one is in the kernel's debug package";
    if (memmem(file->bytes, MIN(file->size, 32), zeros, strlen(zeros)))
        return "has no addresses; read /proc/kallsyms as root";
    return "is neither an ELF file nor a list of functions such as System.map or kallsyms";
}

cw_status cw_capture_add_symbols(cw_capture *capture, const char *path, uint64_t address)
{
    if (capture->opened)
        return capture_too_late(capture);
    cw_module *file = modules_load(&capture->image.modules, path);
    if (!file)
        return capture_check_read(capture, CW_ERROR_IO, path);
    if (file->is_elf && !file->code.count)
        return capture_fail(capture, CW_ERROR_FORMAT, "%s %s", path, file->problem);
    if (is_core_file(file))
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "%s is a core file, which has code and no names; give it with --image",
                            path);
    if (!file->is_elf && file->size > (size_t)LIST_MEGABYTES << 20)
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "%s is not an ELF file, and a list of symbols may have at most %d MB",
                            path, LIST_MEGABYTES);
    size_t before = capture->symbols.count;
    if (!(file->is_elf ? ARRAY_PUSH(capture->symbols, (struct given_image){file, address})
                       : symbol_files_add_lists(capture, file, address)))
        return capture_out_of_memory(capture);
    return capture->symbols.count > before
               ? CW_OK
               : capture_fail(capture, CW_ERROR_FORMAT, "%s %s", path, what_a_list_lacks(file));
}

bool symbol_files_add_beside(cw_capture *capture, const cw_module *kcore)
{
    const char *slash = strrchr(kcore->path, '/');
    const char *path = capture_text(capture, "%.*skallsyms",
                                    slash ? (int)(slash + 1 - kcore->path) : 0, kcore->path);
    const cw_module *file = path ? modules_open(&capture->image.modules, path) : NULL;
    return path && (!file || symbol_files_add_lists(capture, file, CW_NO_ADDRESS));
}

static bool is_same_build_as(const cw_module *code, const cw_module *names)
{
    return code->elf && !code->lacks_code && *names->build_id &&
           strcmp(code->build_id, names->build_id) == 0;
}

void symbol_files_attach(const cw_capture *capture, cw_module *code)
{
    for (size_t i = 0; i < capture->symbols.count; i++) {
        const cw_module *names = capture->symbols.items[i].module;
        if (code != names && is_same_build_as(code, names)) {
            free(code->debug_path);
            code->debug_path = strdup(names->path);
            return;
        }
    }
}

/* The name that Linux knows a module by is in its .modinfo. */
static bool is_list_of(const cw_module *list, const cw_module *module)
{
    static const char key[] = "name=";
    GElf_Shdr header;
    Elf_Data *info = elf_rawdata(elf_section_named(module->elf, ".modinfo", &header), NULL);
    if (!list->is_symbol_list || list->path[0] != '[' || !info || !info->d_buf)
        return false;
    size_t length = strlen(list->path) - 2;
    for (const char *at = info->d_buf, *end = at + info->d_size; at < end;
         at += strnlen(at, end - at) + 1)
        if (strnlen(at, end - at) == strlen(key) + length && memcmp(at, key, strlen(key)) == 0 &&
            memcmp(at + strlen(key), list->path + 1, length) == 0)
            return true;
    return false;
}

uint64_t symbol_files_find_module(const cw_capture *capture, const cw_module *module)
{
    for (size_t i = 0; i < capture->symbols.count; i++) {
        const cw_module *list = capture->symbols.items[i].module;
        const cw_function *functions;
        size_t count = is_list_of(list, module) ? cw_module_functions(module, &functions) : 0;
        for (size_t j = 0; j < count; j++) {
            uint64_t address = symbol_list_find(list, functions[j].symbol);
            if (address)
                return address - cw_module_file_offset(module, functions[j].start);
        }
    }
    return CW_NO_ADDRESS;
}

/* What the input or a core file says of the kernel's place. */
static bool find_stated_offset(const cw_capture *capture, const cw_module *names, uint64_t *offset)
{
    const struct kernel_anchor *anchor = &capture->kernel_anchor;
    uint64_t linked = anchor->address ? module_find_symbol(names, anchor->symbol) : 0;
    *offset = anchor->address - linked;
    if (linked)
        return true;
    /* A list may be a kallsyms, whose addresses are already moved. */
    for (size_t i = 0; names->elf && i < capture->given.count; i++)
        if (is_core_file(capture->given.items[i].module) &&
            kaslr_offset_in_note(capture->given.items[i].module, offset))
            return true;
    return false;
}

/* NULL if the kernel's names have found their place, and otherwise why not. */
static const char *place_kernel(cw_capture *capture, const cw_module *names, uint64_t *base)
{
    const char *recorded = capture->kernel_anchor.build_id;
    if (recorded && *recorded && *names->build_id && !capture->options.allows_other_builds &&
        !is_same_build(recorded, names->build_id))
        return "has another build ID than the kernel that was recorded";
    uint64_t offset = *base - names->link_base;
    enum offset_fit fit = *base != CW_NO_ADDRESS || find_stated_offset(capture, names, &offset)
                              ? kaslr_test_offset(&capture->image, names, offset)
                              : kaslr_search_offset(&capture->image, names, &offset);
    *base = names->link_base + offset;
    return fit == FIT_BAD ? "does not fit the kernel's code" : NULL;
}

static const char *place_program(const cw_capture *capture, const cw_module *names, uint64_t *base)
{
    if (*base != CW_NO_ADDRESS)
        return NULL;
    *base = names->link_base;
    const cw_module *code = image_mapping(&capture->image, 0, names->code.items[0].address).module;
    if (*names->build_id && code && *code->build_id)
        return "has another build ID than the code at its addresses";
    return *names->build_id && capture->image.process_spaces.count
               ? "has the build ID of no file that has been found"
               : NULL;
}

static bool has_same_build_as_code(const cw_capture *capture, const cw_module *names)
{
    const struct modules *modules = &capture->image.modules;
    for (size_t i = 0; i < modules->list.count; i++)
        if (modules->list.items[i] != names && is_same_build_as(modules->list.items[i], names))
            return true;
    return false;
}

/* Analyses read instructions through the module that names them. */
static void borrow_code(const struct image *image, cw_module *names, uint64_t base)
{
    for (size_t i = 0; names->lacks_code && i < names->code.count; i++) {
        const struct code_extent *extent = &names->code.items[i];
        uint64_t start = base + module_placed_offset(names, extent->address);
        const struct mapping code =
            mapping_clip(image_mapping(image, 0, start + extent->size / 2), start, UINT64_MAX);
        if (code.bytes && code.size > names->borrowed_code.size)
            names->borrowed_code =
                (struct region){extent->address + (code.start - start), code.size, code.bytes};
    }
}

static cw_status place(cw_capture *capture, struct given_image file)
{
    cw_module *names = file.module;
    const char *problem = NULL;
    if (is_kernel_proper(names)) {
        problem = place_kernel(capture, names, &file.address);
    } else if (file.address == CW_NO_ADDRESS && has_same_build_as_code(capture, names) &&
               !names->is_kernel_module) {
        return CW_OK;
    } else if (!names->is_kernel_module) {
        problem = place_program(capture, names, &file.address);
    } else if (file.address == CW_NO_ADDRESS &&
               (file.address = symbol_files_find_module(capture, names)) == CW_NO_ADDRESS) {
        if (has_same_build_as_code(capture, names))
            return CW_OK;
        problem = "is a kernel module that no kallsyms lists";
    }
    if (problem)
        return capture_note(capture, "symbols-unused",
                            "Give the symbols of the very build that ran, or place them with "
                            "--symbols FILE@ADDRESS.",
                            "%s %s, so its names were not used.", names->path, problem);
    if (names->is_symbol_list && is_kernel_proper(names) && !names->shown_path)
        names->shown_path = strdup(KERNEL_NAME);
    borrow_code(&capture->image, names, file.address);
    return space_add_image(&capture->image.names, names, file.address)
               ? CW_OK
               : capture_out_of_memory(capture);
}

cw_status symbol_files_place(cw_capture *capture)
{
    cw_status status = CW_OK;
    /* A snapshot names files of its own. */
    for (size_t i = 0; capture->symbols.count && i < capture->image.modules.list.count; i++)
        symbol_files_attach(capture, capture->image.modules.list.items[i]);
    /* ELF files go first, and so win: they have sizes, and may have lines. */
    for (int lists = 0; lists < 2; lists++)
        for (size_t i = 0; !status && i < capture->symbols.count; i++)
            if (capture->symbols.items[i].module->is_symbol_list == lists)
                status = place(capture, capture->symbols.items[i]);
    return status;
}
