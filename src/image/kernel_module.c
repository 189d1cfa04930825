/* The rules are those of Linux 5.0 and later: kernel/module/main.c for the order of sections, and
 * arch/arm64/kernel/module-plts.c for the veneers. Only branches are relocated, since no other
 * instruction's operand changes the flow. */
#include "image/kernel_module.h"

#include "image/elf_file.h"

enum {
    PAGE = 4096,
    CACHE_LINE = 64,
    VENEER_SIZE = 12,
    BRANCH_REACH = 128 << 20,
    LARGEST_TEXT = BRANCH_REACH,
};

/* In the order in which they are laid out. */
enum section_kind {
    RESIDENT_CODE,
    OTHER_LOADED, /* data, and code that is freed once the module has started */
    NOT_LOADED,
};

struct branch_relocation {
    uint64_t place, target;
    int64_t addend;
    uint32_t section, type, symbol;
    const char *outside_name; /* of a symbol that the module does not define, or NULL */
    bool leaves_section;
};

typedef ARRAY(struct branch_relocation) branch_list;

bool is_kernel_module(Elf *elf)
{
    GElf_Ehdr header;
    GElf_Shdr section;
    return gelf_getehdr(elf, &header) && header.e_type == ET_REL &&
           elf_section_named(elf, ".gnu.linkonce.this_module", &section);
}

static enum section_kind kind_of(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    if (!gelf_getshdr(section, header) || !(header->sh_flags & SHF_ALLOC))
        return NOT_LOADED;
    const char *name = elf_section_name(elf, header);
    bool is_code = header->sh_flags & SHF_EXECINSTR || strcmp(name, ".plt") == 0;
    return is_code && strncmp(name, ".init", strlen(".init")) != 0 ? RESIDENT_CODE : OTHER_LOADED;
}

/* The section that a table of relocations is for; NULL if it is no such table. */
static Elf_Scn *relocated_by(Elf *elf, Elf_Scn *table)
{
    GElf_Shdr header;
    return gelf_getshdr(table, &header) && header.sh_type == SHT_RELA
               ? elf_getscn(elf, header.sh_info)
               : NULL;
}

static bool is_branch(uint32_t type)
{
    return type == R_AARCH64_JUMP26 || type == R_AARCH64_CALL26 || type == R_AARCH64_CONDBR19 ||
           type == R_AARCH64_TSTBR14;
}

/* Linux makes veneers in this order. */
static int compare_branches(const void *left, const void *right)
{
    const struct branch_relocation *a = left, *b = right;
    return a->section != b->section ? COMPARE(a->section, b->section)
           : a->type != b->type     ? COMPARE(a->type, b->type)
           : a->symbol != b->symbol ? COMPARE(a->symbol, b->symbol)
                                    : COMPARE(a->addend, b->addend);
}

static bool list_branches(Elf *elf, branch_list *branches)
{
    struct symbol_table symbols = elf_symbol_table(elf, SHT_SYMTAB);
    for (Elf_Scn *table = NULL; (table = elf_nextscn(elf, table));) {
        Elf_Scn *section = relocated_by(elf, table);
        GElf_Shdr header;
        GElf_Rela entry;
        if (kind_of(elf, section, &header) != RESIDENT_CODE)
            continue;
        Elf_Data *entries = elf_getdata(table, NULL);
        for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
            GElf_Sym symbol;
            const char *name = elf_symbol(&symbols, GELF_R_SYM(entry.r_info), &symbol);
            if (name && is_branch(GELF_R_TYPE(entry.r_info)) &&
                !ARRAY_PUSH(*branches, (struct branch_relocation){
                                           .place = header.sh_addr + entry.r_offset,
                                           .target = symbol.st_value + entry.r_addend,
                                           .addend = entry.r_addend,
                                           .section = (uint32_t)elf_ndxscn(table),
                                           .type = GELF_R_TYPE(entry.r_info),
                                           .symbol = GELF_R_SYM(entry.r_info),
                                           .outside_name = symbol.st_shndx ? NULL : name,
                                           .leaves_section = symbol.st_shndx != elf_ndxscn(section),
                                       }))
                return false;
        }
    }
    ARRAY_SORT(*branches, compare_branches);
    return true;
}

