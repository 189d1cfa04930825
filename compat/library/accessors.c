/* The functions that add and remove a tree's memory. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "library/library.h"

static bool holds(const struct memory_accessor *accessor, unsigned spaces, uint64_t address)
{
    return accessor->spaces & spaces && accessor->first <= address && address <= accessor->last;
}

/* A new range may enclose an earlier one. The earlier one still serves its own addresses. */
static ocsd_err_t add(dcd_tree_handle_t tree, struct memory_accessor accessor)
{
    if (!tree || !accessor.spaces ||
        !(accessor.bytes || accessor.callback || accessor.callback_with_id))
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (accessor.first > accessor.last)
        return OCSD_ERR_MEM_ACC_RANGE_INVALID;
    struct tree_memory *memory = &((struct tree_handle *)tree)->memory;
    for (size_t i = 0; i < memory->accessors.count; i++) {
        const struct memory_accessor *earlier = &memory->accessors.items[i];
        bool fills_in = !accessor.bytes && earlier->bytes;
        if (!fills_in && (holds(earlier, accessor.spaces, accessor.first) ||
                          holds(earlier, accessor.spaces, accessor.last)))
            return OCSD_ERR_MEM_ACC_OVERLAP;
    }
    memory->has_callbacks |= !accessor.bytes;
    return ARRAY_PUSH(memory->accessors, accessor) ? OCSD_OK : OCSD_ERR_MEM;
}

static ocsd_err_t add_bytes(dcd_tree_handle_t tree, struct memory_accessor accessor, uint64_t size)
{
    accessor.last = accessor.first + size - 1;
    return size ? add(tree, accessor) : OCSD_ERR_MEM_ACC_RANGE_INVALID;
}

static ocsd_err_t map_file(const char *path, struct memory_accessor *file)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return OCSD_ERR_MEM_ACC_FILE_NOT_FOUND;
    file->mapping_size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
    file->mapping = mmap(NULL, file->mapping_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return file->mapping == MAP_FAILED ? OCSD_ERR_FILE_ERROR : OCSD_OK;
}

/* A region of no size runs to the end of the file. */
static ocsd_err_t add_region(dcd_tree_handle_t tree, const struct memory_accessor *file,
                             const ocsd_file_mem_region_t *region)
{
    if (region->file_offset >= file->mapping_size)
        return OCSD_ERR_MEM_ACC_RANGE_INVALID;
    size_t rest = file->mapping_size - region->file_offset;
    struct memory_accessor accessor = {
        .first = region->start_address,
        .spaces = file->spaces,
        .bytes = (const uint8_t *)file->mapping + region->file_offset,
        .mapping = file->mapping,
    };
    return add_bytes(tree, accessor, region->region_size ? MIN(region->region_size, rest) : rest);
}

ocsd_err_t ocsd_dt_add_binfile_region_mem_acc(dcd_tree_handle_t handle,
                                              const ocsd_file_mem_region_t *region_array,
                                              int num_regions, ocsd_mem_space_acc_t mem_space,
                                              const char *filepath)
{
    if (!handle || !region_array || num_regions <= 0 || !filepath)
        return OCSD_ERR_INVALID_PARAM_VAL;
    struct memory_accessor file = {.spaces = mem_space};
    ocsd_err_t error = map_file(filepath, &file);
    if (error)
        return error;

    struct tree_memory *memory = &((struct tree_handle *)handle)->memory;
    size_t first = memory->accessors.count;
    char *path = strdup(filepath);
    error = path ? OCSD_OK : OCSD_ERR_MEM;
    for (int i = 0; !error && i < num_regions; i++)
        error = add_region(handle, &file, &region_array[i]);
    if (error) {
        memory->accessors.count = first;
        munmap(file.mapping, file.mapping_size);
        free(path);
        return error;
    }
    memory->accessors.items[first].mapping_size = file.mapping_size;
    memory->accessors.items[first].path = path;
    return OCSD_OK;
}

ocsd_err_t ocsd_dt_add_binfile_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                       ocsd_mem_space_acc_t mem_space, const char *filepath)
{
    ocsd_file_mem_region_t whole = {.start_address = address};
    return ocsd_dt_add_binfile_region_mem_acc(handle, &whole, 1, mem_space, filepath);
}

