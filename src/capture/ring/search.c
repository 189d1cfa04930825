/* Weighs the evidence for a wrap. A dump is reordered only at a flush that the trace does not go on
 * from, or where its end is proven to run on into its start and there is one clear break. */
#include "capture/defaults.h"
#include "capture/infer/phase.h"
#include "capture/ring/ring.h"
#include "capture/ring/scan.h"
#include "protocol/mtb/mtb.h"

enum {
    /* How far a scan goes to either side of its mark. Where syncs are far apart it grows, to the
     * greater of GROWN_REACH and one part in REACH_SHARE of the dump. */
    LEAST_REACH = 32 << 10,
    GROWN_REACH = 128 << 10,
    REACH_SHARE = 1024,
    FIRST_REACH = 10 << 10, /* holds a sync of two sources at the usual period */
    START_SIZE = 256,       /* enough to see trace come on */
    /* A dump up to this size is searched for stop sequences even if it looks to be in order. */
    SMALL_DUMP = 2 << 20,
    LEAST_MTB_RECORDS = 8,
};

struct pointer_search {
    const struct ring_dump *input;
    struct dump dump;
    struct ring_scanner *scanner;
    uint64_t unit; /* the size of a frame or record; 1 for other bare trace */
    uint64_t reach;
    struct ring *ring;
};

/* The first frame from a position on. */
static uint64_t round_up(const struct pointer_search *search, uint64_t position)
{
    return position + (search->input->phase - position) % search->unit;
}

static uint64_t round_down(const struct pointer_search *search, uint64_t position)
{
    return position - (position - search->input->phase) % search->unit;
}

/* The mark of a scan around an offset. It is one time round, so that there is room before it. */
static uint64_t mark_of(const struct pointer_search *search, uint64_t offset)
{
    return search->dump.size + offset;
}

static const struct scan_result *scan_around(const struct pointer_search *search, uint64_t offset)
{
    uint64_t mark = mark_of(search, offset);
    /* Frames keep their phase from one time round to the next only if the size is whole frames. */
    if (search->dump.size % search->unit && offset) {
        uint64_t from = round_up(search, offset - MIN(offset, search->reach));
        uint64_t to = MIN(offset + search->reach, search->dump.size);
        return ring_scanner_scan(search->scanner,
                                 (struct stretch){mark_of(search, from), to - from}, mark);
    }
    uint64_t from = round_up(search, mark - search->reach);
    return ring_scanner_scan(search->scanner, (struct stretch){from, mark + search->reach - from},
                             mark);
}

static void set_order(const struct pointer_search *search, enum ring_order order,
                      uint64_t newest_end, uint64_t oldest)
{
    uint64_t size = search->dump.size;
    search->ring->order = order;
    search->ring->oldest = oldest % size;
    search->ring->size = size - (oldest - newest_end);
}

/* What is known of the trace that follows a stop sequence. */
enum sequel {
    SEQUEL_SOUND, /* it starts with a sync, or goes on from before; or this is no stop sequence */
    SEQUEL_UNKNOWN,
    SEQUEL_STALE,
};

/* Beyond a seam or barrier that changes the phase, plain data can look like padding. */
static bool is_in_phase(const struct pointer_search *search, const struct formatter_stop *stop)
{
    unsigned phase = stop->start % FRAME_SIZE;
    uint64_t from = stop->end - MIN(stop->end, SMALL_DUMP);
    return phase_at(&search->dump, stop->end - MIN(stop->end, PROBE_SIZE), phase) == phase &&
           !find_syncs(&search->dump, (struct stretch){from, stop->end - from}, phase);
}

static enum sequel judge_stop(const struct pointer_search *search,
                              const struct formatter_stop *stop, bool *has_later_sync)
{
    bool is_bare = search->unit == 1;
    if (!is_bare && !is_in_phase(search, stop))
        return SEQUEL_SOUND;
    struct ring_crossing crossing =
        scan_around(search, is_bare ? stop->start : stop->end)->crossing;
    *has_later_sync = crossing.next_sync && crossing.next_sync < 2 * search->dump.size;
    if (is_bare) {
        bool resumes = crossing.next_sync == mark_of(search, stop->end);
        return crossing.starts_packet && crossing.is_broken && !resumes ? SEQUEL_STALE
                                                                        : SEQUEL_SOUND;
    }
    if (crossing.starts_trace || (crossing.starts_sync && !crossing.is_broken))
        return SEQUEL_SOUND;
    if (stop->precedes_stray_data || crossing.is_broken)
        return SEQUEL_STALE;
    return crossing.is_proven || crossing.is_walked || crossing.is_on_period ? SEQUEL_SOUND
                                                                             : SEQUEL_UNKNOWN;
}

