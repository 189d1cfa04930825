/* The search goes from what the user gave, through perf's cache and the recorded path, to any depth
 * under --symfs. */
#include "capture/perf/binaries.h"

#include <dirent.h>
#include <errno.h>
#include <gelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/perf/vdso.h"
#include "capture/symbol_files.h"
#include "image/archive.h"

/* perf's name for the vDSO of a 32-bit process under a 64-bit kernel. */
#define VDSO32_NAME "[vdso32]"

enum {
    REFUSAL_NOTE_LIMIT = 5,
};

struct file_search {
    struct binaries *binaries;
    const char *path;
    const char *file;     /* the same; or the path of its APK, or of the kernel's vmlinux */
    const char *member;   /* its path within that APK, or NULL */
    const char *build_id; /* empty if the recording has none */
    cw_module *found;
    cw_module *refused;   /* the first file that had the name but would not do */
    const char *unopened; /* why the first file that is there could not be opened */
};

static bool consider(struct file_search *search, cw_module *module)
{
    if (module && search->member && is_archive(module->bytes, module->size))
        module =
            archive_member_named(&search->binaries->capture->image.modules, module, search->member);
    if (!module)
        return false;
    if (!module->problem && module->size &&
        (!*search->build_id || is_same_build(search->build_id, module->build_id)))
        search->found = module;
    else if ((!search->refused || (search->refused->problem && !module->problem)) && module->size)
        search->refused = module;
    return search->found;
}

/* NULL if the file cannot be opened. */
PRINTF_LIKE(2) static cw_module *open_at(struct file_search *search, const char *format, ...)
{
    cw_capture *capture = search->binaries->capture;
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof path)
        return NULL;
    cw_module *module = modules_open(&capture->image.modules, path);
    /* Directories, devices and the like are not what is sought. */
    bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == EISDIR || errno == ESPIPE;
    if (!module && !is_absent && !search->unopened)
        search->unopened =
            strcmp(path, search->path) == 0
                ? capture_text(capture, "could not be opened (%s)", strerror(errno))
                : capture_text(capture, "was not used, since %s could not be opened (%s)", path,
                               strerror(errno));
    return module;
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool has_name(const struct file_search *search, const cw_module *module)
{
    const char *name = last_name(module->path);
    const char *prefix = strcmp(search->path, KERNEL_NAME) == 0   ? "vmlinux"
                         : strcmp(search->path, VDSO_NAME) == 0   ? "vdso"
                         : strcmp(search->path, VDSO32_NAME) == 0 ? "vdso32"
                                                                  : NULL;
    return (prefix && strncmp(name, prefix, strlen(prefix)) == 0) ||
           strcmp(name, last_name(search->file)) == 0 ||
           (search->member && (strcmp(name, last_name(search->member)) == 0 ||
                               is_archive(module->bytes, module->size)));
}

static void mark_used(struct binaries *binaries, const cw_module *module)
{
    map_get(&binaries->used, (uintptr_t)module, 0);
}

static bool try_given(struct file_search *search)
{
    const cw_capture *capture = search->binaries->capture;
    for (size_t i = 0; i < capture->given.count; i++) {
        cw_module *module = capture->given.items[i].module, *found = search->found;
        bool has_id = *search->build_id && is_same_build(search->build_id, module->build_id);
        if (capture->given.items[i].address != CW_NO_ADDRESS ||
            !(has_id || (!found && has_name(search, module))))
            continue;
        mark_used(search->binaries, module);
        if (!found)
            consider(search, module);
        else if (!found->debug_path) /* it may have been stripped, and this one not */
            found->debug_path = strdup(module->path);
    }
    return search->found;
}

