/* A core's [dump] sections, as address spaces by security state and exception level. */
#include <errno.h>
#include <strings.h>

#include "capture/hex/records.h"
#include "capture/snapshot/device.h"
#include "image/elf_file.h"

/* The states in which a dump can be seen. EL1 stands for EL0 too. */
enum {
    EL1_SECURE = 1 << 0,
    EL1_NON_SECURE = 1 << 1,
    EL1_REALM = 1 << 2,
    EL2_SECURE = 1 << 3,
    EL2_NON_SECURE = 1 << 4,
    EL2_REALM = 1 << 5,
    EL3_SECURE = 1 << 6,
    EL3_ROOT = 1 << 7,
    SECURE = EL1_SECURE | EL2_SECURE | EL3_SECURE,
    NON_SECURE = EL1_NON_SECURE | EL2_NON_SECURE,
    REALM = EL1_REALM | EL2_REALM,
    ANY_STATE = 0xff,
};

/* A core's views, in order. The trace may say nothing of the state, or only its security. */
static const uint8_t view_states[] = {ANY_STATE,      SECURE,         NON_SECURE, REALM,
                                      EL1_SECURE,     EL1_NON_SECURE, EL1_REALM,  EL2_SECURE,
                                      EL2_NON_SECURE, EL2_REALM,      EL3_SECURE, EL3_ROOT};

static const struct {
    const char *name;
    uint8_t states;
} space_names[] = {
    {"", ANY_STATE},
    {"ANY", ANY_STATE},
    {"P", ANY_STATE},
    {"S", SECURE},
    {"SP", SECURE},
    {"N", NON_SECURE},
    {"NP", NON_SECURE},
    {"R", REALM},
    {"EL1S", EL1_SECURE},
    {"EL1N", EL1_NON_SECURE},
    {"EL1R", EL1_REALM},
    {"EL2S", EL2_SECURE},
    {"EL2N", EL2_NON_SECURE},
    {"EL2", EL2_NON_SECURE},
    {"H", EL2_NON_SECURE},
    {"EL2R", EL2_REALM},
    {"EL3", EL3_SECURE | EL3_ROOT},
    {"ROOT", EL3_ROOT},
};

static unsigned states_of(const cw_context *context)
{
    static const uint8_t by_security[] = {[CW_SECURE] = SECURE,
                                          [CW_NON_SECURE] = NON_SECURE,
                                          [CW_ROOT] = EL3_ROOT,
                                          [CW_REALM] = REALM};
    unsigned level = context->exception_level;
    unsigned by_level = level == 3   ? EL3_SECURE | EL3_ROOT
                        : level == 2 ? EL2_SECURE | EL2_NON_SECURE | EL2_REALM
                                     : EL1_SECURE | EL1_NON_SECURE | EL1_REALM;
    return by_security[context->security] &
           (context->flags & CW_CONTEXT_HAS_LEVEL ? by_level : ANY_STATE);
}

uint32_t core_view(struct core_views views, const cw_context *context)
{
    const uint8_t *found = views.by_state && context
                               ? memchr(view_states, (int)states_of(context), sizeof view_states)
                               : NULL;
    return views.first + (found ? (uint32_t)(found - view_states) : 0);
}

struct dump_section {
    const struct entry *file, *address, *offset, *length, *space;
};

static bool is_dump(const struct entry *entry)
{
    return strncasecmp(entry->section, "dump", 4) == 0;
}

static cw_status dump_states(const struct dump_section *dump, cw_capture *capture, unsigned *states)
{
    for (size_t i = 0; i < COUNT_OF(space_names); i++) {
        if (strcasecmp(dump->space ? dump->space->value : "", space_names[i].name) == 0) {
            *states = space_names[i].states;
            return CW_OK;
        }
    }
    return ENTRY_FAIL(dump->space, capture,
                      "unknown space \"%s\"; use N, S, H, EL1N, EL1S, EL2, EL3, or none for all",
                      dump->space->value);
}

/* One finding serves all the cores that name a file, and nobody reads more than a page of them. */
static cw_status note_missing(cw_capture *capture, const struct entry *file, const char *path)
{
    enum {
        NOTE_LIMIT = 32
    };
    const char *reason = strerror(errno);
    if (capture->notes.count >= NOTE_LIMIT)
        return CW_OK;
    for (size_t i = 0; i < capture->notes.count; i++)
        if (strstr(capture->notes.items[i].message, path))
            return CW_OK;
    return capture_note(capture, "file-missing",
                        "Restore the file, or give the same code with --image FILE@ADDRESS.",
                        "The memory dump %s (%s:%u) cannot be read: %s.", path, file->path,
                        file->line, reason);
}