/* The stop sequences after which the trace is not to be trusted. */
struct flushes {
    struct formatter_stop stale[MOST_STOPS], unknown;
    size_t stale_count, unknown_count;
    bool has_later_sync; /* than the first that is stale */
};

static struct flushes judge_stops(const struct pointer_search *search, const struct stops *stops)
{
    struct flushes flushes = {0};
    for (size_t i = 0; i < stops->count; i++) {
        bool has_later_sync = false;
        enum sequel sequel = judge_stop(search, &stops->list[i], &has_later_sync);
        if (sequel == SEQUEL_STALE) {
            flushes.has_later_sync |= !flushes.stale_count && has_later_sync;
            flushes.stale[flushes.stale_count++] = stops->list[i];
        } else if (sequel == SEQUEL_UNKNOWN) {
            flushes.unknown = stops->list[i];
            flushes.unknown_count++;
        }
    }
    return flushes;
}

static void end_at(const struct pointer_search *search, const struct formatter_stop *stop)
{
    set_order(search, RING_WRAPPED, search->unit == 1 ? stop->start : stop->end, stop->end);
}

/* A buffer that was not cleared keeps earlier captures beyond the newest, which is the first. */
static void order_by_flushes(const struct pointer_search *search, const struct flushes *flushes,
                             bool ends_flushed)
{
    struct ring *ring = search->ring;
    const struct formatter_stop *first = flushes->stale;
    bool is_newest = search->ring->starts_trace || (flushes->stale_count == 1 && !ends_flushed);
    if (search->ring->starts_trace && !flushes->has_later_sync) {
        ring->order = RING_UNFILLED;
        ring->size = search->unit == 1 ? first->start : first->end;
        return;
    }
    if (is_newest)
        end_at(search, first);
    else
        ring->order = RING_DOUBTFUL;
    for (size_t i = is_newest; i < flushes->stale_count; i++)
        ring->cuts[ring->cut_count++] = flushes->stale[i].end;
    if (search->ring->starts_trace)
        ring->cuts[ring->cut_count++] = 0;
}

/* Narrows `seam` to what it shares with another break, in whichever time round that is. */
static bool intersect(struct trace_break *seam, const struct trace_break *other, uint64_t size)
{
    for (uint64_t lap = 0; lap <= 2 * size; lap += size) {
        uint64_t from = MAX(seam->from + size, other->from + lap);
        uint64_t to = MIN(seam->to + size, other->to + lap);
        if (from < to) {
            seam->from = from - size;
            seam->to = to - size;
            seam->signs |= other->signs;
            return true;
        }
    }
    return false;
}

/* Finds the one break that explains all the sure signs. Lesser signs elsewhere are damage, unless
 * they are where the file's end meets its start. */
static bool find_seam(const struct scan_result *result, uint64_t size, unsigned sure_signs,
                      struct trace_break *seam)
{
    const struct trace_break *end = result->breaks + result->break_count;
    *seam = (struct trace_break){0};
    for (const struct trace_break *found = result->breaks; found < end; found++)
        if (!found->spans_mark && found->signs > seam->signs)
            *seam = *found;
    if (!(seam->signs & sure_signs))
        return false;
    unsigned rivals = seam->signs & sure_signs;
    for (const struct trace_break *found = result->breaks; found < end; found++)
        if (!intersect(seam, found, size) && (found->spans_mark || found->signs & rivals))
            return false;
    return true;
}

static const struct scan_result *scan_all(const struct pointer_search *search)
{
    uint64_t from = search->input->phase, size = search->dump.size;
    return ring_scanner_scan(search->scanner, (struct stretch){from, size - from + search->reach},
                             size);
}

/* The file's end is proven to run on into its start, so there is a break somewhere within. */
static void order_by_breaks(const struct pointer_search *search, const struct flushes *flushes)
{
    const struct scan_result *result = scan_all(search);
    struct trace_break seam;
    /* The packet in which a break shows may start before the write pointer. */
    if (find_seam(result, search->dump.size, BREAK_TIME | BREAK_SPACING, &seam))
        set_order(search, RING_BRACKETED, round_down(search, seam.from),
                  round_up(search, seam.to + LONGEST_PACKET));
    else if (!result->break_count && flushes->unknown_count == 1)
        end_at(search, &flushes->unknown);
    else
        search->ring->order = RING_DOUBTFUL;
}