/* An entry is the file itself, or a directory that holds it and perhaps its debug file. */
static bool try_cache(struct file_search *search, const char *directory, const char *cache)
{
    static const char *const members[] = {"/elf", "/vdso", ""};
    const char *id = search->build_id;
    if (!directory || !*id)
        return false;
    for (size_t i = 0; i < COUNT_OF(members) && !search->found; i++)
        consider(search, open_at(search, "%s%s/.build-id/%.2s/%s%s", directory, cache, id, id + 2,
                                 members[i]));
    cw_module *module = search->found;
    if (!module)
        return false;
    /* In the cache every file is called "elf". */
    char *name = strdup(search->path), *debug_path;
    if (name && !module->shown_path)
        module->shown_path = name;
    else
        free(name);
    if (!module->debug_path &&
        asprintf(&debug_path, "%s%s/.build-id/%.2s/%s/debug", directory, cache, id, id + 2) >= 0)
        module->debug_path = debug_path;
    return true;
}

static bool try_paths(struct file_search *search)
{
    const char *symfs = search->binaries->capture->options.symfs, *file = search->file;
    if (strcmp(search->path, KERNEL_NAME) == 0 && symfs &&
        consider(search, open_at(search, "%s/vmlinux", symfs)))
        return true;
    if (strcmp(file, KERNEL_NAME) == 0)
        return false;
    /* Only a vmlinux may be named by a relative path. */
    if (strcmp(search->path, KERNEL_NAME) != 0 && (file[0] != '/' || file[1] == '/'))
        return false;
    if (symfs &&
        (consider(search, open_at(search, "%s%s%s", symfs, *file == '/' ? "" : "/", file)) ||
         consider(search, open_at(search, "%s/%s", symfs, last_name(file)))))
        return true;
    /* --symfs says that this host's files are others, so only a build ID can vouch for one. */
    return (!symfs || *search->build_id) && consider(search, open_at(search, "%s", file));
}

static bool try_indexed(struct file_search *search, enum file_key kind, const char *key)
{
    const struct indexed_file *files;
    size_t count =
        file_index_find(&search->binaries->capture->image.modules.places.index, kind, key, &files);
    for (size_t i = 0; i < count && !search->found; i++)
        consider(search, open_at(search, "%s", files[i].path));
    return search->found;
}

/* With no build ID to go by, a name serves only if all the files that have it are one build. */
static bool is_ambiguous(struct file_search *search, const char *name)
{
    const struct indexed_file *files;
    size_t count = file_index_find(&search->binaries->capture->image.modules.places.index, KEY_NAME,
                                   name, &files);
    const cw_module *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const cw_module *module = open_at(search, "%s", files[i].path);
        if (!module || module->problem || module == first)
            continue;
        if (first && (!*first->build_id || strcmp(first->build_id, module->build_id) != 0)) {
            search->unopened = capture_text(search->binaries->capture,
                                            "has no recorded build ID to choose between %s and %s",
                                            first->path, module->path);
            return true;
        }
        first = module;
    }
    return false;
}

static bool try_any_depth(struct file_search *search)
{
    const char *name = strcmp(search->path, KERNEL_NAME) == 0 ? "vmlinux" : last_name(search->path);
    if (!*search->build_id)
        return !is_ambiguous(search, name) && try_indexed(search, KEY_NAME, name);
    /* A file with only the name is refused, and the user is told why. */
    return try_indexed(search, KEY_BUILD_ID, search->build_id) ||
           (search->member && try_indexed(search, KEY_ARCHIVE, "")) ||
           try_indexed(search, KEY_NAME, name);
}

static bool try_other_build(struct file_search *search)
{
    cw_capture *capture = search->binaries->capture;
    const cw_module *refused = search->refused;
    if (!capture->options.allows_other_builds || !refused || refused->problem ||
        (search->binaries->refusals++ < REFUSAL_NOTE_LIMIT &&
         capture_note(capture, "build-id-ignored",
                      "The result is right only if the two builds have the same code.",
                      "%s was recorded with build ID %s, and %s was used, which has %s.",
                      search->path, search->build_id, refused->path,
                      *refused->build_id ? refused->build_id : "none")))
        return false;
    search->found = search->refused;
    return true;
}

