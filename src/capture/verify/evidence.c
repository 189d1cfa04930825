#include "capture/verify/evidence.h"

#include "capture/builder.h"
#include "flow/instruction.h"

enum {
    NO_SITE = 0,
    LONGEST_REACH = 1 << 12, /* a branch that goes further has left the function */
};

struct traced_address {
    uint64_t offset, address;
    uint32_t view;
    bool is_arbitrary; /* as after an exception or a gap: it need not start a block */
};

/* One source's walk since the last address that its trace gave. */
struct walk {
    ARRAY(struct traced_address) addresses; /* those that the walk has yet to come to */
    size_t next;
    bool next_is_arbitrary;
    uint64_t syncs;
    uint32_t period;
    uint8_t pieces_near_sync;

    uint32_t origin; /* the site of that address, counted from 1 */
    uint64_t origin_address;
    uint32_t reach;
    bool was_called;  /* the origin is a function's entry */
    bool has_left;    /* the origin's function */
    bool has_faulted; /* since the origin */
    bool has_had_gap; /* so its return stack may lack entries */
    cw_range last;    /* it has no instructions if a gap or an exception came after it */
    uint8_t isa;
};

bool evidence_open(struct evidence *evidence, const cw_capture *capture)
{
    *evidence = (struct evidence){
        capture, .walks = calloc(capture->sources.count + 1, sizeof *evidence->walks)};
    return evidence->walks;
}

void evidence_close(struct evidence *evidence)
{
    for (size_t i = 0; evidence->walks && i < evidence->capture->sources.count; i++)
        free(evidence->walks[i].addresses.items);
    free(evidence->walks);
    free(evidence->sites.items);
    map_free(&evidence->index);
}

void evidence_restart(struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->capture->sources.count; i++) {
        struct walk *walk = &evidence->walks[i];
        *walk = (struct walk){{walk->addresses.items, 0, walk->addresses.capacity},
                              .next_is_arbitrary = true,
                              .syncs = walk->syncs,
                              .period = ++evidence->periods};
    }
}

/* NULL where there is no code. The pointer lasts until the next call. */
static struct site *site_at(struct evidence *evidence, uint32_t view, uint64_t address)
{
    const uint8_t *code;
    if (!image_code(&evidence->capture->image, view, address, &code))
        return NULL;
    uint64_t *number = map_get(&evidence->index, (uintptr_t)code, 0);
    if (number && !*number) {
        cw_location location = cw_capture_locate(evidence->capture, view, address);
        if (ARRAY_PUSH(evidence->sites,
                       (struct site){location.module, code, location.address, .visits = 0}))
            *number = evidence->sites.count;
    }
    evidence->failed |= !number || !*number;
    return number && *number ? &evidence->sites.items[*number - 1] : NULL;
}

void evidence_add_address(struct evidence *evidence, const cw_event *event)
{
    if (event->source == CW_NO_SOURCE)
        return;
    struct walk *walk = &evidence->walks[event->source];
    if (event->type == CW_EVENT_GAP && event->gap.reason == CW_GAP_NO_IMAGE) {
        if (walk->next == walk->addresses.count)
            walk->next = walk->addresses.count = 0;
        struct traced_address traced = {event->offset, event->gap.address, event->view,
                                        walk->next_is_arbitrary};
        evidence->failed |= !ARRAY_PUSH(walk->addresses, traced);
        walk->next_is_arbitrary = false;
    } else if (event->type == CW_EVENT_GAP) {
        evidence->bad_packets += event->gap.reason == CW_GAP_BAD_PACKET;
        walk->next_is_arbitrary = true;
    } else if (event->type == CW_EVENT_EXCEPTION || event->type == CW_EVENT_EXCEPTION_RETURN ||
               event->type == CW_EVENT_TRACE_ON || event->type == CW_EVENT_UNKNOWN_PATH) {
        walk->next_is_arbitrary = true;
    }
}

void evidence_count_syncs(struct evidence *evidence, size_t source, uint64_t syncs)
{
    struct walk *walk = &evidence->walks[source];
    if (syncs != walk->syncs) {
        walk->period = ++evidence->periods;
        walk->pieces_near_sync = 2;
    } else if (walk->pieces_near_sync) {
        walk->pieces_near_sync--;
    }
    walk->syncs = syncs;
}

