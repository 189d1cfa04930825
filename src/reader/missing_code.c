/* Says where trace went that no image covers: which files are missing, or where it clusters. */
#include <inttypes.h>
#include <stdlib.h>

#include "capture/capture.h"
#include "capture/verify/wrong_code.h"
#include "flow/instruction.h"
#include "image/functions.h"
#include "reader/explanation.h"

enum {
    CLUSTER_GAP = 1 << 20, /* pages closer than this are taken for one piece of code */
    CLUSTERS_SHOWN = 3,
    MODULES_SHOWN = 20,
};

struct cluster {
    const cw_module *module; /* the missing file that was mapped there, or NULL */
    uint64_t start, last;
    uint64_t bytes; /* of trace */
};

struct clusters {
    ARRAY(struct cluster) list;
    uint64_t patched_bytes; /* of trace that was lost at the sites that a kernel patches */
};

static int by_place(const void *first, const void *second)
{
    const struct cluster *a = first, *b = second;
    if (a->module != b->module)
        return (uintptr_t)a->module < (uintptr_t)b->module ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static int by_cost(const void *first, const void *second)
{
    const struct cluster *a = first, *b = second;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* The code that was judged wrong in a page of the statistics, or NULL. */
static const struct wrong_part *wrong_part_at(const struct explanation *explanation,
                                              const struct map_entry *page)
{
    const struct wrong_code *wrong = explanation->findings->wrong;
    uint32_t view = (uint32_t)page->key[0];
    for (uint64_t at = 0; wrong->parts.count && at < MISSING_PAGE_SIZE;) {
        uint64_t span = cw_capture_locate(explanation->capture, view, page->key[1] + at).span;
        span = MIN(span, MISSING_PAGE_SIZE - at);
        const struct wrong_part *part = wrong_code_at(wrong, view, page->key[1] + at, span);
        if (part)
            return part;
        at += span;
    }
    return NULL;
}

/* The last in a page, or NULL. A JIT's methods are smaller than a page. */
static const cw_module *missing_module_in(const cw_capture *capture, uint32_t view, uint64_t page)
{
    const cw_module *found = NULL;
    for (uint64_t at = 0; at < MISSING_PAGE_SIZE;) {
        cw_location place = cw_capture_locate(capture, view, page + at);
        if (place.module && place.module->missing)
            found = place.module;
        at += MIN(place.span, MISSING_PAGE_SIZE);
    }
    return found;
}

static bool has_unknown_patch(const cw_capture *capture, uint32_t view, uint64_t page)
{
    for (uint64_t at = 0; page >> 63 && at < MISSING_PAGE_SIZE; at += 4) {
        const uint8_t *code;
        if (cw_capture_code(capture, view, page + at, &code) >= 4 &&
            load(code, 4) == A64_UNKNOWN_PATCH)
            return true;
    }
    return false;
}

/* The costliest first. False if out of memory. */
static bool gather(struct clusters *clusters, const struct explanation *explanation)
{
    const struct map *missing = &explanation->statistics->missing;
    for (size_t i = 0; i < missing->entries.count; i++) {
        const struct map_entry *page = &missing->entries.items[i];
        uint64_t start = page->key[1], last = start + MISSING_PAGE_SIZE - 1;
        if (wrong_part_at(explanation, page))
            continue;
        if (has_unknown_patch(explanation->capture, (uint32_t)page->key[0], start)) {
            clusters->patched_bytes += page->value;
            continue;
        }
        struct cluster one = {
            missing_module_in(explanation->capture, (uint32_t)page->key[0], start), start, last,
            page->value};
        if (!ARRAY_PUSH(clusters->list, one))
            return false;
    }
    struct cluster *items = clusters->list.items;
    if (!items)
        return true;
    qsort(items, clusters->list.count, sizeof *items, by_place);
    size_t count = 1;
    for (size_t i = 1; i < clusters->list.count; i++) {
        struct cluster *open = &items[count - 1];
        if (items[i].module == open->module &&
            (open->module || items[i].last - open->last <= CLUSTER_GAP)) {
            open->last = items[i].last;
            open->bytes += items[i].bytes;
        } else {
            items[count++] = items[i];
        }
    }
    clusters->list.count = count;
    qsort(items, count, sizeof *items, by_cost);
    return true;
}

/* Where Linux keeps its kernel and modules: the upper half, or on Armv7 the top of 4 GB. */
static bool is_kernel(const cw_source *source, uint64_t address)
{
    bool armv7 = source->protocol == CW_PROTOCOL_ETM3 || source->protocol == CW_PROTOCOL_PTM;
    return address >> 63 || (armv7 && address >= 0xbf000000);
}

static const cw_source *first_without_code(const struct explanation *explanation)
{
    size_t index = 0;
    while (!statistics_totals(explanation->statistics, index).losses[CW_GAP_NO_IMAGE].gaps)
        index++;
    return cw_capture_source(explanation->capture, index);
}

static const char FILE_ADVICE[] =
    "Give the file that ran with --image, or its root directory with --symfs.";

static const char *advice_for(const cw_source *source, const struct cluster *cluster)
{
    const cw_module *module = cluster->module;
    if (module->problem && strstr(module->problem, "could not be opened"))
        return "Make the file readable, or give a copy of it with --image.";
    if (module->problem && strstr(module->problem, "at run time"))
        return "Have the JIT write a jitdump file, or give a dump of its memory with --image "
               "FILE@ADDRESS.";
    if (module->problem && strstr(module->problem, "reuse addresses"))
        return "Have the JIT write a jitdump file, and record with perf record -k mono.";
    if (module->problem && strstr(module->problem, "replaced another"))
        return "Record with a smaller trace buffer, so that each stretch is shorter.";
    if (strncmp(module->path, "[vdso", strlen("[vdso")) == 0 && !*module->build_id)
        return "The vDSO is not a file. Give the vdso.so of the kernel's build with --image, or "
               "record with perf record --no-buildid-mmap, which saves a 64-bit process's.";
    return is_kernel(source, cluster->start)
               ? "Give the vmlinux and the .ko files with --image, and kallsyms with --symbols; or "
                 "record with perf record --kcore."
               : FILE_ADVICE;
}

static void explain_files(struct explanation *explanation, const struct clusters *clusters)
{
    const cw_source *source = first_without_code(explanation);
    uint64_t count = 0, other_bytes = 0;
    for (size_t i = 0; i < clusters->list.count; i++) {
        const struct cluster *cluster = &clusters->list.items[i];
        if (!cluster->module)
            continue;
        if (++count > MODULES_SHOWN) {
            other_bytes += cluster->bytes;
            continue;
        }
        explain(explanation, "%s %s, which cost ", cluster->module->path,
                cluster->module->problem ? cluster->module->problem : "was not found");
        explain_share(explanation, cluster->bytes, explanation->flow_bytes);
        explain(explanation, ".");
        conclude(explanation, "no-image", advice_for(source, cluster));
    }
    if (count > MODULES_SHOWN) {
        explain(explanation, "%" PRIu64 " more file%s could not be used, which cost ",
                count - MODULES_SHOWN, plural(count - MODULES_SHOWN));
        explain_share(explanation, other_bytes, explanation->flow_bytes);
        explain(explanation, ".");
        conclude(explanation, "no-image", FILE_ADVICE);
    }
}

static void explain_addresses(struct explanation *explanation, const struct clusters *clusters)
{
    const cw_source *source = first_without_code(explanation);
    uint64_t count = 0, kernel = 0, bytes = 0;
    for (size_t i = 0; i < clusters->list.count; i++) {
        const struct cluster *cluster = &clusters->list.items[i];
        if (cluster->module)
            continue;
        if (++count <= CLUSTERS_SHOWN)
            explain(explanation, "%s0x%" PRIx64 "-0x%" PRIx64,
                    count > 1 ? ", " : "No image holds the code at ", cluster->start,
                    cluster->last);
        kernel += is_kernel(source, cluster->start);
        bytes += cluster->bytes;
    }
    if (!count)
        return;
    if (count > CLUSTERS_SHOWN)
        explain(explanation, " and %" PRIu64 " more place%s", count - CLUSTERS_SHOWN,
                plural(count - CLUSTERS_SHOWN));
    explain(explanation, ", which cost ");
    explain_share(explanation, bytes, explanation->flow_bytes);
    explain(explanation, "%s.",
            source->core != CW_CORE_A ? ""
            : kernel == count         ? "; it is all kernel code"
            : kernel                  ? "; it is both kernel and user code"
                                      : "; it is all user code or firmware");
    uint64_t base;
    const char *image = capture_first_image(explanation->capture, &base);
    if (image && !explanation->sum.instructions)
        explain(explanation, " Nothing ran in %s, which is at 0x%" PRIx64 ".", image, base);
    conclude(explanation, "no-image",
             source->core == CW_CORE_A && kernel == count
                 ? "Give the running kernel with --image vmlinux, and its modules with --image "
                   "FILE.ko. A kallsyms of that boot, with --symbols, tells where they were."
                 : "Give the program and its libraries with --image FILE, or FILE@ADDRESS for a "
                   "raw binary or one that was moved. Code made at run time needs a memory dump.");
}

static void explain_place(struct explanation *explanation, const cw_module *module,
                          uint64_t address)
{
    explain(explanation, "0x%" PRIx64, address);
    const cw_function *function = functions_seek(module, address);
    if (!function || function->start > address)
        return;
    explain(explanation, " (%s", cw_function_name(module, function));
    if (function->start < address)
        explain(explanation, "+0x%" PRIx64, address - function->start);
    explain(explanation, ")");
}

/* These findings come before all others, which they may well account for. */
static void explain_wrong_code(struct explanation *explanation)
{
    struct findings *findings = explanation->findings;
    const struct map *missing = &explanation->statistics->missing;
    size_t count = MIN(findings->wrong->parts.count, MODULES_SHOWN), first = findings->list.count;
    uint64_t bytes[MODULES_SHOWN] = {0};
    for (size_t i = 0; count && i < missing->entries.count; i++) {
        const struct wrong_part *part = wrong_part_at(explanation, &missing->entries.items[i]);
        if (part && part < findings->wrong->parts.items + count)
            bytes[part - findings->wrong->parts.items] += missing->entries.items[i].value;
    }
    for (size_t i = 0; i < count; i++) {
        const struct wrong_part *part = &findings->wrong->parts.items[i];
        const cw_module *module = part->module;
        bool has_start = part->start > module->bytes,
             has_end = part->end < module->bytes + module->size;
        explain(explanation, "%s is not what ran", module->path);
        if (has_start || has_end) {
            explain(explanation, ": it differs from ");
            if (has_start)
                explain_place(explanation, module, part->start_address);
            explain(explanation, "%s to %s", has_start ? "" : "its start",
                    has_end ? "" : "its end");
            if (has_end)
                explain_place(explanation, module, part->end_address);
        }
        explain(explanation, ". %s code is treated as missing",
                has_start || has_end ? "That" : "Its");
        if (bytes[i]) {
            explain(explanation, ", which cost ");
            explain_share(explanation, bytes[i], explanation->flow_bytes);
        }
        explain(explanation, ".");
        conclude(explanation, "wrong-image",
                 "Give the very build that ran, at the address where it ran. An edit moves all the "
                 "code after it, so even a small one makes another build.");
    }
    for (size_t i = first; i < findings->list.count; i++) {
        cw_finding finding = findings->list.items[i], *place = findings->list.items + (i - first);
        memmove(place + 1, place, first * sizeof finding);
        *place = finding;
    }
}

void explain_missing_code(struct explanation *explanation)
{
    explain_wrong_code(explanation);
    const cw_loss *loss = &explanation->sum.losses[CW_GAP_NO_IMAGE];
    if (!loss->gaps)
        return;
    struct clusters clusters = {0};
    explanation->failed |= !gather(&clusters, explanation);
    /* A gap that cost no trace has no page. */
    struct cluster only = {NULL, loss->first.address, loss->first.address, 0};
    if (!clusters.list.count && !clusters.patched_bytes &&
        !explanation->findings->wrong->parts.count)
        explanation->failed |= !ARRAY_PUSH(clusters.list, only);
    explain_files(explanation, &clusters);
    explain_addresses(explanation, &clusters);
    if (clusters.patched_bytes) {
        explain(explanation, "The kernel patches its own code, and at some places the trace does "
                             "not tell which form ran. They are no-image gaps, which cost ");
        explain_share(explanation, clusters.patched_bytes, explanation->flow_bytes);
        explain(explanation, ".");
        conclude(explanation, "patched-code",
                 "Give a kcore or vmcore, which has the code as it ran. If the trace came from a "
                 "pipe, saving it to a file first also settles more.");
    }
    free(clusters.list.items);
}
