/* A static key or a CPU feature controls many sites, so one sequence that fits only one way settles
 * them all. A sequence that fits several ways waits until others have narrowed it down. */
#include "capture/kernel/patches.h"

#include "capture/kernel/paths.h"
#include "flow/instruction.h"
#include "image/labels.h"
#include "image/patch_sites.h"

enum {
    MOST_WAITING = 1 << 15,
    MOST_REMEMBERED = 1 << 20,
    MOST_PASSES = 4,
    LONGEST_MITIGATION = 64, /* bytes */
    /* After this many sequences, a condition that is contradicted only once is put down to damage.
     */
    LONG_TRACE = 10000,
};

#define A64_NOP 0xd503201f

struct patch_learner {
    struct patched_code code;
    const struct kernel_part *parts;
    size_t part_count;
    struct map conditions; /* each to one more than its index */
    struct map all_sites;  /* as `code.sites`, with those that leave the flow alone */
    bool *is_contradicted; /* by condition */
    uint64_t sequence_count;
    struct map seen; /* sequences that have nothing more to tell */
    ARRAY(struct atom_sequence) waiting;
    struct map entries; /* addresses after ftrace sites that were returned to */
    bool has_learnt, must_restart;
};

static uint32_t word_at(const struct patch_learner *learner, uint64_t address)
{
    const uint8_t *bytes;
    return image_code(learner->code.image, 0, address, &bytes) >= 4 ? (uint32_t)load(bytes, 4) : 0;
}

static void patch(const struct patch_learner *learner, uint64_t address, uint32_t word)
{
    struct mapping code = image_mapping(learner->code.image, 0, address);
    for (size_t i = 0; code.bytes && i < learner->part_count; i++)
        if (code.module == learner->parts[i].module && code.size - (address - code.start) >= 4)
            module_patch(code.module, code.module_address + (address - code.start), word);
}

static bool add_site(struct patch_learner *learner, uint64_t address, const struct patch_site *site)
{
    struct patched_code *code = &learner->code;
    uint64_t *condition =
        map_get(&learner->conditions, (uintptr_t)site->condition.owner, site->condition.number);
    uint64_t *last = map_get(&learner->all_sites, address, 0);
    if (!condition || !last || (!*condition && !ARRAY_PUSH(code->values, IS_UNKNOWN)))
        return false;
    *condition = *condition ? *condition : code->values.count;
    if (!ARRAY_PUSH(code->forms,
                    (struct site_form){(uint32_t)*condition - 1, site->replacement, (uint32_t)*last,
                                       site->when, site->has_callback}))
        return false;
    *last = code->forms.count;
    if (has_same_flow(word_at(learner, address), site->replacement) &&
        !map_find(&code->sites, address, 0))
        return true;
    uint64_t *entry = map_get(&code->sites, address, 0);
    return entry && (*entry = *last);
}

/* A stripped vmlinux has no symbols of its own, but a System.map may have been placed over it. */
static uint64_t find_symbol(const struct image *image, struct kernel_part part, const char *name)
{
    uint64_t address = module_find_symbol(part.module, name);
    const struct code_extent *code = &part.module->code.items[0];
    const struct mapping *names = space_seek(&image->names, part.base + code->size / 2);
    if (address || !names || !(address = module_find_symbol(names->module, name)))
        return address;
    return address + (names->start - names->module_address) - part.base + part.module->link_base;
}

static cw_status add_sites(struct patch_learner *learner, cw_capture *capture,
                           struct kernel_part part)
{
    const cw_module *module = part.module;
    struct jump_table keys = {0};
    if (!module->is_kernel_module)
        keys = (struct jump_table){find_symbol(&capture->image, part, "__start___jump_table"),
                                   find_symbol(&capture->image, part, "__stop___jump_table")};
    patch_sites sites = {0};
    bool done = patch_sites_read(&sites, module, keys);
    for (size_t i = 0; done && i < sites.count; i++)
        done = add_site(learner, part.base + module_placed_offset(module, sites.items[i].address),
                        &sites.items[i]);
    bool lacks_keys = sites.count && !module->is_kernel_module && !keys.start &&
                      !find_symbol(&capture->image, part, "_stext");
    free(sites.items);
    if (!done)
        return CW_ERROR_MEMORY;
    return !lacks_keys
               ? CW_OK
               : capture_note(capture, "kernel-stripped",
                              "Give its System.map or debug file with --symbols.",
                              "%s has no symbols, so its static keys cannot be found. Where "
                              "one was changed, the result may be wrong.",
                              module->path);
}