/* In a ring that is not a whole number of frames, the phase changes at the write pointer. */
static bool order_by_phase(const struct pointer_search *search)
{
    uint64_t newest_end = search->input->phase_end, oldest = search->input->second_phase_start;
    uint64_t size = search->dump.size;
    if (!oldest || (oldest - size - search->input->phase) % FRAME_SIZE)
        return false;
    uint64_t from = MAX(oldest, size - search->reach);
    from += (oldest - from) % FRAME_SIZE;
    struct stretch ends = {from, size - from + MIN(newest_end, search->reach)};
    ring_scanner_learn_periods(search->scanner, ends);
    struct ring_crossing joint = ring_scanner_scan(search->scanner, ends, size)->crossing;
    if (!joint.is_proven || joint.is_broken || joint.follows_break)
        return false;
    set_order(search, RING_BRACKETED, newest_end, oldest);
    return true;
}

static bool ends_with_flush(const struct pointer_search *search)
{
    uint64_t second = search->input->second_phase_start;
    if (search->unit == FRAME_SIZE)
        return frames_end_padded(&search->dump, second ? second : search->input->phase);
    return search->ring->size < search->dump.size || trailing_zeros(&search->dump) >= FRAME_SIZE;
}

static void add_stops(const struct pointer_search *search, uint64_t from, uint64_t to,
                      struct stops *stops)
{
    from = round_up(search, from);
    to = search->input->phase_end ? MIN(to, search->input->phase_end) : to;
    if (from < to)
        find_stops(&search->dump, search->input->buffer.framing, (struct stretch){from, to - from},
                   stops);
}

/* What the trace shows where the file's end meets its start. */
static struct ring_crossing scan_joint(struct pointer_search *search)
{
    uint64_t size = search->dump.size, limit = MIN(MAX(size / REACH_SHARE, GROWN_REACH), size);
    /* Most large dumps are in order, and a short scan shows that. */
    if (size > SMALL_DUMP && size % search->unit == 0) {
        uint64_t from = round_up(search, size - FIRST_REACH);
        struct stretch ends = {from, size - from + FIRST_REACH};
        struct ring_crossing joint = ring_scanner_scan(search->scanner, ends, size)->crossing;
        if (joint.is_broken && !joint.is_sound)
            return joint;
    }
    for (;; search->reach = MIN(4 * search->reach, limit)) {
        struct stretch start = {search->input->phase, MIN(3 * search->reach, size + search->reach)};
        if (ring_scanner_learn_periods(search->scanner, start) || search->reach == limit)
            break;
    }
    return size % search->unit ? (struct ring_crossing){0} : scan_around(search, 0)->crossing;
}

/* For a dump that cannot be reordered, and that does not start or end as one in order would. */
static enum ring_order weigh_doubt(const struct pointer_search *search,
                                   const struct ring_crossing *joint, const struct flushes *flushes)
{
    if (joint->is_proven || joint->follows_break ||
        (!joint->is_broken && flushes->unknown_count == 1))
        return RING_DOUBTFUL;
    bool may_run_on = !joint->is_broken && (joint->is_walked || joint->is_on_period);
    return may_run_on && search->dump.size <= SMALL_DUMP && scan_all(search)->break_count
               ? RING_DOUBTFUL
               : RING_PRESUMED;
}

/* A sink's own RAM is a power of two in size, and an ETR's buffer is whole pages. In a tight loop
 * the two ends of a dump can join by chance, and lost bytes would then pass for a write pointer. */
static bool is_buffer_size(uint64_t size)
{
    return is_power_of_two(size) || size % ETR_PAGE_SIZE == 0;
}

/* A large dump is read through only if its two ends give cause. */
static void search_packets(struct pointer_search *search)
{
    struct ring *ring = search->ring;
    uint64_t size = search->dump.size;
    bool is_small = size <= SMALL_DUMP, ends_flushed = ends_with_flush(search);
    ring->starts_trace =
        ring_scanner_scan(search->scanner, (struct stretch){size, START_SIZE}, size)
            ->crossing.starts_trace;
    if (ring->starts_trace ? !is_small : !ends_flushed && order_by_phase(search))
        return;

    struct stops stops = {0};
    add_stops(search, 0, is_small ? size : LEAST_REACH, &stops);
    if (!is_small)
        add_stops(search, size - LEAST_REACH, size, &stops);
    /* A formatter that pads all the time may have done so at the end by chance. */
    bool is_settled = ends_flushed && (ring->starts_trace || !stops.are_common);
    if (is_settled && !stops.count)
        return;
    struct ring_crossing joint = scan_joint(search);
    if (!is_small && !is_settled && (joint.is_sound || !joint.is_broken)) {
        stops = (struct stops){0};
        add_stops(search, 0, size, &stops);
    }

    struct flushes flushes = judge_stops(search, &stops);
    if (flushes.stale_count)
        order_by_flushes(search, &flushes, ends_flushed);
    else if (is_settled)
        return;
    else if (ring->starts_trace) /* which it also does after any stretch that is not traced */
        ring->order = joint.is_on_period || joint.is_proven ? RING_PRESUMED : RING_IN_ORDER;
    else if (joint.is_timed || (joint.is_proven && is_buffer_size(size)))
        order_by_breaks(search, &flushes);
    else
        ring->order = weigh_doubt(search, &joint, &flushes);
}