/* With --buildid-mmap, perf neither identifies the vDSO nor saves it. */
static bool try_running_vdso(struct file_search *search)
{
    struct binaries *binaries = search->binaries;
    return strcmp(search->path, VDSO_NAME) == 0 &&
           consider(search,
                    vdso_of_kernel(&binaries->capture->image.modules, binaries->kernel_build_id));
}

/* A phrase to follow the path. NULL if out of memory. */
static const char *explain(const struct file_search *search)
{
    cw_capture *capture = search->binaries->capture;
    const cw_module *refused = search->refused;
    if (is_generated_code(search->path))
        return "held code that was made at run time";
    if (search->unopened)
        return search->unopened;
    if (!refused)
        return *search->build_id
                   ? capture_text(capture, "with build ID %s was not found", search->build_id)
                   : "was not found";
    if (refused->problem)
        return capture_text(capture, "was not used, since %s %s", refused->path, refused->problem);
    const char *problem = capture_text(
        capture, "was recorded with build ID %s, but %s has %s", search->build_id,
        strcmp(refused->path, search->path) != 0 ? refused->path : "the file there now",
        *refused->build_id ? refused->build_id : "none");
    if (problem && search->binaries->refusals++ < REFUSAL_NOTE_LIMIT &&
        capture_note(capture, "wrong-build-id",
                     "Give the very file that ran, with --image or --symfs; perf archive collects "
                     "them on the machine that recorded. If only the ID differs, add "
                     "--allow-mismatched-build-id.",
                     "%s %s, so it was not used.", search->path, problem))
        return NULL;
    return problem;
}

static cw_module *search_for(struct binaries *binaries, const char *path, const char *build_id)
{
    const struct capture_options *options = &binaries->capture->options;
    struct file_search search = {
        .binaries = binaries, .path = path, .file = path, .build_id = build_id};
    if (strcmp(path, KERNEL_NAME) == 0) {
        search.file = binaries->recording->vmlinux_path ? binaries->recording->vmlinux_path : path;
        search.unopened = binaries->kcore_unopened;
    }
    const char *separator = strstr(path, MEMBER_SEPARATOR);
    if (separator) {
        search.member = separator + strlen(MEMBER_SEPARATOR);
        search.file = texts_keep(&binaries->recording->texts, strndup(path, separator - path));
        if (!search.file)
            return NULL;
    }
    if (try_given(&search) || try_cache(&search, options->symfs, "/.debug") ||
        try_cache(&search, options->build_id_cache, "") ||
        (!is_generated_code(path) && (try_paths(&search) || try_any_depth(&search))) ||
        try_running_vdso(&search) || try_other_build(&search))
        return search.found;
    const char *problem = explain(&search);
    cw_module *module =
        problem ? modules_add_missing(&binaries->capture->image.modules, path, problem) : NULL;
    if (module)
        snprintf(module->build_id, sizeof module->build_id, "%s", build_id);
    return module;
}

cw_module *binaries_find(struct binaries *binaries, const char *path, const char *build_id)
{
    if (!build_id || !*build_id)
        build_id = recording_build_id(binaries->recording, path);
    uint64_t *number = map_get(&binaries->numbers, (uintptr_t)path, (uintptr_t)build_id);
    if (number && !*number) {
        cw_module *module = search_for(binaries, path, build_id);
        if (module && !module->recorded_path)
            module->recorded_path = path;
        if (module)
            symbol_files_attach(binaries->capture, module);
        if (module && ARRAY_PUSH(binaries->found, module))
            *number = binaries->found.count;
    }
    return number && *number ? binaries->found.items[*number - 1] : NULL;
}

/* perf, unlike simpleperf, records only the APK's path and an offset in it. */
static cw_module *find_in_archive(struct binaries *binaries, const cw_module *archive,
                                  const char *path, uint64_t *offset)
{
    struct modules *modules = &binaries->capture->image.modules;
    cw_module *member = archive_member_at(modules, archive, offset);
    if (!member || !member->elf || member->problem)
        return modules_add_missing(
            modules, path, "has no Arm library where one was mapped, so it is of another build");
    if (!member->recorded_path)
        member->recorded_path =
            capture_text(binaries->capture, "%s%s", path, member->path + strlen(archive->path));
    return member;
}