static void count_contradictions(struct patch_learner *learner,
                                 const struct atom_sequence *sequence)
{
    struct paths paths;
    paths_find(&learner->code, sequence, true, &paths);
    for (unsigned i = 0; i < paths.common_count; i++) {
        uint8_t *value = &learner->code.values.items[paths.common[i].condition];
        bool *is_contradicted = &learner->is_contradicted[paths.common[i].condition];
        if (*value != !paths.common[i].value)
            continue;
        if (*is_contradicted || learner->sequence_count < LONG_TRACE) {
            *value = IS_CHANGING;
            learner->must_restart = true;
        }
        *is_contradicted = true;
    }
}

static void learn_from(struct patch_learner *learner, const struct atom_sequence *sequence,
                       struct paths *paths)
{
    paths_find(&learner->code, sequence, false, paths);
    for (unsigned i = 0; i < paths->common_count; i++) {
        uint8_t *value = &learner->code.values.items[paths->common[i].condition];
        if (*value == IS_UNKNOWN) {
            *value = paths->common[i].value;
            learner->has_learnt = true;
        }
    }
}

/* A traced function begins with two NOPs, of which ftrace makes the second a call. That call shows
 * in the trace by its return, unless a return stack predicts it. */
static void note_entry(struct patch_learner *learner, const struct atom_sequence *sequence,
                       const struct paths *paths)
{
    if (sequence->ending == ENDS_AT_ADDRESS && sequence->atom_count &&
        !sequence->has_return_stack && !paths->may_end_without_return &&
        word_at(learner, sequence->end - 4) == A64_NOP &&
        word_at(learner, sequence->end - 8) == A64_NOP)
        learner->code.failed |= !map_get(&learner->entries, sequence->end, 0);
}

static void mark_traced_functions(struct patch_learner *learner)
{
    const struct image *image = learner->code.image;
    for (size_t i = 0; i < learner->entries.entries.count; i++) {
        const struct map_entry *entry = &learner->entries.entries.items[i];
        cw_location place = image_locate(image, 0, entry->key[0] - 4);
        /* A BTI may come first. */
        if (place.function && place.address - place.function->start <= 8) {
            patch(learner, entry->key[0] - 4, A64_UNKNOWN_PATCH);
            learner->must_restart = true;
        }
    }
}

static uint64_t hash_sequence(const struct atom_sequence *sequence)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = sequence->end + (sequence->atom_count << 2 | sequence->ending) * golden_ratio;
    for (unsigned i = 0; i * 64 < sequence->atom_count; i++)
        hash = ((hash ^ hash >> 29) + sequence->atoms[i]) * golden_ratio;
    return hash;
}

static void visit_sequence(void *self, struct atom_sequence *sequence)
{
    struct patch_learner *learner = self;
    uint64_t hash = hash_sequence(sequence);
    bool seen = map_find(&learner->seen, sequence->start, hash);
    learner->sequence_count++;
    if (seen && !sequence->has_return_stack)
        return;

    struct paths paths;
    learn_from(learner, sequence, &paths);
    note_entry(learner, sequence, &paths);
    if (!paths.count)
        count_contradictions(learner, sequence);
    if (paths.count > 1 && paths.met_unknown && !seen && learner->waiting.count < MOST_WAITING)
        learner->code.failed |= !ARRAY_PUSH(learner->waiting, *sequence);
    sequence->returns = paths.returns;
    sequence->returns.count *= sequence->has_return_stack;
    if (!seen && paths.count && learner->seen.entries.count < MOST_REMEMBERED)
        learner->code.failed |= !map_add(&learner->seen, sequence->start, hash);
}