ocsd_err_t ocsd_dt_add_buffer_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                      ocsd_mem_space_acc_t mem_space, const uint8_t *p_mem_buffer,
                                      uint32_t mem_length)
{
    struct memory_accessor buffer = {.first = address, .spaces = mem_space, .bytes = p_mem_buffer};
    return add_bytes(handle, buffer, mem_length);
}

ocsd_err_t ocsd_dt_add_callback_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t st_address,
                                        ocsd_vaddr_t en_address, ocsd_mem_space_acc_t mem_space,
                                        Fn_MemAcc_CB p_cb_func, const void *p_context)
{
    return add(handle, (struct memory_accessor){st_address, en_address, mem_space,
                                                .callback = p_cb_func, .context = p_context});
}

ocsd_err_t ocsd_dt_add_callback_trcid_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t st_address,
                                              ocsd_vaddr_t en_address,
                                              ocsd_mem_space_acc_t mem_space,
                                              Fn_MemAccID_CB p_cb_func, const void *p_context)
{
    return add(handle,
               (struct memory_accessor){st_address, en_address, mem_space,
                                        .callback_with_id = p_cb_func, .context = p_context});
}

ocsd_err_t ocsd_dt_remove_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t st_address,
                                  ocsd_mem_space_acc_t mem_space)
{
    if (!handle)
        return OCSD_ERR_INVALID_PARAM_VAL;
    struct tree_memory *memory = &((struct tree_handle *)handle)->memory;
    struct memory_accessor *accessors = memory->accessors.items;
    size_t count = memory->accessors.count, found = 0;
    while (found < count && !holds(&accessors[found], mem_space, st_address))
        found++;
    if (found == count)
        return OCSD_ERR_INVALID_PARAM_VAL;

    /* Removing one region of a file removes them all. */
    for (size_t i = 0; i < count; i++)
        if (i == found ||
            (accessors[i].mapping && accessors[i].mapping == accessors[found].mapping))
            accessors[i].spaces = 0;
    memory->is_stale = true;
    return OCSD_OK;
}

static void log_accessor(const struct memory_accessor *accessor)
{
    const char *kind = accessor->mapping ? "File" : accessor->bytes ? "Buff" : "CB  ";
    char line[LINE_CAPACITY + PATH_MAX];
    char *at = put_format(line, "%sAcc; Range::0x%02" PRIx64 ":%" PRIx64 "; Mem Space::", kind,
                          accessor->first, accessor->last);
    at =
        put_memory_space(at, accessor->spaces == OCSD_MEM_SPACE_ANY ? SPACE_ANY : accessor->spaces);
    put_format(at, "%s%.*s\n", accessor->path ? "\nFilename=" : "", PATH_MAX,
               accessor->path ? accessor->path : "");
    log_message("Gen_Info", OCSD_ERR_SEV_INFO, line);
}

void ocsd_tl_log_mapped_mem_ranges(dcd_tree_handle_t handle)
{
    if (!handle)
        return;
    const struct tree_memory *memory = &((struct tree_handle *)handle)->memory;
    log_message("Gen_Info", OCSD_ERR_SEV_INFO, "Mapped Memory Accessors\n");
    for (size_t i = 0; i < memory->accessors.count; i++)
        if (memory->accessors.items[i].spaces)
            log_accessor(&memory->accessors.items[i]);
    log_message("Gen_Info", OCSD_ERR_SEV_INFO, "========================\n");
}

ocsd_err_t ocsd_dt_set_mem_acc_cacheing(dcd_tree_handle_t handle, int enable, uint16_t page_size,
                                        int nr_pages)
{
    const unsigned smallest_page = 64;
    if (!handle || (enable && (page_size < smallest_page || nr_pages <= 0)))
        return OCSD_ERR_INVALID_PARAM_VAL;
    struct tree_handle *self = handle;
    self->memory.page_size = enable ? MIN(1 << (31 - __builtin_clz(page_size)), LARGEST_PAGE) : 0;
    /* OpenCSD discards its cache here. With caching off, code may change after any packet. */
    self->memory.is_stale = true;
    tree_set_single_step(self->tree, !enable);
    return OCSD_OK;
}
