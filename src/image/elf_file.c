/* Reads an ELF file's headers. Symbols and lines wait until they are asked for. */
#include "image/elf_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "image/kernel_module.h"

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);
    return name ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && strcmp(elf_section_name(elf, header), name) == 0)
            return section;
    return NULL;
}

const char *elf_dwarf_section_kind(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
        return NULL;
    const char *name = elf_section_name(elf, header);
    bool is_dwarf = !strncmp(name, ".debug_", strlen(".debug_")) ||
                    !strncmp(name, ".zdebug_", strlen(".zdebug_"));
    return is_dwarf ? strchr(name, '_') + 1 : NULL;
}

/* What dwz shares between files may be strings alone. */
unsigned elf_debug_rank(Elf *elf)
{
    GElf_Shdr header;
    unsigned rank = elf_section_of_type(elf, SHT_SYMTAB, &header) ? DEBUG_HAS_SYMBOLS : 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *kind = elf_dwarf_section_kind(elf, section, &header);
        if (kind && (strcmp(kind, "info") == 0 || strcmp(kind, "str") == 0))
            return rank | DEBUG_HAS_DWARF;
    }
    return rank;
}

struct symbol_table elf_symbol_table(Elf *elf, uint32_t type)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_of_type(elf, type, &header);
    if (!section)
        return (struct symbol_table){0};
    return (struct symbol_table){elf, elf_getdata(section, NULL), header.sh_link};
}

const char *elf_symbol(const struct symbol_table *table, size_t index, GElf_Sym *symbol)
{
    if (index > INT32_MAX || !gelf_getsym(table->data, (int)index, symbol))
        return NULL;
    const char *name = elf_strptr(table->elf, table->strings, symbol->st_name);
    return name ? name : "";
}

char elf_mapping_symbol(const char *name)
{
    bool is_one = name[0] == '$' && name[1] && (!name[2] || name[2] == '.');
    return is_one ? name[1] : '\0';
}

/* What the file lacks, as when it was cut short, is left out. */
static bool add_code(cw_module *module, struct code_extent extent)
{
    if (!module->lacks_code)
        extent.size = MIN(extent.size, module->size - MIN(extent.offset, module->size));
    extent.size = MIN(extent.size, UINT64_MAX - extent.address);
    return !extent.size || ARRAY_PUSH(module->code, extent);
}

/* Firmware often has code in a section that lacks the flag, such as a vector table or a function
 * that runs from RAM. Its symbols give it away. */
static void mark_sections_with_code(Elf *elf, bool *has_code, size_t count)
{
    struct symbol_table table = elf_symbol_table(elf, SHT_SYMTAB);
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = elf_symbol(&table, i, &symbol)); i++) {
        char state = elf_mapping_symbol(name);
        if (symbol.st_shndx < count &&
            (GELF_ST_TYPE(symbol.st_info) == STT_FUNC || (state && state != 'd')))
            has_code[symbol.st_shndx] = true;
    }
}

/* Neighbouring sections become one extent, since execution may fall from one into the next. */
static bool add_sections(cw_module *module, const bool *has_code)
{
    struct code_extent open = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !header.sh_size ||
            (header.sh_type == SHT_NOBITS && !module->lacks_code))
            continue;
        bool is_code = header.sh_flags & SHF_EXECINSTR || has_code[elf_ndxscn(section)];
        uint64_t distance = header.sh_addr - open.address;
        if (is_code && open.size && distance == header.sh_offset - open.offset &&
            distance - open.size < MAX(header.sh_addralign, 1)) {
            open.size = distance + header.sh_size;
            continue;
        }
        if (!add_code(module, open))
            return false;
        open = (struct code_extent){header.sh_addr, header.sh_offset, is_code ? header.sh_size : 0};
    }
    return add_code(module, open);
}

static bool find_code_by_sections(cw_module *module, size_t count, bool is_executable)
{
    bool *has_code = calloc(count, sizeof *has_code);
    if (has_code && is_executable)
        mark_sections_with_code(module->elf, has_code, count);
    bool done = has_code && add_sections(module, has_code);
    free(has_code);
    return done;
}

