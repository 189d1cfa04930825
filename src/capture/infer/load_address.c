/* Finds where position-independent images were loaded.
 *
 * Trace gives an address where a block starts: after a call, at a function, after a branch. Loading
 * keeps the low 12 bits, so each address votes for the pages of the image that have a waypoint just
 * before that offset. The decoder then tries the best bases. */
#include <gelf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "capture/defaults.h"
#include "capture/infer/inference.h"
#include "capture/kernel/kaslr.h"
#include "flow/instruction.h"

enum {
    PAGE = 4096,
    MOST_ADDRESSES = 2048,
    MOST_VOTES = 1 << 17, /* for one image */
    CANDIDATES = 8,
    LEAST_RANGES = 8,
    MOST_COPIES = 4, /* each process has its own base */
    /* Wrong code can be walked for hundreds of conditional branches before it objects. */
    RANGES_PER_MISMATCH = 1000,
    CONVINCING_RANGES = 4000,
    SMALL_IMAGE = 8 * PAGE, /* an image this small has so few bases that one address may decide */
    /* Roughly the logarithm of how much likelier each is at the right base than at another. */
    AFTER_CALL = 3,
    AFTER_WAYPOINT = 2,
    AFTER_OTHER = -1,
    KERNEL_VOTES = 16 * AFTER_CALL,
};

struct traced_addresses {
    struct map set; /* the value is 1 once an image covers it */
    bool failed;
};

struct base_candidate {
    uint64_t bias; /* from where it was linked */
    int64_t votes;
};

static bool is_movable(const struct given_image *given)
{
    GElf_Ehdr header;
    return given->address == CW_NO_ADDRESS && given->module->elf &&
           gelf_getehdr(given->module->elf, &header) &&
           (header.e_type == ET_DYN || header.e_type == ET_REL);
}

/* Runs every source that traces instructions until one is stopped, and adds up the walks. */
static struct trial_result run_all(struct inference *inference)
{
    struct trial_result sum = {0};
    for (size_t i = 0; i < inference->id_count && !sum.abandoned; i++) {
        const struct protocol_fit *fit = &inference->fits[inference->ids[i]];
        if (!fit->found || !protocol_has_flow(fit->reading.source.protocol))
            continue;
        /* Assume a return stack: it does no harm if the unit had none. */
        cw_source source = fit->reading.source;
        source.registers[CW_TRCCONFIGR] |= ETM4_RETURN_STACK;
        source.registers[CW_ETMCR] |= PTM_RETURN_STACK;
        struct trial_result result =
            trial_decode(&inference->decoder, &source,
                         whole_stream(id_stream_of(inference, inference->ids[i])), NO_LIMIT);
        sum.ranges += result.ranges;
        sum.mismatches += result.mismatches;
        sum.abandoned = result.abandoned;
    }
    return sum;
}

static bool collect(void *observer, const cw_event *event)
{
    struct traced_addresses *addresses = observer;
    if (event->type == CW_EVENT_GAP && event->gap.reason == CW_GAP_NO_IMAGE)
        addresses->failed |= !map_get(&addresses->set, event->gap.address, 0);
    return addresses->set.entries.count < MOST_ADDRESSES;
}

static void cover(struct traced_addresses *addresses, const cw_module *module, uint64_t base)
{
    for (size_t i = 0; i < addresses->set.entries.count; i++) {
        struct map_entry *entry = &addresses->set.entries.items[i];
        entry->value |= module_extent(module, entry->key[0] - base + module->link_base) != NULL;
    }
}

static int vote_of(struct instruction instruction, unsigned size)
{
    if (instruction.size != size || instruction.waypoint == CW_WAYPOINT_NONE)
        return AFTER_OTHER;
    return waypoint_is_call(instruction.waypoint) ? AFTER_CALL : AFTER_WAYPOINT;
}

/* The vote for a block that starts after these four bytes. */
static int vote(const uint8_t *before, bool aarch64)
{
    static const struct waypoint_options usual = {0};
    const uint32_t a64_padding = 0xd503201f; /* NOP, as between functions */
    uint32_t word = (uint32_t)load(before, 4);
    if (aarch64)
        return word == a64_padding ? AFTER_WAYPOINT : vote_of(a64_classify(word, 0, &usual), 4);
    int wide = vote_of(t32_classify((uint16_t)word, word >> 16, 0, &usual), 4);
    int narrow = vote_of(t32_classify(word >> 16, 0, 0, &usual), 2);
    int arm = word >> 28 == 0xe ? vote_of(a32_classify(word, 0, &usual), 4) : AFTER_OTHER;
    return MAX(wide, MAX(narrow, arm));
}

