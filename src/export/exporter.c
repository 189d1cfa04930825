/* An exporter's life, its options, and its output. */
#include "export/exporter.h"

#include <stdio.h>

#include "analysis/profile.h"

/* Enough to make the callback's cost small, and little enough to stay in the processor's cache. */
enum {
    PIECE_SIZE = 1 << 16
};

#define DETAIL(name) (1u << CW_PROFILE_##name)
#define COUNTS (DETAIL(FLAT) | DETAIL(BRANCHES))

static const struct {
    void (*write)(cw_exporter *exporter, cw_profile *profile);
    cw_profile_detail best;
    unsigned suitable; /* a bit for each detail */
    bool has_edges;
} formats[CW_EXPORT_FORMAT_COUNT] = {
    [CW_EXPORT_AUTOFDO] = {export_autofdo, CW_PROFILE_FLAT, COUNTS, true},
    [CW_EXPORT_LLVM] = {export_llvm, CW_PROFILE_BRANCHES, DETAIL(BRANCHES), true},
    [CW_EXPORT_LLVM_CS] = {export_llvm_contexts, CW_PROFILE_CONTEXTS, DETAIL(CONTEXTS), false},
    [CW_EXPORT_BOLT] = {export_bolt, CW_PROFILE_FLAT, COUNTS, true},
    [CW_EXPORT_FOLDED] = {export_folded, CW_PROFILE_NAMED_TREES,
                          DETAIL(TREES) | DETAIL(NAMED_TREES) | DETAIL(ACTIVITY), false},
    [CW_EXPORT_CALLGRIND] = {export_callgrind, CW_PROFILE_LINE_TOTALS, DETAIL(LINE_TOTALS), false},
    [CW_EXPORT_LCOV] = {export_lcov, CW_PROFILE_FLAT, COUNTS, false},
    [CW_EXPORT_PERFETTO] = {export_perfetto, CW_PROFILE_TOTALS, DETAIL(TOTALS) | DETAIL(TIMELINE),
                            false},
    [CW_EXPORT_CHROME] = {export_chrome, CW_PROFILE_TIMELINE, DETAIL(TIMELINE), false},
};

const char *cw_export_format_name(cw_export_format format)
{
#define NAME(constant, name) name,
    static const char *const names[] = {CW_EXPORT_FORMATS(NAME)};
    return (size_t)format < COUNT_OF(names) ? names[format] : "unknown";
}

cw_exporter *cw_exporter_new(cw_write_callback *write, void *self)
{
    cw_exporter *exporter = malloc(sizeof *exporter);
    if (exporter)
        *exporter = (cw_exporter){.write = write, .self = self};
    return exporter;
}

void export_begin(cw_exporter *exporter)
{
    while (exporter->notes.count)
        free(exporter->notes.items[--exporter->notes.count]);
    free(exporter->error);
    exporter->error = NULL;
    exporter->status = CW_OK;
}

void cw_exporter_free(cw_exporter *exporter)
{
    if (!exporter)
        return;
    export_begin(exporter);
    free(exporter->notes.items);
    branch_list_free(&exporter->branch_list);
    perfetto_free(exporter->perfetto);
    text_free(&exporter->text);
    free(exporter->module);
    free(exporter->input);
    free(exporter);
}

bool export_check(cw_exporter *exporter, cw_status status)
{
    exporter->status = exporter->status ?: status;
    return exporter->status == CW_OK;
}

bool export_check_memory(cw_exporter *exporter, bool is_allocated)
{
    return export_check(exporter, is_allocated ? CW_OK : CW_ERROR_MEMORY);
}

bool export_fail(cw_exporter *exporter, cw_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (exporter->status == CW_OK && vasprintf(&exporter->error, format, arguments) < 0)
        exporter->error = NULL;
    va_end(arguments);
    return export_check(exporter, status);
}

void export_note(cw_exporter *exporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note;
    if (export_check_memory(exporter, ARRAY_RESERVE(exporter->notes, exporter->notes.count + 1)) &&
        export_check_memory(exporter, vasprintf(&note, format, arguments) >= 0))
        exporter->notes.items[exporter->notes.count++] = note;
    va_end(arguments);
}

const char *cw_exporter_error(const cw_exporter *exporter)
{
    return exporter->error ?: cw_status_name(exporter->status);
}

const char *cw_exporter_note(const cw_exporter *exporter, size_t index)
{
    return index < exporter->notes.count ? exporter->notes.items[index] : NULL;
}

