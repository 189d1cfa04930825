/* Keeps an address space's mappings sorted and disjoint. */
#include "image/space.h"

#include <stdlib.h>

#include "base/compiler.h"

static uint64_t end_of(const struct mapping *mapping)
{
    return mapping->start + mapping->size;
}

/* How many mappings end at or below an address. */
static size_t count_below(const struct space *space, uint64_t address)
{
    return BISECT(i, 0, space->mappings.count, end_of(&space->mappings.items[i]) <= address);
}

const struct mapping *space_seek(const struct space *space, uint64_t address)
{
    size_t index = count_below(space, address);
    return index < space->mappings.count ? &space->mappings.items[index] : NULL;
}

struct mapping mapping_clip(struct mapping mapping, uint64_t start, uint64_t end)
{
    uint64_t skipped = MIN(start - MIN(start, mapping.start), mapping.size);
    mapping.start += skipped;
    mapping.size = MIN(mapping.size - skipped, end - MIN(end, mapping.start));
    mapping.module_address += skipped;
    if (mapping.bytes)
        mapping.bytes += skipped;
    return mapping;
}

static bool insert(struct space *space, size_t index, struct mapping mapping)
{
    if (!ARRAY_RESERVE(space->mappings, space->mappings.count + 1))
        return false;
    struct mapping *place = &space->mappings.items[index];
    memmove(place + 1, place, (space->mappings.count++ - index) * sizeof *place);
    *place = mapping;
    return true;
}

bool space_add(struct space *space, struct mapping mapping)
{
    mapping.size = MIN(mapping.size, UINT64_MAX - mapping.start);
    for (size_t i = count_below(space, mapping.start); mapping.size; i++) {
        uint64_t taken = i < space->mappings.count ? space->mappings.items[i].start : UINT64_MAX;
        if (taken > mapping.start) {
            struct mapping part = mapping;
            part.size = MIN(mapping.size, taken - mapping.start);
            if (!insert(space, i, part))
                return false;
        }
        mapping = mapping_clip(mapping, end_of(&space->mappings.items[i]), UINT64_MAX);
    }
    return true;
}

bool space_remove(struct space *space, uint64_t address, uint64_t size)
{
    uint64_t limit = address + MIN(size, UINT64_MAX - address);
    struct mapping *items = space->mappings.items;
    size_t first = count_below(space, address);
    size_t end = BISECT(i, first, space->mappings.count, items[i].start < limit);
    if (first == end)
        return true;
    struct mapping before = mapping_clip(items[first], 0, address);
    struct mapping after = mapping_clip(items[end - 1], limit, UINT64_MAX);
    memmove(items + first, items + end, (space->mappings.count - end) * sizeof *items);
    space->mappings.count -= end - first;
    return space_add(space, before) && space_add(space, after);
}

bool space_add_image(struct space *space, const cw_module *module, uint64_t address)
{
    if (!module->is_elf && !module->code.count)
        return space_add_dump(space, module, address, 0, module->size);
    uint64_t base = address == CW_NO_ADDRESS ? module->link_base : address;
    for (size_t i = 0; i < module->code.count; i++) {
        const struct code_extent *code = &module->code.items[i];
        const uint8_t *bytes = module->lacks_code ? NULL : module->bytes + code->offset;
        if (!space_add(space, (struct mapping){base + module_placed_offset(module, code->address),
                                               code->size, module, bytes, code->address}))
            return false;
    }
    return true;
}

/* Adds the part of an ELF's code that lies in a stretch of its file. */
static bool add_code_within(struct space *space, const cw_module *module, uint64_t address,
                            uint64_t offset, uint64_t length)
{
    uint64_t limit = offset + MIN(length, UINT64_MAX - offset);
    for (size_t i = 0; !module->lacks_code && i < module->code.count; i++) {
        const struct code_extent *code = &module->code.items[i];
        uint64_t first = MAX(code->offset, offset);
        uint64_t last = MIN(code->offset + code->size, limit);
        if (first < last &&
            !space_add(space, (struct mapping){address + (first - offset), last - first, module,
                                               module->bytes + first,
                                               code->address + (first - code->offset)}))
            return false;
    }
    return true;
}

bool space_add_dump(struct space *space, const cw_module *module, uint64_t address, uint64_t offset,
                    uint64_t length)
{
    if (offset >= module->size)
        return true;
    length = MIN(length, module->size - offset);
    /* An ELF's code goes first, so that it keeps the addresses of its symbols. */
    return add_code_within(space, module, address, offset, length) &&
           space_add(space,
                     (struct mapping){address, length, module, module->bytes + offset, address});
}

bool space_add_mmap(struct space *space, const cw_module *module, uint64_t address, uint64_t offset,
                    uint64_t length)
{
    if (module->missing)
        return space_add(space, (struct mapping){address, length, module, NULL, offset});
    if (module->is_elf)
        return add_code_within(space, module, address, offset, length);
    return space_add_dump(space, module, address, offset, length);
}

void space_free(struct space *space)
{
    free(space->mappings.items);
    *space = (struct space){0};
}