/* What compilers put between functions, and what kernels patch calls over. */
static bool is_padding(const uint8_t *code, size_t size, cw_isa isa)
{
    uint32_t word = (uint32_t)load(code, size);
    if (isa == CW_ISA_T32)
        return (uint16_t)word == 0xbf00 || (uint16_t)word == 0x46c0 || word == 0x8000f3af;
    return !word || (isa == CW_ISA_A64 ? word == 0xd503201f : word == 0xe320f000);
}

static bool ends_block(const uint8_t *code, size_t size, cw_isa isa)
{
    static const struct waypoint_options options = {.m_profile = true, .barriers = true};
    uint32_t word = (uint32_t)load(code, size);
    struct instruction instruction = isa == CW_ISA_A64 ? a64_classify(word, 0, &options)
                                     : isa == CW_ISA_A32
                                         ? a32_classify(word, 0, &options)
                                         : t32_classify(word, word >> 16, 0, &options);
    return instruction.size == size &&
           (instruction.waypoint != CW_WAYPOINT_NONE || is_padding(code, size, isa));
}

/* Whether the image has a function's start here, or else the end of a block just before. */
static bool looks_like_block(const cw_capture *capture, const struct traced_address *traced,
                             cw_isa isa)
{
    cw_location location = cw_capture_locate(capture, traced->view, traced->address);
    if (location.function && location.function->start == location.address)
        return true;
    const uint8_t *code;
    size_t size = cw_capture_code(capture, traced->view, traced->address - 4, &code);
    if (size <= 4)
        return true;
    if (size >= 8 && is_padding(code + 4, 4, isa) && is_padding(code, 4, isa))
        return false;
    return ends_block(code, 4, isa) || (isa == CW_ISA_T32 && ends_block(code + 2, 2, isa));
}

static bool branched(const cw_range *range)
{
    return range->instructions && range->flags & CW_RANGE_TAKEN &&
           (waypoint_is_direct(range->waypoint) || waypoint_is_indirect(range->waypoint));
}

static bool awaits_target(const struct walk *walk)
{
    return branched(&walk->last) && waypoint_is_indirect(walk->last.waypoint);
}

static void note_period(struct site *site, uint32_t period)
{
    site->periods += site->last_period != period;
    site->first_period = site->first_period ? site->first_period : period;
    site->last_period = period;
}

/* The walk has come to an address in the trace. `walked` says that it goes on from there. */
static void arrive(struct evidence *evidence, const cw_event *event,
                   const struct traced_address *traced, bool walked)
{
    struct walk *walk = &evidence->walks[event->source];
    struct site *site = site_at(evidence, traced->view, traced->address);
    bool is_target = awaits_target(walk);
    /* An ETMv3 syncs at any instruction; the others do so between blocks. */
    bool is_arbitrary =
        traced->is_arbitrary ||
        (walk->pieces_near_sync && !is_target &&
         evidence->capture->sources.items[event->source].protocol == CW_PROTOCOL_ETM3);
    if (site && site->open_exceptions) {
        site->open_exceptions--;
        is_arbitrary = true;
    }
    bool was_expected = site && site->open_calls;
    bool was_reached = walked && walk->last.instructions && !is_target;

    if (walk->origin && walk->last.instructions) {
        struct site *origin = &evidence->sites.items[walk->origin - 1];
        origin->reach = MAX(origin->reach, walk->reach);
        origin->confirmed += walk->was_called && was_expected && !walk->has_left;
    }
    walk->origin = NO_SITE;
    if (site) {
        site->arbitrary += is_arbitrary;
        if (!site->visits++)
            site->starts_block |= looks_like_block(evidence->capture, traced, walk->isa);
        note_period(site, walk->period);
        if (was_expected || (was_reached && !is_arbitrary)) {
            site->confirmed++;
            evidence->confirmations++;
            walk->period = ++evidence->periods;
        }
        walk->origin = (uint32_t)(site - evidence->sites.items) + 1;
        walk->origin_address = traced->address;
        walk->was_called = is_target && walk->last.waypoint == CW_WAYPOINT_INDIRECT_CALL;
        walk->has_left = false;
        walk->reach = 0;
        walk->has_faulted = !was_expected && !is_arbitrary && is_target &&
                            walk->last.waypoint == CW_WAYPOINT_RETURN;
        site->faults += walk->has_faulted;
    }
    if (was_expected && !walked)
        site->open_calls--;
}