cw_module *binaries_find_mapped(struct binaries *binaries, const struct change *change,
                                uint64_t *offset)
{
    cw_module *module = binaries_find(binaries, change->name, change->build_id);
    *offset = change->offset;
    if (module && is_archive(module->bytes, module->size))
        return find_in_archive(binaries, module, change->name, offset);
    /* The kernel gives one name to the vDSOs of 32-bit and of 64-bit processes. */
    if (!module || !module->elf || gelf_getclass(module->elf) == ELFCLASS32 ||
        change->start >> 32 || strcmp(change->name, VDSO_NAME) != 0)
        return module;
    const char *name = texts_keep(&binaries->recording->texts, strdup(VDSO32_NAME));
    return name ? binaries_find(binaries, name, NULL) : NULL;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* A kernel's mapping starts at _text, and a copy of its code at the page of _stext, which follows
 * closely. A 64-bit kernel moves by a multiple of 2 MiB with each boot, and a 32-bit one stays. */
static bool is_of_same_boot(const cw_module *kcore, uint64_t address)
{
    enum {
        LARGEST_PAGE = 64 << 10,
        KASLR_STEP = 2 << 20,
    };
    for (size_t i = 0; address >> 32 && i < kcore->code.count; i++)
        if (kcore->code.items[i].address - (address - LARGEST_PAGE) < KASLR_STEP)
            return true;
    return address && !(address >> 32);
}

/* The cache has a directory for each time that the code was copied. The latest that fits is taken.
 */
static cw_module *find_cached_kcore(struct file_search *search, uint64_t address)
{
    const char *cache = search->binaries->capture->options.build_id_cache;
    const char *build_id = search->binaries->kernel_build_id;
    char *directory;
    if (!cache || !*build_id || asprintf(&directory, "%s/[kernel.kcore]/%s", cache, build_id) < 0)
        return NULL;
    struct dirent **entries = NULL;
    cw_module *found = NULL;
    for (int i = scandir(directory, &entries, is_visible, alphasort) - 1; i >= 0; i--) {
        cw_module *module =
            found ? NULL : open_at(search, "%s/%s/kcore", directory, entries[i]->d_name);
        if (module && is_core_file(module) && is_of_same_boot(module, address))
            found = module;
        free(entries[i]);
    }
    free(entries);
    free(directory);
    return found;
}

cw_module *binaries_find_kcore(struct binaries *binaries, const char *directory, uint64_t address)
{
    struct file_search search = {.binaries = binaries, .path = KERNEL_NAME};
    cw_module *kcore = NULL;
    for (size_t i = 0; i < binaries->capture->given.count && !is_core_file(kcore); i++)
        kcore = binaries->capture->given.items[i].module;
    if (!is_core_file(kcore) && directory)
        kcore = open_at(&search, "%s/kcore_dir/kcore", directory);
    if (!is_core_file(kcore) && !(kcore = find_cached_kcore(&search, address))) {
        binaries->kcore_unopened = search.unopened;
        return NULL;
    }
    mark_used(binaries, kcore);
    return kcore;
}

cw_status binaries_note_unused(const struct binaries *binaries)
{
    cw_capture *capture = binaries->capture;
    cw_status status = CW_OK;
    for (size_t i = 0; !status && i < capture->given.count; i++) {
        const struct given_image *given = &capture->given.items[i];
        if (given->address == CW_NO_ADDRESS &&
            !map_find(&binaries->used, (uintptr_t)given->module, 0))
            status = capture_note(capture, "image-unused",
                                  "Give it the name that it had when it ran, or place it in every "
                                  "process with --image FILE@ADDRESS.",
                                  "%s has neither the build ID nor the name of a file in the "
                                  "recording, so it was not used.",
                                  given->module->path);
    }
    return status;
}

void binaries_free(struct binaries *binaries)
{
    free(binaries->found.items);
    map_free(&binaries->numbers);
    map_free(&binaries->used);
}
