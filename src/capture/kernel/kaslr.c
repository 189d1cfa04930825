#include "capture/kernel/kaslr.h"

#include "flow/instruction.h"
#include "image/elf_file.h"
#include "image/labels.h"

enum {
    SAMPLES = 512,
    LEAST_SAMPLES = 32,
    /* Of real function starts over 95% look like one, and of other places about 30%. */
    GOOD_PERCENT = 80,
    LARGEST_KERNEL = 256 << 20, /* a larger part of a core file is the map of all memory */
};

struct offset_score {
    unsigned tested, passed;
};

bool is_kernel_proper(const cw_module *module)
{
    return module->link_base >= LOWEST_KERNEL_ADDRESS && !is_core_file(module) &&
           (module->elf || (module->is_symbol_list && module->path[0] != '['));
}

bool is_core_file(const cw_module *module)
{
    GElf_Ehdr header;
    return module && !module->problem && gelf_getehdr(module->elf, &header) &&
           header.e_type == ET_CORE;
}

bool kaslr_offset_in_note(const cw_module *core, uint64_t *offset)
{
    static const char key[] = "\nKERNELOFFSET=";
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(core->elf, i, &header); i++) {
        if (header.p_type != PT_NOTE || header.p_offset > core->size)
            continue;
        const uint8_t *notes = core->bytes + header.p_offset;
        size_t size = MIN(header.p_filesz, core->size - header.p_offset);
        const uint8_t *found = memmem(notes, size, key, strlen(key));
        if (found) {
            char digits[17] = {0};
            found += strlen(key);
            memcpy(digits, found, MIN(sizeof digits - 1, (size_t)(notes + size - found)));
            *offset = strtoull(digits, NULL, 16);
            return true;
        }
    }
    return false;
}

/* `code` starts one instruction earlier. */
static bool looks_like_function_start(const uint8_t *code)
{
    enum {
        HINT_MASK = 0xfe0, /* NOP, BTI and PACIASP differ only here */
    };
    const uint32_t nop = 0xd503201f, mov_x9_x30 = 0xaa1e03e9;
    uint32_t before = (uint32_t)load(code, 4), first = (uint32_t)load(code + 4, 4);
    struct instruction previous = a64_classify(before, 0, &(struct waypoint_options){0});
    return (previous.waypoint != CW_WAYPOINT_NONE && !previous.conditional) || before == nop ||
           (first & ~(uint32_t)HINT_MASK) == nop || first == mov_x9_x30;
}

static struct offset_score score_offset(const struct image *image, const cw_module *names,
                                        uint64_t offset)
{
    const cw_function *functions;
    size_t count = cw_module_functions(names, &functions);
    struct offset_score score = {0};
    for (size_t i = 0; i < count; i += count / SAMPLES + 1) {
        const uint8_t *code;
        if (image_code(image, 0, functions[i].start + offset - 4, &code) >= 8) {
            score.tested++;
            score.passed += looks_like_function_start(code);
        }
    }
    return score;
}

static enum offset_fit fit_of(struct offset_score score)
{
    return score.tested < LEAST_SAMPLES                        ? FIT_UNTESTED
           : 100 * score.passed >= GOOD_PERCENT * score.tested ? FIT_GOOD
                                                               : FIT_BAD;
}

enum offset_fit kaslr_test_offset(const struct image *image, const cw_module *names,
                                  uint64_t offset)
{
    return fit_of(score_offset(image, names, offset));
}

static enum offset_fit search_space(const struct image *image, const struct space *space,
                                    const cw_module *names, uint64_t *offset)
{
    const struct code_extent *last = &names->code.items[names->code.count - 1];
    uint64_t span = MIN(last->address + last->size - names->link_base, LARGEST_KERNEL);
    enum offset_fit best = FIT_UNTESTED;
    for (size_t i = 0; i < space->mappings.count; i++) {
        const struct mapping *code = &space->mappings.items[i];
        if (!code->bytes || code->start < LOWEST_KERNEL_ADDRESS || code->size > LARGEST_KERNEL ||
            code->module->is_kernel_module)
            continue;
        uint64_t first = (code->start - span - names->link_base) & -(uint64_t)KASLR_ALIGNMENT;
        for (uint64_t step = 0; step <= span + code->size + KASLR_ALIGNMENT;
             step += KASLR_ALIGNMENT) {
            enum offset_fit fit = kaslr_test_offset(image, names, first + step);
            best = MAX(best, fit);
            if (fit == FIT_GOOD) {
                *offset = first + step;
                return fit;
            }
        }
    }
    return best;
}

enum offset_fit kaslr_search_offset(const struct image *image, const cw_module *names,
                                    uint64_t *offset)
{
    *offset = 0;
    enum offset_fit best = kaslr_test_offset(image, names, 0);
    const struct space *spaces[] = {&image->common, image->spaces.items};
    for (size_t i = 0; best != FIT_GOOD && i < COUNT_OF(spaces); i++) {
        enum offset_fit fit =
            spaces[i] ? search_space(image, spaces[i], names, offset) : FIT_UNTESTED;
        best = MAX(best, fit);
    }
    return best;
}