static uint64_t code_size(const cw_module *module)
{
    uint64_t size = 0;
    for (size_t i = 0; i < module->code.count; i++)
        size += module->code.items[i].size;
    return size;
}

static bool count_votes(struct map *votes, const cw_module *module,
                        const struct traced_addresses *addresses)
{
    bool aarch64 = gelf_getclass(module->elf) == ELFCLASS64;
    uint64_t alignment = is_kernel_proper(module) ? KASLR_ALIGNMENT : PAGE;
    uint64_t pages = 1 + code_size(module) / alignment, open = 0, taken = 0;
    for (size_t i = 0; i < addresses->set.entries.count; i++)
        open += !addresses->set.entries.items[i].value;
    uint64_t stride = 1 + open / MAX(MOST_VOTES / pages, 32);
    for (size_t i = 0; i < addresses->set.entries.count; i++) {
        const struct map_entry *address = &addresses->set.entries.items[i];
        if (address->value || taken++ % stride ||
            (alignment != PAGE && address->key[0] < LOWEST_KERNEL_ADDRESS))
            continue;
        for (size_t j = 0; j < module->code.count; j++) {
            const struct code_extent *extent = &module->code.items[j];
            for (uint64_t at = (address->key[0] - extent->address) % alignment; at < extent->size;
                 at += alignment) {
                uint64_t *sum = map_get(votes, address->key[0] - extent->address - at, 0);
                if (!sum)
                    return false;
                *sum +=
                    at < 4 ? AFTER_CALL : vote(module->bytes + extent->offset + at - 4, aarch64);
            }
        }
    }
    return true;
}

/* Stores the bases with most votes, best first. False if out of memory. */
static bool find_best_bases(struct base_candidate best[CANDIDATES], const cw_module *module,
                            const struct traced_addresses *addresses)
{
    struct map votes = {0};
    bool counted = count_votes(&votes, module, addresses);
    for (size_t i = 0; i < votes.entries.count; i++) {
        struct base_candidate rising = {votes.entries.items[i].key[0],
                                        (int64_t)votes.entries.items[i].value};
        for (size_t rank = 0; rank < CANDIDATES; rank++) {
            if (rising.votes > best[rank].votes) {
                struct base_candidate passed = best[rank];
                best[rank] = rising;
                rising = passed;
            }
        }
    }
    map_free(&votes);
    return counted;
}

/* Ends a trial decode as soon as the base is clearly right or wrong. */
static bool until_clear(void *observer, const cw_event *event)
{
    struct trial_result *seen = observer;
    seen->ranges += event->type == CW_EVENT_RANGE;
    seen->mismatches += event->type == CW_EVENT_GAP && event->gap.reason == CW_GAP_IMAGE_MISMATCH;
    return seen->ranges < CONVINCING_RANGES &&
           seen->mismatches < CONVINCING_RANGES / RANGES_PER_MISMATCH;
}

/* How many ranges the trace walks in an image at a base; 0 if it contradicts it. */
static uint64_t walk(struct inference *inference, const cw_module *module, uint64_t base)
{
    struct trial_decoder *decoder = &inference->decoder;
    struct space space = {0};
    decoder->failed |= !space_add_image(&space, module, base);
    trial_decoder_set_code(decoder, &space);
    decoder->observe = until_clear;
    decoder->observer = &(struct trial_result){0};
    struct trial_result result = run_all(inference);
    decoder->observe = NULL;
    trial_decoder_set_code(decoder, NULL);
    space_free(&space);
    return result.ranges >= LEAST_RANGES + RANGES_PER_MISMATCH * result.mismatches ? result.ranges
                                                                                   : 0;
}