static bool may_need_veneer(const struct branch_relocation *branch)
{
    return branch->leaves_section &&
           (branch->type == R_AARCH64_JUMP26 || branch->type == R_AARCH64_CALL26);
}

/* Linux reserves one veneer more than can be needed. 0 if out of memory. */
static uint64_t size_of_veneers(Elf *elf)
{
    branch_list branches = {0};
    uint64_t count = list_branches(elf, &branches);
    for (size_t i = 0; count && i < branches.count; i++) {
        const struct branch_relocation *branch = &branches.items[i];
        count += may_need_veneer(branch) &&
                 (branch->addend || !i || compare_branches(branch - 1, branch) != 0);
    }
    free(branches.items);
    return count * VENEER_SIZE;
}

/* Returns the end of the last. */
static uint64_t place_sections(Elf *elf, enum section_kind kind, uint64_t address, uint64_t veneers)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (kind_of(elf, section, &header) != kind)
            continue;
        const char *name = elf_section_name(elf, &header);
        uint64_t size = header.sh_size, alignment = MAX(header.sh_addralign, 1);
        if (strcmp(name, ".plt") == 0) {
            size = veneers;
            alignment = CACHE_LINE;
        } else if (strcmp(name, ".text.ftrace_trampoline") == 0) {
            size = 2 * VENEER_SIZE;
            alignment = 4;
        }
        header.sh_addr = address + (alignment - address % alignment) % alignment;
        gelf_update_shdr(section, &header);
        address = header.sh_addr + MIN(size, LARGEST_TEXT);
    }
    return address;
}

/* Tools count a module's addresses from .text, so what Linux puts before that is numbered last. */
static bool number_from_text(cw_module *module, uint64_t size, uint64_t spare_address)
{
    GElf_Shdr header;
    Elf_Scn *text = elf_section_named(module->elf, ".text", &header);
    uint64_t before = kind_of(module->elf, text, &header) == RESIDENT_CODE ? header.sh_addr : 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        if (kind_of(module->elf, section, &header) == RESIDENT_CODE) {
            header.sh_addr += header.sh_addr < before ? spare_address : -before;
            gelf_update_shdr(section, &header);
        }
    }
    return ARRAY_PUSH(module->code, (struct code_extent){0, before, size - before}) &&
           (!before || ARRAY_PUSH(module->code, (struct code_extent){spare_address, 0, before}));
}

static void place_symbols(Elf *elf)
{
    struct symbol_table table = elf_symbol_table(elf, SHT_SYMTAB);
    GElf_Sym symbol;
    GElf_Shdr header;
    for (int i = 0; elf_symbol(&table, i, &symbol); i++) {
        if (kind_of(elf, elf_getscn(elf, symbol.st_shndx), &header) != NOT_LOADED) {
            symbol.st_value += header.sh_addr;
            gelf_update_sym(table.data, i, &symbol);
        }
    }
}

static uint64_t find_nothing(void *self, const char *name)
{
    (void)self, (void)name;
    return 0;
}

bool kernel_module_read(cw_module *module)
{
    uint64_t veneers = size_of_veneers(module->elf);
    uint64_t size = place_sections(module->elf, RESIDENT_CODE, 0, veneers);
    if (!veneers || !size || size >= LARGEST_TEXT)
        return veneers;
    if (!number_from_text(module, size, place_sections(module->elf, OTHER_LOADED, size + PAGE, 0)))
        return false;
    place_symbols(module->elf);
    module->is_kernel_module = true;
    if (module->lacks_code)
        return true;
    module->bytes = module->linked = malloc(size);
    module->size = size;
    return module->linked &&
           kernel_module_link(module, 0, (struct symbol_resolver){.find = find_nothing});
}

static void copy_sections(const cw_module *module)
{
    GElf_Shdr header;
    memset(module->linked, 0, module->size);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        Elf_Data *data = kind_of(module->elf, section, &header) == RESIDENT_CODE
                             ? elf_rawdata(section, NULL)
                             : NULL;
        uint64_t offset = data ? cw_module_file_offset(module, header.sh_addr) : 0;
        if (data && data->d_buf && offset < module->size)
            memcpy(module->linked + offset, data->d_buf, MIN(data->d_size, module->size - offset));
    }
}