/* Whether a file says where its own code goes. A dump of memory may start with an ELF header too,
 * but the table of sections is not loaded, so it has none. */
static bool is_program(const cw_module *module)
{
    GElf_Shdr header;
    return module->code.count &&
           (!module->elf || elf_section_of_type(module->elf, SHT_STRTAB, &header));
}

/* A program stays where it was linked if the address is 0, is in its code, or is where the file's
 * first byte would then be. Any other address is its load base. */
static uint64_t load_base(const cw_module *module, uint64_t address)
{
    bool is_as_linked = !address || (module->link_base && module_extent(module, address));
    for (size_t i = 0; i < module->code.count; i++)
        is_as_linked |= address == module->code.items[i].address - module->code.items[i].offset;
    return is_as_linked ? CW_NO_ADDRESS : address;
}

static cw_status add_dump(const struct dump_section *dump, const struct device *core,
                          cw_capture *capture, const char *directory)
{
    uint64_t address, offset = 0, length = 0;
    unsigned states = 0;
    cw_status status = entry_number(dump->address, capture, &address);
    if (status == CW_OK && dump->offset)
        status = entry_number(dump->offset, capture, &offset);
    if (status == CW_OK && dump->length)
        status = entry_number(dump->length, capture, &length);
    if (status == CW_OK)
        status = dump_states(dump, capture, &states);
    if (status != CW_OK)
        return status;
    const char *path = resolve_path(capture, directory, dump->file->value);
    if (!path)
        return capture_out_of_memory(capture);
    cw_module *module = modules_open(&capture->image.modules, path);
    if (!module)
        return note_missing(capture, dump->file, path);
    if ((status = records_read_code(capture, &module)))
        return status;
    /* An offset or a length picks out bytes of an ELF file, as of any other. */
    bool is_whole =
        is_program(module) && (!module->elf || (!offset && (!length || length >= module->size)));
    for (size_t i = 0; i < (core->views.by_state ? COUNT_OF(view_states) : 1); i++) {
        struct space *space = &capture->image.spaces.items[core->views.first + i];
        if (view_states[i] & states &&
            !(is_whole
                  ? space_add_image(space, module, load_base(module, address))
                  : space_add_dump(space, module, address, offset, length ? length : module->size)))
            return capture_out_of_memory(capture);
    }
    return CW_OK;
}

/* Gathers the section that starts at `*index`, and moves past it. */
static struct dump_section gather(const struct ini_file *file, size_t *index)
{
    struct dump_section dump = {0};
    unsigned section_line = file->entries.items[*index].section_line;
    for (; *index < file->entries.count; ++*index) {
        const struct entry *entry = &file->entries.items[*index];
        const struct entry **slot = entry_has_key(entry, "file")      ? &dump.file
                                    : entry_has_key(entry, "address") ? &dump.address
                                    : entry_has_key(entry, "offset")  ? &dump.offset
                                    : entry_has_key(entry, "length")  ? &dump.length
                                    : entry_has_key(entry, "space")   ? &dump.space
                                                                      : NULL;
        /* A key that comes again once a dump is whole begins the next. */
        if (entry->section_line != section_line || (slot && *slot && dump.file && dump.address &&
                                                    strcmp((*slot)->value, entry->value) != 0))
            break;
        if (slot)
            *slot = entry;
    }
    return dump;
}

cw_status core_add_memory(struct device *core, cw_capture *capture, const char *directory)
{
    const struct ini_file *file = &core->file;
    core->views.first = (uint32_t)capture->image.views.count;
    for (size_t i = 0; i < file->entries.count; i++)
        core->views.by_state |=
            is_dump(&file->entries.items[i]) && entry_has_key(&file->entries.items[i], "space");
    cw_status status = CW_OK;
    for (size_t i = 0; status == CW_OK && i < (core->views.by_state ? COUNT_OF(view_states) : 1);
         i++)
        status = capture_add_view(capture);
    for (size_t i = 0; status == CW_OK && i < file->entries.count;) {
        const struct entry *first = &file->entries.items[i];
        struct dump_section dump = gather(file, &i);
        if (is_dump(first))
            status =
                dump.file && dump.address
                    ? add_dump(&dump, core, capture, directory)
                    : ENTRY_FAIL(first, capture, "this dump of [%s] has no %s=", first->section,
                                 dump.file ? "address" : "file");
    }
    return status;
}
