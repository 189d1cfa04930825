#include "capture/branch_list/open.h"

#include "capture/branch_list/format.h"
#include "capture/perf/binaries.h"
#include "image/elf_file.h"

cw_status branch_list_recognise(cw_capture *capture, struct file *file, bool *is_list)
{
    cw_status status = CW_OK;
    for (size_t size;
         !status && !file->ended &&
         (size = branch_list_head_size(file->ahead.items, file->ahead.count)) > file->ahead.count;)
        status = file_look_ahead(file, size, -1);
    *is_list = !status && branch_list_is_in(file->ahead.items, file->ahead.count);
    return capture_check_read(capture, status, file->path);
}

static void free_list(void *list)
{
    branch_list_free(list);
    free(list);
}

const struct branch_list *capture_branch_list(const cw_capture *capture)
{
    return capture->input.free == free_list ? capture->input.self : NULL;
}

bool cw_capture_is_branch_list(const cw_capture *capture)
{
    return capture_branch_list(capture);
}

static cw_status read_list(cw_capture *capture, struct file *file, uint64_t offset, uint64_t size)
{
    enum {
        PIECE_SIZE = 1 << 20
    };
    ARRAY(uint8_t) bytes = {0};
    cw_status status = CW_OK;
    for (size_t count = 1; !status && count && bytes.count < size; bytes.count += count) {
        count = 0;
        status = ARRAY_RESERVE(bytes, bytes.count + PIECE_SIZE)
                     ? file_read(file, offset + bytes.count, bytes.items + bytes.count,
                                 MIN(PIECE_SIZE, size - bytes.count), &count)
                     : CW_ERROR_MEMORY;
    }
    const char *fault = NULL;
    if (!status)
        status = branch_list_parse(capture->input.self, bytes.items, bytes.count, &fault);
    free(bytes.items);
    return status == CW_ERROR_FORMAT ? capture_fail(capture, status, "%s %s", file->path, fault)
                                     : capture_check_read(capture, status, file->path);
}

static bool add_view(struct binaries *binaries, const struct listed_binary *binary)
{
    struct image *image = &binaries->capture->image;
    const cw_module *module = binaries_find(
        binaries, binary->kind == BINARY_KERNEL ? KERNEL_NAME : binary->path, binary->build_id);
    if (module && !module->missing && !module->elf)
        module = modules_add_missing(&image->modules, binary->path, "is not an ELF file");
    struct view view = {{UNKNOWN, UNKNOWN, NULL}, image->spaces.count};
    if (!module || !ARRAY_PUSH(image->views, view) || !ARRAY_PUSH(image->spaces, (struct space){0}))
        return false;
    struct space *space = &image->spaces.items[view.space];
    if (module->missing)
        return space_add_mmap(space, module, 0, 0, UINT64_MAX);
    /* A kernel module's addresses count from its .text. */
    GElf_Shdr text;
    bool is_moved = (binary->text_address || binary->kind == BINARY_KERNEL_MODULE) &&
                    elf_section_named(module->elf, ".text", &text);
    return space_add_image(space, module,
                           is_moved
                               ? binary->text_address - module_placed_offset(module, text.sh_addr)
                               : CW_NO_ADDRESS);
}

cw_status branch_list_open(cw_capture *capture, struct file *file, uint64_t offset, uint64_t size)
{
    struct branch_list *list = calloc(1, sizeof *list);
    if (!list)
        return capture_out_of_memory(capture);
    capture->input = (struct capture_input){.self = list, .free = free_list};
    cw_status status = read_list(capture, file, offset, size);
    if (status)
        return status;
    struct recording recording = {0};
    struct binaries binaries = {.capture = capture, .recording = &recording, .kernel_build_id = ""};
    for (size_t i = 0; !status && i < list->binaries.count; i++)
        status =
            add_view(&binaries, &list->binaries.items[i]) ? CW_OK : capture_out_of_memory(capture);
    if (!status)
        status = binaries_note_unused(&binaries);
    binaries_free(&binaries);
    recording_free(&recording);
    return status
               ?: capture_add_source(capture, (cw_source){.name = "branch list",
                                                          .protocol = CW_PROTOCOL_ETM4,
                                                          .core = CW_CORE_A,
                                                          .cpu = UNKNOWN});
}