/* Replaces `width` bits of the instruction at `place`, from bit `low`. */
static void put_field(const cw_module *module, uint64_t place, unsigned low, unsigned width,
                      uint64_t value)
{
    if (module->size < 4 || place > module->size - 4)
        return;
    uint32_t mask = (uint32_t)((UINT64_C(1) << width) - 1) << low;
    uint32_t word = ((uint32_t)load(module->linked + place, 4) & ~mask) | (value << low & mask);
    memcpy(module->linked + place, &word, sizeof word);
}

static void put_veneer(const cw_module *module, uint64_t base, uint64_t place, uint64_t target)
{
    uint64_t pages = target / PAGE - (base + place) / PAGE;
    /* ADRP X16, target; ADD X16, X16, :lo12:target; BR X16 */
    put_field(module, place, 0, 32, 0x90000010 | bits(pages, 1, 0) << 29 | bits(pages, 20, 2) << 5);
    put_field(module, place + 4, 0, 32, 0x91000210 | target % PAGE << 10);
    put_field(module, place + 8, 0, 32, 0xd61f0200);
}

bool kernel_module_link(const cw_module *module, uint64_t base, struct symbol_resolver resolver)
{
    branch_list branches = {0};
    bool done = list_branches(module->elf, &branches);
    GElf_Shdr plt = {0};
    elf_section_named(module->elf, ".plt", &plt);
    copy_sections(module);

    uint64_t veneer = cw_module_file_offset(module, plt.sh_addr) - VENEER_SIZE, veneer_target = 0;
    for (size_t i = 0; done && i < branches.count; i++) {
        const struct branch_relocation *branch = &branches.items[i];
        uint64_t place = cw_module_file_offset(module, branch->place);
        uint64_t target = cw_module_file_offset(module, branch->target);
        if (branch->outside_name) {
            uint64_t address = resolver.find(resolver.self, branch->outside_name);
            target = address ? address + branch->addend - base : -(uint64_t)UNRESOLVED_DISTANCE;
        }
        if (may_need_veneer(branch) && target - place + BRANCH_REACH >= 2 * BRANCH_REACH) {
            if (target != veneer_target)
                put_veneer(module, base, veneer += VENEER_SIZE, base + target);
            veneer_target = target;
            target = veneer;
        }
        unsigned width = branch->type == R_AARCH64_TSTBR14    ? 14
                         : branch->type == R_AARCH64_CONDBR19 ? 19
                                                              : 26;
        put_field(module, place, width == 26 ? 0 : 5, width, (target - place) / 4);
    }
    free(branches.items);
    return done;
}

static void apply_relocations(Elf *elf, Elf_Scn *table, uint64_t address, Elf_Data *data)
{
    struct symbol_table symbols = elf_symbol_table(elf, SHT_SYMTAB);
    Elf_Data *entries = elf_getdata(table, NULL);
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
        uint32_t type = GELF_R_TYPE(entry.r_info);
        size_t size = type == R_AARCH64_ABS64 || type == R_AARCH64_PREL64   ? 8
                      : type == R_AARCH64_ABS32 || type == R_AARCH64_PREL32 ? 4
                                                                            : 0;
        if (!size || data->d_size < size || entry.r_offset > data->d_size - size ||
            !elf_symbol(&symbols, GELF_R_SYM(entry.r_info), &symbol))
            continue;
        uint64_t value =
            entry.r_addend + (symbol.st_shndx ? symbol.st_value : GELF_R_SYM(entry.r_info) << 32);
        if (type == R_AARCH64_PREL64 || type == R_AARCH64_PREL32)
            value -= address + entry.r_offset;
        memcpy((uint8_t *)data->d_buf + entry.r_offset, &value, size);
    }
}

Elf_Data *kernel_module_relocate(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    for (Elf_Scn *table = NULL; data && data->d_buf && (table = elf_nextscn(elf, table));)
        if (relocated_by(elf, table) == section)
            apply_relocations(elf, table, header.sh_addr, data);
    return data;
}

void kernel_module_relocate_debug(Elf *elf)
{
    GElf_Shdr header;
    if (!is_kernel_module(elf))
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (elf_dwarf_section_kind(elf, section, &header))
            kernel_module_relocate(elf, section);
}
