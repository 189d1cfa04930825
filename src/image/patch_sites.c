/* The tables are arrays of struct jump_entry (include/linux/jump_label.h, from Linux 4.20) and of
 * struct alt_instr (arch/arm64/include/asm/alternative.h). */
#include "image/patch_sites.h"

#include "flow/instruction.h"
#include "image/elf_file.h"
#include "image/kernel_module.h"

enum {
    JUMP_ENTRY_SIZE = 16,
    JUMP_KEY_FLAGS = 3,
    ALTERNATIVE_SIZE = 12,
    HAS_CALLBACK = 0x8000,
    LAST_UNCONDITIONAL_FEATURE = 1, /* ARM64_ALWAYS_SYSTEM */
};

#define A64_NOP 0xd503201f
#define A64_B 0x14000000

struct patch_table {
    uint64_t address, size;
    const uint8_t *bytes;
};

static struct patch_table read_section(const cw_module *module, Elf_Scn *section,
                                       const GElf_Shdr *header)
{
    Elf_Data *data = module->is_kernel_module ? kernel_module_relocate(module->elf, section)
                                              : elf_rawdata(section, NULL);
    return data && data->d_buf ? (struct patch_table){header->sh_addr, data->d_size, data->d_buf}
                               : (struct patch_table){0};
}

static struct patch_table read_named(const cw_module *module, const char *name)
{
    GElf_Shdr header = {0};
    return read_section(module, elf_section_named(module->elf, name, &header), &header);
}

static struct patch_table read_between(const cw_module *module, struct jump_table bounds)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        if (!gelf_getshdr(section, &header) || bounds.start - header.sh_addr >= header.sh_size)
            continue;
        struct patch_table whole = read_section(module, section, &header);
        uint64_t skipped = bounds.start - header.sh_addr;
        if (skipped < whole.size)
            return (struct patch_table){bounds.start,
                                        MIN(bounds.end - bounds.start, whole.size - skipped),
                                        whole.bytes + skipped};
    }
    return (struct patch_table){0};
}

/* A field that holds the distance from itself to an address. */
static uint64_t address_at(struct patch_table table, uint64_t offset)
{
    return table.address + offset + (int32_t)load(table.bytes + offset, 4);
}

static bool read_word(const cw_module *module, uint64_t address, uint32_t *word)
{
    const uint8_t *bytes;
    bool is_there = address % 4 == 0 && cw_module_code(module, address, &bytes) >= 4;
    *word = is_there ? (uint32_t)load(bytes, 4) : 0;
    return is_there;
}

/* A direct branch, as it has to be at `from` to lead to `to`. */
static uint32_t aim_branch(const cw_module *module, uint32_t branch, uint64_t from, uint64_t to)
{
    uint64_t distance = (module_placed_offset(module, to) - module_placed_offset(module, from)) / 4;
    bool is_long = bits(branch, 30, 26) == 5, is_test = bits(branch, 30, 25) == 0x1b;
    uint32_t mask = is_long ? 0x03ffffff : is_test ? 0x0007ffe0 : 0x00ffffe0;
    return (branch & ~mask) | ((uint32_t)distance << (is_long ? 0 : 5) & mask);
}

static bool add_static_keys(patch_sites *sites, const cw_module *module, struct patch_table table)
{
    for (uint64_t at = 0; at + JUMP_ENTRY_SIZE <= table.size; at += JUMP_ENTRY_SIZE) {
        uint64_t address = address_at(table, at);
        uint64_t key = table.address + at + 8 + load(table.bytes + at + 8, 8);
        uint32_t word, branch = aim_branch(module, A64_B, address, address_at(table, at + 4));
        if (!read_word(module, address, &word) || (word != A64_NOP && word != branch))
            continue;
        /* The site is a branch if the key differs from the lowest bit of the entry's pointer. */
        struct patch_site site = {address,
                                  {module, key & ~(uint64_t)JUMP_KEY_FLAGS},
                                  .when = (word == A64_NOP) != bit(key, 0),
                                  .replacement = word == A64_NOP ? branch : A64_NOP};
        if (!ARRAY_PUSH(*sites, site))
            return false;
    }
    return true;
}

/* A replacement is copied to the site. A branch that leaves it keeps its target. */
static bool read_replacement(const cw_module *module, uint64_t start, unsigned size,
                             unsigned offset, struct patch_site *site)
{
    if (!read_word(module, start + offset, &site->replacement))
        return false;
    uint64_t place = module_placed_offset(module, start + offset);
    struct instruction instruction =
        a64_classify(site->replacement, place, &(struct waypoint_options){0});
    if (waypoint_is_direct(instruction.waypoint) && instruction.target - (place - offset) > size)
        site->replacement = aim_branch(module, site->replacement, site->address,
                                       start + offset + (instruction.target - place));
    return true;
}

/* A callback may write anything, but the only change that those of Linux make to the flow is to
 * turn a branch or an ISB into a NOP. */
static bool add_alternatives(patch_sites *sites, const cw_module *module, struct patch_table table)
{
    for (uint64_t at = 0; at + ALTERNATIVE_SIZE <= table.size; at += ALTERNATIVE_SIZE) {
        uint64_t replacement = address_at(table, at + 4), feature = load(table.bytes + at + 8, 2);
        unsigned size = table.bytes[at + 10];
        bool has_callback = table.bytes[at + 11] == 0;
        bool callback_decides =
            has_callback && feature <= (HAS_CALLBACK | LAST_UNCONDITIONAL_FEATURE);
        for (unsigned offset = 0; offset < size; offset += 4) {
            struct patch_site site = {address_at(table, at) + offset,
                                      {NULL, feature & ~(uint64_t)HAS_CALLBACK},
                                      .when = true,
                                      .replacement = A64_NOP,
                                      .has_callback = callback_decides};
            uint32_t word;
            if (callback_decides)
                site.condition = (struct patch_condition){module, replacement};
            bool is_site =
                read_word(module, site.address, &word) &&
                (has_callback ? a64_classify(word, 0, &(struct waypoint_options){0}).waypoint
                              : read_replacement(module, replacement, size, offset, &site));
            if (is_site && !ARRAY_PUSH(*sites, site))
                return false;
        }
    }
    return true;
}

bool patch_sites_read(patch_sites *sites, const cw_module *module, struct jump_table jump_table)
{
    struct patch_table keys = read_named(module, "__jump_table");
    return add_alternatives(sites, module, read_named(module, ".altinstructions")) &&
           add_static_keys(sites, module, keys.size ? keys : read_between(module, jump_table));
}

void module_patch(const cw_module *module, uint64_t address, uint32_t instruction)
{
    uint8_t *bytes = module->linked ? module->linked : module->mapped;
    memcpy(bytes + cw_module_file_offset(module, address), &instruction, sizeof instruction);
}