static void flush(cw_exporter *exporter)
{
    struct text *text = &exporter->text;
    if (export_check_memory(exporter, !text->failed) && text->size)
        export_check(exporter, exporter->write(exporter->self, text->bytes, text->size));
    text->size = 0;
}

void export_drain(cw_exporter *exporter)
{
    if (exporter->text.size >= PIECE_SIZE)
        flush(exporter);
}

cw_status export_end(cw_exporter *exporter)
{
    flush(exporter);
    text_free(&exporter->text);
    return exporter->status;
}

static void set_string(cw_exporter *exporter, char **option, const char *value)
{
    free(*option);
    *option = strdup(value);
    export_check_memory(exporter, *option);
}

cw_status cw_exporter_set(cw_exporter *exporter, const char *option, const char *value)
{
    export_begin(exporter);
    if (strcmp(option, "module") == 0)
        set_string(exporter, &exporter->module, value);
    else if (strcmp(option, "input") == 0)
        set_string(exporter, &exporter->input, value);
    else if (strcmp(option, "all-edges") != 0 && strcmp(option, "full-names") != 0)
        export_fail(exporter, CW_ERROR_ARGUMENT, "an exporter has no option '%s'", option);
    else if (strcmp(value, "yes") != 0 && strcmp(value, "no") != 0)
        export_fail(exporter, CW_ERROR_ARGUMENT, "%s takes yes or no, not '%s'", option, value);
    else
        *(*option == 'a' ? &exporter->all_edges : &exporter->full_names) = *value == 'y';
    return export_end(exporter);
}

bool export_wants_module(const cw_exporter *exporter, const char *path, const char *build_id)
{
    const char *name = exporter->module;
    if (!name)
        return true;
    /* AutoFDO pads a short build ID with zeros. */
    size_t size = strlen(name);
    bool is_build_id = size && !strncasecmp(name, build_id, size) &&
                       !build_id[size + strspn(build_id + size, "0")];
    return is_build_id || !strcmp(name, path) || !strcmp(name, basename(path));
}

bool export_find_module(cw_exporter *exporter, cw_profile *profile, const cw_module **module)
{
    *module = NULL;
    if (!exporter->module)
        return true;
    const cw_module_count *modules;
    size_t count, matches = 0;
    if (!export_check(exporter, cw_profile_modules(profile, &modules, &count)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const cw_module *ran = modules[i].module;
        if (export_wants_module(exporter, cw_module_path(ran), cw_module_build_id(ran))) {
            *module = ran;
            matches++;
        }
    }
    if (matches == 1)
        return true;
    *module = NULL;
    for (size_t i = 0; i < count; i++)
        export_note(exporter, "ran: %s %s", cw_module_path(modules[i].module),
                    cw_module_build_id(modules[i].module));
    return export_fail(exporter, CW_ERROR_ARGUMENT,
                       "%s module that ran has the name, path or build ID '%s'",
                       matches ? "more than one" : "no", exporter->module);
}

cw_status cw_exporter_module(cw_exporter *exporter, cw_profile *profile, const cw_module **module)
{
    export_begin(exporter);
    export_find_module(exporter, profile, module);
    return export_end(exporter);
}

static bool needs_all_edges(const cw_exporter *exporter, cw_export_format format)
{
    return exporter->all_edges && formats[format].has_edges;
}

cw_profile_detail cw_exporter_detail(const cw_exporter *exporter, cw_export_format format)
{
    if ((size_t)format >= COUNT_OF(formats))
        return CW_PROFILE_FLAT;
    return needs_all_edges(exporter, format) ? CW_PROFILE_BRANCHES : formats[format].best;
}

cw_status cw_export_profile(cw_exporter *exporter, cw_profile *profile, cw_export_format format)
{
    export_begin(exporter);
    if ((size_t)format >= COUNT_OF(formats))
        export_fail(exporter, CW_ERROR_ARGUMENT, "there is no export format %d", format);
    else if (!((needs_all_edges(exporter, format) ? DETAIL(BRANCHES) : formats[format].suitable) &
               1u << profile->detail))
        export_fail(exporter, CW_ERROR_ARGUMENT,
                    "the format %s needs a profile with the detail that cw_exporter_detail gives",
                    cw_export_format_name(format));
    else if (profile->table.capture)
        export_fail(exporter, CW_ERROR_ARGUMENT, "call cw_profile_end_capture before exporting");
    else
        formats[format].write(exporter, profile);
    return export_end(exporter);
}