static cw_status read_trace(struct patch_learner *learner, const cw_capture *capture)
{
    struct patched_code *code = &learner->code;
    for (size_t i = 0; i < code->values.count; i++) {
        code->values.items[i] = code->values.items[i] == IS_CHANGING ? IS_CHANGING : IS_UNKNOWN;
        learner->is_contradicted[i] = false;
    }
    map_free(&learner->seen);
    map_free(&learner->entries);
    map_free(&code->next_stops);
    learner->waiting.count = learner->sequence_count = 0;
    learner->must_restart = false;

    cw_status status = sequences_visit(capture, visit_sequence, learner);
    for (learner->has_learnt = true; learner->has_learnt;) {
        struct paths paths;
        learner->has_learnt = false;
        for (size_t i = 0; i < learner->waiting.count; i++) {
            learn_from(learner, &learner->waiting.items[i], &paths);
            if (!paths.count)
                count_contradictions(learner, &learner->waiting.items[i]);
            if (paths.count < 2 || !paths.met_unknown)
                learner->waiting.items[i--] = learner->waiting.items[--learner->waiting.count];
        }
    }
    mark_traced_functions(learner);
    return code->failed ? CW_ERROR_MEMORY : status;
}

/* Whether the code after a branch runs straight to a conditional branch to the same place. */
static bool is_rejoined(const struct patch_learner *learner, uint64_t address)
{
    static const struct waypoint_options usual = {0};
    struct instruction site = a64_classify(word_at(learner, address), address, &usual), next = {0};
    if (site.waypoint != CW_WAYPOINT_BRANCH || site.target - address > LONGEST_MITIGATION)
        return false;
    while (next.waypoint == CW_WAYPOINT_NONE && (address += 4) < site.target)
        next = a64_classify(word_at(learner, address), address, &usual);
    return next.conditional && next.target == site.target;
}

/* The instruction that ran at a site, or one that gives the same trace, or else the mark. */
static uint32_t settle_site(const struct patched_code *code, uint32_t last_form, uint32_t original)
{
    if (!last_form)
        return original;
    const struct site_form *form = &code->forms.items[last_form - 1];
    enum condition_value value = code->values.items[form->condition];
    if (value == form->when)
        return form->word;
    uint32_t word = settle_site(code, form->earlier, original);
    return value <= IS_TRUE || has_same_flow(word, form->word) ? word : A64_UNKNOWN_PATCH;
}

static cw_status learn(struct patch_learner *learner, cw_capture *capture)
{
    cw_status status = CW_OK;
    for (size_t i = 0; !status && i < learner->part_count; i++)
        status = add_sites(learner, capture, learner->parts[i]);
    if (status || !learner->code.forms.count)
        return status;
    if (!(learner->is_contradicted = calloc(learner->code.values.count, sizeof(bool))))
        return CW_ERROR_MEMORY;
    /* What was learnt while a changing condition was taken for a constant one may be wrong. */
    for (int pass = 0; !status && pass < MOST_PASSES && (!pass || learner->must_restart); pass++)
        status = read_trace(learner, capture);
    for (size_t i = 0; !status && i < learner->all_sites.entries.count; i++) {
        const struct map_entry *site = &learner->all_sites.entries.items[i];
        uint32_t original = word_at(learner, site->key[0]);
        uint32_t word = settle_site(&learner->code, (uint32_t)site->value, original);
        /* Each entry to the kernel has a branch over the Spectre v4 firmware call. Without it, a
         * CPU that needs no such call gives the same trace. The branch stays, which invents
         * nothing, since a gap would break the stack of every system call. */
        const struct site_form *form = &learner->code.forms.items[site->value - 1];
        if (word == A64_UNKNOWN_PATCH && form->has_callback &&
            learner->code.values.items[form->condition] == IS_UNKNOWN &&
            is_rejoined(learner, site->key[0]))
            continue;
        if (word != original)
            patch(learner, site->key[0], word);
    }
    return status;
}

cw_status patches_apply(cw_capture *capture, const struct kernel_part *parts, size_t count)
{
    struct patch_learner learner = {
        .code.image = &capture->image, .parts = parts, .part_count = count};
    cw_status status = learn(&learner, capture);
    free(learner.code.forms.items);
    free(learner.code.values.items);
    map_free(&learner.code.sites);
    map_free(&learner.code.next_stops);
    map_free(&learner.conditions);
    map_free(&learner.all_sites);
    map_free(&learner.seen);
    map_free(&learner.entries);
    free(learner.is_contradicted);
    free(learner.waiting.items);
    return status == CW_ERROR_MEMORY ? capture_out_of_memory(capture)
                                     : capture_check_read(capture, status, "the trace");
}