/* The base of one copy of an image, or CW_NO_ADDRESS. */
static uint64_t find_base(struct inference *inference, struct traced_addresses *addresses,
                          const cw_module *module, int64_t least_votes, int64_t *votes)
{
    struct base_candidate best[CANDIDATES] = {0};
    addresses->failed |= !find_best_bases(best, module, addresses);
    uint64_t base = CW_NO_ADDRESS, longest = 0;
    /* A kernel's patches would fail any trial, but it has few bases for the votes to choose from.
     */
    if (is_kernel_proper(module) && best[0].votes >= MAX(least_votes, KERNEL_VOTES) &&
        best[0].votes >= 2 * best[1].votes) {
        *votes = best[0].votes;
        cover(addresses, module, module->link_base + best[0].bias);
        return module->link_base + best[0].bias;
    }
    for (size_t i = 0; i < CANDIDATES && longest < CONVINCING_RANGES &&
                       best[i].votes >= MAX(least_votes, best[0].votes / 2);
         i++) {
        uint64_t ranges = walk(inference, module, module->link_base + best[i].bias);
        if (ranges > longest) {
            longest = ranges;
            base = module->link_base + best[i].bias;
            *votes = best[i].votes;
        }
    }
    if (longest)
        cover(addresses, module, base);
    return base;
}

static cw_status place(struct inference *inference, struct traced_addresses *addresses,
                       size_t index)
{
    cw_capture *capture = inference->capture;
    cw_module *module = capture->given.items[index].module;
    cw_status status = CW_OK;
    int64_t votes = 0;
    for (int copy = 0; status == CW_OK && copy < MOST_COPIES; copy++) {
        int64_t least = copy                               ? MAX(votes / 4, 8 * AFTER_CALL)
                        : code_size(module) <= SMALL_IMAGE ? AFTER_WAYPOINT
                                                           : 2 * AFTER_WAYPOINT;
        uint64_t base = find_base(inference, addresses, module, least, &votes);
        if (base == CW_NO_ADDRESS)
            break;
        if (!copy)
            capture->given.items[index].address = base;
        else if (!ARRAY_PUSH(capture->given, (struct given_image){module, base}))
            return capture_out_of_memory(capture);
        status = report_setting(capture, "image",
                                capture_text(capture, "%s@0x%" PRIx64, module->path, base));
    }
    if (status != CW_OK || capture->given.items[index].address != CW_NO_ADDRESS)
        return status;
    return capture_note(
        capture, "load-address",
        "If this very build ran, give its load base, as in /proc/PID/maps, with --image "
        "FILE@ADDRESS.",
        "%s can be loaded anywhere, and no address in the sample of the trace fits it; it is left "
        "where it was linked.",
        module->path);
}

/* The largest image goes first: it has the most evidence, and leaves the fewest addresses to
 * mislead the others. */
static size_t next_to_place(const cw_capture *capture, const bool *done, size_t count)
{
    size_t largest = count;
    for (size_t i = 0; i < count; i++)
        if (!done[i] && is_movable(&capture->given.items[i]) &&
            (largest == count ||
             capture->given.items[i].module->size > capture->given.items[largest].module->size))
            largest = i;
    return largest;
}

static bool gather_addresses(struct inference *inference, struct traced_addresses *addresses)
{
    const cw_capture *capture = inference->capture;
    struct space fixed = {0};
    for (size_t i = 0; i < capture->given.count; i++) {
        const struct given_image *given = &capture->given.items[i];
        addresses->failed |=
            !is_movable(given) && !space_add_image(&fixed, given->module, given->address);
    }
    trial_decoder_set_code(&inference->decoder, &fixed);
    inference->decoder.observe = collect;
    inference->decoder.observer = addresses;
    run_all(inference);
    inference->decoder.observe = NULL;
    trial_decoder_set_code(&inference->decoder, NULL);
    space_free(&fixed);
    return addresses->set.entries.count;
}

cw_status infer_load_addresses(struct inference *inference)
{
    cw_capture *capture = inference->capture;
    size_t count = capture->given.count;
    bool *done = calloc(count + 1, sizeof *done);
    struct traced_addresses addresses = {.failed = !done};
    cw_status status = CW_OK;
    if (done && next_to_place(capture, done, count) < count &&
        gather_addresses(inference, &addresses)) {
        for (size_t next;
             status == CW_OK && (next = next_to_place(capture, done, count)) < count;) {
            done[next] = true;
            status = place(inference, &addresses, next);
        }
    }
    free(done);
    map_free(&addresses.set);
    return addresses.failed ? capture_out_of_memory(capture) : status;
}