static bool add_segments(cw_module *module, uint32_t flags)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(module->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & flags) == flags &&
            !add_code(module,
                      (struct code_extent){header.p_vaddr, header.p_offset, header.p_filesz}))
            return false;
    return true;
}

static bool is_debug_file(Elf *elf)
{
    GElf_Shdr header;
    return elf_section_named(elf, ".text", &header) && header.sh_type == SHT_NOBITS;
}

/* Sections tell code from data best; segments serve where they are stripped or say nothing. */
static bool find_code(cw_module *module, const GElf_Ehdr *header)
{
    size_t sections = 0;
    if (elf_getshdrnum(module->elf, &sections) == 0 && sections &&
        !find_code_by_sections(module, sections, header->e_type == ET_EXEC))
        return false;
    return (module->code.count || add_segments(module, PF_X)) &&
           (module->code.count || add_segments(module, 0));
}

static uint64_t find_link_base(const cw_module *module)
{
    uint64_t base = UINT64_MAX;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(module->elf, i, &header); i++)
        if (header.p_type == PT_LOAD)
            base = MIN(base, header.p_vaddr);
    for (size_t i = 0; i < module->code.count; i++)
        base = MIN(base, module->code.items[i].address);
    return base;
}

uint64_t cw_module_text_address(const cw_module *module)
{
    GElf_Phdr header;
    uint64_t address = 0;
    pthread_mutex_lock(&module->cache->lock);
    for (int i = 0; gelf_getphdr(module->elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_flags & PF_X) {
            address = header.p_vaddr;
            break;
        }
    }
    pthread_mutex_unlock(&module->cache->lock);
    return address;
}

static bool is_marked_as_pie(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    /* Older linkers set no flag, but only a program has the debugger's entry. */
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_DEBUG || (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE))
            return true;
    return false;
}

bool module_is_program(const cw_module *module)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    pthread_mutex_lock(&module->cache->lock);
    bool is_program = gelf_getehdr(module->elf, &header) && header.e_type == ET_EXEC;
    for (int i = 0; !is_program && gelf_getphdr(module->elf, i, &segment); i++)
        is_program = segment.p_type == PT_DYNAMIC && is_marked_as_pie(module->elf, &segment);
    pthread_mutex_unlock(&module->cache->lock);
    return is_program;
}

static const char *find_problem(Elf *elf, const GElf_Ehdr *header)
{
    if (header->e_machine != EM_ARM && header->e_machine != EM_AARCH64)
        return "is an ELF file for another processor than Arm";
    if (header->e_type == ET_REL && is_kernel_module(elf) && header->e_machine == EM_ARM)
        return "is a module of a 32-bit kernel, which cannot be linked; a kcore has its code";
    if (header->e_type == ET_REL && !is_kernel_module(elf))
        return "is a relocatable ELF file, whose branches have no targets until it is linked";
    if (header->e_machine == EM_ARM && header->e_ident[EI_DATA] == ELFDATA2MSB &&
        !(header->e_flags & EF_ARM_BE8))
        return "has big-endian (BE-32) instructions, which are not supported";
    return NULL;
}

static bool refuse(cw_module *module, const char *problem)
{
    module->problem = strdup(problem);
    return module->problem;
}

bool elf_file_read(cw_module *module)
{
    module->is_elf = module->size >= SELFMAG && memcmp(module->bytes, ELFMAG, SELFMAG) == 0;
    if (!module->is_elf)
        return true;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(module->mapped, module->size);
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header)) {
        elf_end(elf);
        return refuse(module, "is a damaged ELF file");
    }
    module->elf = elf;
    module->entry = header.e_entry & ~UINT64_C(1);

    const void *build_id;
    ssize_t build_id_size = dwelf_elf_gnu_build_id(elf, &build_id);
    if (build_id_size > 0)
        build_id_format(module->build_id, build_id, build_id_size);

    const char *problem = find_problem(elf, &header);
    if (problem)
        return refuse(module, problem);
    module->lacks_code = is_debug_file(elf);
    if (!(header.e_type == ET_REL ? kernel_module_read(module) : find_code(module, &header)))
        return false;
    module->link_base = find_link_base(module);
    if (module->lacks_code)
        return refuse(module, "holds debug information but no code");
    return module->code.count || refuse(module, "is an ELF file with no code, or was cut short");
}
