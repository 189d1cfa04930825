#include "flow/scan.h"

#include "base/compiler.h"

static bool region_holds(const struct region *region, uint64_t address, size_t size)
{
    return region->size >= size && address - region->start <= region->size - size;
}

/* Halfwords are read apart because an instruction may lie across two regions. */
static inline bool read_halfword(struct scanner *scanner, uint64_t address, uint16_t *halfword)
{
    struct region *region = &scanner->region;
    if (UNLIKELY(!region_holds(region, address, 2))) {
        const struct code_provider *provider = scanner->provider;
        struct region found;
        if (!provider || !provider->find(provider->self, scanner->selection, address, &found) ||
            !region_holds(&found, address, 2))
            return false;
        *region = found;
    }
    *halfword = (uint16_t)load(region->bytes + (address - region->start), 2);
    return true;
}

bool scan_instruction(struct scanner *scanner, uint64_t address, cw_isa isa,
                      struct instruction *instruction)
{
    uint16_t first, second = 0;
    if (!read_halfword(scanner, address, &first))
        return false;
    if ((isa != CW_ISA_T32 || t32_is_wide(first)) && !read_halfword(scanner, address + 2, &second))
        return false;

    uint32_t word = (uint32_t)second << 16 | first;
    if (UNLIKELY(word == A64_UNKNOWN_PATCH) && address >> 63)
        return false;
    if (isa == CW_ISA_A64)
        *instruction = a64_classify(word, address, &scanner->waypoints);
    else if (isa == CW_ISA_A32)
        *instruction = a32_classify(word, address, &scanner->waypoints);
    else
        *instruction = t32_classify(first, second, address, &scanner->waypoints);
    return true;
}

struct scan scan_code(struct scanner *scanner, uint64_t address, cw_isa isa, uint64_t stop,
                      uint32_t count)
{
    struct scan scan = {.range = {.start = address, .end = address, .isa = isa}};
    cw_range *range = &scan.range;
    unsigned it_left = 0;

    for (scan.end = SCAN_STOPPED; range->end < stop && range->instructions < count;) {
        struct instruction instruction;
        if (!scan_instruction(scanner, range->end, isa, &instruction)) {
            scan.end = SCAN_MISSING;
            break;
        }
        if (instruction.size > stop - range->end)
            break;
        bool conditional = instruction.conditional || it_left;
        if ((instruction.undefined && !conditional && !scanner->pass_undefined) ||
            range->instructions == SCAN_LIMIT) {
            scan.end = SCAN_DATA;
            break;
        }

        range->end += instruction.size;
        range->instructions++;
        range->last_size = instruction.size;
        range->flags = conditional ? CW_RANGE_CONDITIONAL : 0;
        it_left = instruction.it_length ? instruction.it_length : it_left - (it_left > 0);
        if (instruction.waypoint != CW_WAYPOINT_NONE) {
            range->waypoint = instruction.waypoint;
            scan.target = instruction.target;
            scan.end = SCAN_WAYPOINT;
            break;
        }
    }
    return scan;
}

/* T32 cannot be read backwards, so every halfword within an IT block's reach is tried. */
bool scan_finds_it_before(struct scanner *scanner, const cw_range *range)
{
    enum {
        IT_REACH = 2 + 3 * 4
    };
    uint64_t last = range_last_address(range);
    for (uint64_t distance = 2; distance <= IT_REACH && distance <= last; distance += 2) {
        uint64_t address = last - distance;
        struct instruction instruction;
        if (address >= range->start ||
            !scan_instruction(scanner, address, CW_ISA_T32, &instruction))
            continue;
        for (unsigned left = instruction.it_length; left; left--) {
            address += instruction.size;
            if (address == last)
                return true;
            if (address > last || !scan_instruction(scanner, address, CW_ISA_T32, &instruction))
                break;
        }
    }
    return false;
}