static void add_range(struct evidence *evidence, struct walk *walk, const cw_event *event,
                      bool is_traced)
{
    const cw_range *range = &event->range;
    struct site *site;
    if (branched(&walk->last) && !awaits_target(walk)) {
        if ((site = site_at(evidence, event->view, range->start)))
            site->starts_block = true;
    } else if (is_traced || awaits_target(walk)) {
        if ((site = site_at(evidence, event->view, range->start)) && site->open_calls)
            site->open_calls--;
    }

    if (!is_traced && branched(&walk->last))
        walk->has_left |= walk->last.waypoint != CW_WAYPOINT_BRANCH;
    if (!walk->has_left && range->end - walk->origin_address < LONGEST_REACH)
        walk->reach = MAX(walk->reach, (uint32_t)(range->end - walk->origin_address));

    if (branched(range) && waypoint_is_call(range->waypoint) &&
        (site = site_at(evidence, event->view, range->end))) {
        site->open_calls++;
        site->starts_block = true;
    }
    walk->last = *range;
}

static void add_gap(struct evidence *evidence, struct walk *walk, const cw_event *event)
{
    const cw_gap *gap = &event->gap;
    bool lacks_target = gap->reason == CW_GAP_NO_ADDRESS && awaits_target(walk) &&
                        (walk->last.waypoint != CW_WAYPOINT_RETURN || !walk->has_had_gap);
    if (walk->origin &&
        (lacks_target ||
         gap_may_blame_image(&evidence->capture->sources.items[event->source], gap->reason))) {
        struct site *origin = &evidence->sites.items[walk->origin - 1];
        origin->faults += !walk->has_faulted;
        origin->own_faults +=
            !walk->has_left && !(branched(&walk->last) && walk->last.waypoint == CW_WAYPOINT_CALL);
    }
    walk->has_had_gap |= gap->reason != CW_GAP_NO_SYNC;
    walk->origin = NO_SITE;
    walk->last.instructions = 0;
}

/* Whether an SVC, HVC or SMC of any instruction set comes just before an address. */
static bool follows_system_call(const cw_capture *capture, uint32_t view, uint64_t address)
{
    const uint8_t *code;
    if (cw_capture_code(capture, view, address - 4, &code) < 4)
        return true;
    uint32_t word = (uint32_t)load(code, 4);
    bool in_a64 = (word & 0xffe0001c) == 0xd4000000;
    bool in_a32 = (word & 0x0f000000) == 0x0f000000 || (word & 0x0fd000f0) == 0x01400070;
    bool in_t32 = word >> 24 == 0xdf || (word & 0xf000ffe0) == 0x8000f7e0;
    return in_a64 || in_a32 || in_t32;
}

static void add_exception(struct evidence *evidence, struct walk *walk, const cw_event *event)
{
    uint64_t address = event->exception.return_address;
    struct site *site = site_at(evidence, event->view, address);
    walk->origin = NO_SITE;
    walk->last.instructions = 0;
    if (!site)
        return;
    site->open_exceptions = 1;
    /* Only ETMv4 and ETE have this name, and they trace its return address. */
    if (event->exception.name && strcmp(event->exception.name, "Call") == 0 &&
        !follows_system_call(evidence->capture, event->view, address)) {
        site->visits++;
        site->faults++;
        note_period(site, walk->period);
    }
}

/* A gap may end the walk from one address and come in the packet that starts from the next. */
static bool is_due(const struct walk *walk, const struct traced_address *traced,
                   const cw_event *event)
{
    return traced->offset < event->offset ||
           (traced->offset == event->offset &&
            (event->type == CW_EVENT_RANGE ? event->range.start == traced->address
                                           : awaits_target(walk) || !walk->last.instructions));
}

void evidence_add_walk(struct evidence *evidence, const cw_event *event)
{
    bool is_range = event->type == CW_EVENT_RANGE;
    if (event->source == CW_NO_SOURCE)
        return;
    struct walk *walk = &evidence->walks[event->source];
    if (is_range)
        walk->isa = event->range.isa;
    if (event->type == CW_EVENT_EXCEPTION)
        add_exception(evidence, walk, event);
    if (!is_range && event->type != CW_EVENT_GAP)
        return;

    bool is_traced = false;
    while (!is_traced && walk->next < walk->addresses.count &&
           is_due(walk, &walk->addresses.items[walk->next], event)) {
        const struct traced_address *traced = &walk->addresses.items[walk->next++];
        is_traced = is_range && event->range.start == traced->address;
        arrive(evidence, event, traced, is_traced);
        if (!is_traced)
            walk->last.instructions = 0;
    }
    if (is_range)
        add_range(evidence, walk, event, is_traced);
    else
        add_gap(evidence, walk, event);
}