/* An MTB's size is a power of two. It has no syncs or time, so the code is all the evidence. */
static void search_records(struct pointer_search *search)
{
    uint64_t size = search->dump.size;
    if (!is_power_of_two(size) || size < LEAST_MTB_RECORDS * MTB_RECORD_SIZE ||
        trailing_zeros(&search->dump) >= MTB_RECORD_SIZE)
        return;
    search->reach = 2 * MTB_RECORD_SIZE;
    const struct scan_result *result = scan_all(search);
    const struct ring_crossing *joint = &result->crossing;
    struct trace_break seam;
    search->ring->starts_trace = joint->starts_trace;
    search->ring->ends_are_apart = joint->is_broken;
    if (joint->is_walked && find_seam(result, size, BREAK_WALK, &seam))
        set_order(search, RING_WRAPPED, seam.to, seam.to);
    else if (joint->is_walked || (joint->starts_trace && result->break_count))
        search->ring->order = RING_DOUBTFUL;
    else if (!joint->is_broken && !joint->starts_trace)
        search->ring->order = RING_PRESUMED;
}

static bool open_search(struct pointer_search *search, const struct ring_dump *input,
                        struct ring *ring)
{
    uint64_t size = input->file->size;
    *search = (struct pointer_search){
        .input = input,
        .dump = {input->file, size, 0},
        .scanner = ring_scanner_new(input->capture, &input->buffer, input->file),
        .unit = input->buffer.framing == CW_FRAMING_FRAMES ? FRAME_SIZE
                : ring_dump_is_mtb(input)                  ? MTB_RECORD_SIZE
                                                           : 1,
        .reach = MIN(LEAST_REACH, size),
        .ring = ring,
    };
    return search->scanner;
}

bool ring_is_searchable(const struct ring_dump *dump)
{
    bool has_flow = false;
    for (size_t i = 0; i < dump->buffer.source_count; i++)
        has_flow |= protocol_has_flow(
            cw_capture_source(dump->capture, dump->buffer.first_source + i)->protocol);
    cw_framing framing = dump->buffer.framing;
    return has_flow && (framing == CW_FRAMING_FRAMES || framing == CW_FRAMING_BARE) &&
           dump->file->size >= 2 * FRAME_SIZE;
}

bool ring_trim_stop(const struct ring_dump *dump, struct ring *ring)
{
    struct dump in_order = {dump->file, dump->file->size, ring->oldest};
    if (dump->buffer.framing != CW_FRAMING_BARE || ring_dump_is_mtb(dump) ||
        !ring_is_searchable(dump) || ring->size < in_order.size)
        return true;
    uint64_t zeros = trailing_zeros(&in_order), size = in_order.size - zeros - 1;
    uint8_t last = 0;
    if (!zeros || !dump_read(&in_order, size, &last, 1) || last != 1)
        return true;
    struct pointer_search search;
    if (!open_search(&search, dump, ring))
        return false;
    /* `01 00` alone is a packet of ETMv4. */
    if (zeros > 1 &&
        scan_around(&search, (ring->oldest + size) % in_order.size)->crossing.starts_packet)
        ring->size = size;
    return ring_scanner_free(search.scanner);
}

bool ring_search(const struct ring_dump *dump, struct ring *ring)
{
    *ring = (struct ring){RING_IN_ORDER, .size = dump->file->size};
    if (!ring_is_searchable(dump))
        return true;
    struct pointer_search search;
    if (!ring_trim_stop(dump, ring) || !open_search(&search, dump, ring))
        return false;
    if (ring_dump_is_mtb(dump))
        search_records(&search);
    else
        search_packets(&search);
    return ring_scanner_free(search.scanner);
}
