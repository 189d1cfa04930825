/* The tight loops over the packets that make up nearly all trace: atoms, addresses, commits and
 * cycle counts. Each stops, having changed nothing, at a packet that needs more care. */
#include "flow/stride.h"
#include "flow/walk.h"
#include "protocol/etm4/fields.h"
#include "protocol/etm4/state.h"

/* The stream and the address history, held in registers. */
struct intake {
    const struct stream *stream;
    const uint8_t *next, *limit;
    uint64_t base;
    uint64_t history[3];
    uint64_t payload_bytes;
};

ALWAYS_INLINE struct intake intake_begin(const struct source *source)
{
    const uint64_t *history = ((const struct etm4_state *)source->state)->history.locations;
    const struct stream *stream = source->stream;
    return (struct intake){stream, stream->bytes + stream->next, stream->bytes + source->limit,
                           stream->base, .history = {history[0], history[1], history[2]}};
}

ALWAYS_INLINE void intake_end(const struct intake *intake, struct source *source)
{
    uint64_t *history = ((struct etm4_state *)source->state)->history.locations;
    history[0] = intake->history[0];
    history[1] = intake->history[1];
    history[2] = intake->history[2];
    uint32_t next = (uint32_t)(intake->next - source->stream->bytes);
    source->emitter.totals->packets += next - source->stream->next - intake->payload_bytes;
    source->stream->next = next;
}

ALWAYS_INLINE uint64_t intake_offset(const struct intake *intake)
{
    return intake->base + intake->stream->places[intake->next - intake->stream->bytes];
}

ALWAYS_INLINE bool intake_has_payload(const struct intake *intake, size_t size)
{
    /* The header is known to be there. */
    return (__builtin_constant_p(size) && !size) || LIKELY(intake->next + size < intake->limit);
}

ALWAYS_INLINE void intake_pass(struct intake *intake, size_t payload_size)
{
    intake->payload_bytes += payload_size;
    intake->next += 1 + payload_size;
}

ALWAYS_INLINE void intake_pass_address(struct intake *intake, struct etm4_address address)
{
    etm4_remember_address(intake->history, address.location);
    intake_pass(intake, address.size);
}

/* False unless a whole Target Address packet comes next. */
ALWAYS_INLINE bool intake_address(const struct intake *intake, unsigned header,
                                  struct etm4_address *address)
{
    unsigned form = header - ETM4_FIRST_ADDRESS_HEADER;
    if (form >= 16 || !etm4_is_address_form(form))
        return false;
    *address = etm4_read_address(intake->history, form, intake->next + 1);
    return intake_has_payload(intake, address->size);
}

/* Whether only addresses and cycle counts come between this atom packet and another. If so, no
 * Mispredict can turn its last atom. */
ALWAYS_INLINE bool intake_atoms_are_final(const struct intake *intake, const struct source *source)
{
    const struct etm4_state *state = source->state;
    struct intake ahead = *intake;
    for (ahead.next++; ahead.next < ahead.limit;) {
        unsigned header = *ahead.next;
        struct etm4_address address;
        if (header >= ETM4_FIRST_ATOM_HEADER)
            return true;
        if (intake_address(&ahead, header, &address))
            ahead.next += 1 + address.size;
        else if (etm4_is_cycle_count(header))
            ahead.next += 1 + etm4_read_cycle_count(&state->unit, 0, ahead.next).payload_size;
        else
            break;
    }
    return false;
}

ALWAYS_INLINE bool stride_over_address(struct stride *stride, struct intake *intake,
                                       unsigned header, unsigned mode)
{
    struct etm4_address address;
    if (!intake_address(intake, header, &address))
        return false;
    /* A branch is counted at once, so no later address may correct this one. */
    const uint8_t *after = intake->next + 1 + address.size;
    if (mode & STRIDE_COUNTS && stride->counts_branches &&
        (after == intake->limit || *after < ETM4_FIRST_ATOM_HEADER))
        return false;
    if (UNLIKELY(!stride_target(stride, address.location, mode)))
        return false;
    intake_pass_address(intake, address);
    return true;
}

ALWAYS_INLINE bool stride_over_cycle_count(struct stride *stride, struct intake *intake,
                                           struct source *source, unsigned mode)
{
    const struct etm4_state *state = source->state;
    struct etm4_cycle_count count =
        etm4_read_cycle_count(&state->unit, state->history.cycle_threshold, intake->next);
    if (!intake_has_payload(intake, count.payload_size) ||
        !(state->history.info & ETM4_INFO_CYCLE_COUNTS))
        return false;
    if (!(mode & STRIDE_COUNTS))
        stride_emit(stride, CW_EVENT_CYCLES, intake_offset(intake))->cycles = count.cycles;
    source->emitter.totals->cycles += count.cycles.count;
    intake_pass(intake, count.payload_size);
    return true;
}

/* The hot loop: no speculation, and code that is known. */
ALWAYS_INLINE void stride_over_packets(struct source *source, unsigned mode)
{
    enum {
        MATCH_0 = ETM4_FIRST_ADDRESS_HEADER + ETM4_MATCH_0,
        MATCH_1 = ETM4_FIRST_ADDRESS_HEADER + ETM4_MATCH_1,
        MATCH_2 = ETM4_FIRST_ADDRESS_HEADER + ETM4_MATCH_2,
        SHORT = ETM4_FIRST_ADDRESS_HEADER + ETM4_SHORT_IS0,
    };
    struct stride stride;
    if (!stride_begin(&stride, &source->walker))
        return;
    struct intake intake = intake_begin(source);
    uint32_t atoms_left = 1;

    while (LIKELY(intake.next < intake.limit)) {
        unsigned header = *intake.next;
        if (header >= ETM4_FIRST_ATOM_HEADER) {
            if (UNLIKELY(!stride_has_room(&stride, mode) ||
                         !intake_atoms_are_final(&intake, source)))
                break;
            size_t code = header - ETM4_FIRST_ATOM_HEADER;
            uint32_t left = stride_atoms(&stride, code, intake_offset(&intake), mode);
            intake_pass(&intake, 0);
            if (LIKELY(left == 1))
                continue;
            atoms_left = left;
            break;
        }
        /* The commonest addresses are named, so that each gets code of its own. */
        bool taken;
        if (header == SHORT)
            taken = stride_over_address(&stride, &intake, SHORT, mode);
        else if (header == MATCH_1)
            taken = stride_over_address(&stride, &intake, MATCH_1, mode);
        else if (header == MATCH_2)
            taken = stride_over_address(&stride, &intake, MATCH_2, mode);
        else if (header == MATCH_0)
            taken = stride_over_address(&stride, &intake, MATCH_0, mode);
        else if (etm4_is_cycle_count(header))
            taken = stride_has_room(&stride, mode) &&
                    stride_over_cycle_count(&stride, &intake, source, mode);
        else
            taken = stride_over_address(&stride, &intake, header, mode);
        if (UNLIKELY(!taken))
            break;
    }

    intake_end(&intake, source);
    stride_end(&stride);
    if (atoms_left > 1) {
        source->emitter.stamp.offset = stream_offset(source->stream, source->stream->next - 1);
        walker_atoms(&source->walker, atoms_left);
        walker_charge(&source->walker, 1);
    }
}

STRIDE_VARIANTS(stride_over_packets)

/* Passes as many as seven atom packets that another follows, without a branch. */
ALWAYS_INLINE void intake_pass_atoms(struct intake *intake)
{
    uint64_t bytes = load(intake->next, sizeof bytes);
    uint64_t others = ~(bytes & bytes << 1) & 0x8080808080808080;
    ptrdiff_t count = others ? __builtin_ctzll(others) / 8 : 8;
    intake->next += MAX(MIN(count, intake->limit - intake->next) - 1, 0);
}

/* Code that cannot be followed: its atoms say nothing, and each address is tried in turn. */
static void pass_over_lost_code(struct source *source)
{
    struct walker *walker = &source->walker;
    struct intake intake = intake_begin(source);
    const uint8_t *charged = intake.next;
    while (intake.next < intake.limit && !sink_full(source->emitter.sink)) {
        unsigned header = *intake.next;
        struct etm4_address address;
        if (header >= ETM4_FIRST_ATOM_HEADER) {
            if (!intake_atoms_are_final(&intake, source))
                break;
            if (walker->state.position != POSITION_LOST) {
                walker_charge(walker, intake.next - charged);
                charged = intake.next;
                source->emitter.stamp.offset = intake_offset(&intake);
                if (!walk_miss_again(walker))
                    walker_atoms(walker, etm4_atoms[header - ETM4_FIRST_ATOM_HEADER]);
            }
            intake_pass(&intake, 0);
            if (walker->state.loss == NO_LOSS)
                break;
            if (walker->state.position == POSITION_LOST)
                intake_pass_atoms(&intake);
        } else if (intake_address(&intake, header, &address)) {
            walker_tentative_target(walker, address.location);
            intake_pass_address(&intake, address);
        } else {
            break;
        }
    }
    walker_charge(walker, intake.next - charged);
    intake_end(&intake, source);
}

ALWAYS_INLINE struct element *queue_packet(struct etm4_state *state, const struct intake *intake,
                                           enum element_kind kind, uint32_t weight, size_t bytes)
{
    struct element *element = queue_push(&state->queue, weight, state->unit.max_speculation);
    element_init(element, intake_offset(intake), kind, weight);
    element->bytes = bytes;
    return element;
}

/* Returns how many atoms there are. */
ALWAYS_INLINE uint32_t queue_atoms(struct etm4_state *state, const struct intake *intake,
                                   uint32_t atoms, unsigned code, size_t bytes)
{
    uint32_t weight = atom_count(atoms);
    struct element *element = queue_packet(state, intake, ELEMENT_ATOMS, weight, bytes);
    element->atoms.final = element->atoms.first = atoms;
    element->atoms.code = code;
    state->progress.discarded = false;
    return weight;
}

/* Consumes a packet that leaves no element of its own. */
ALWAYS_INLINE void pass_behind_queue(struct queue *queue, struct intake *intake, size_t size)
{
    queue_at(queue, queue->back - 1)->bytes += 1 + size;
    intake_pass(intake, size);
}

/* Speculative trace: fills the queue, for etm4_release to empty. True if it took anything. */
static bool gather(struct source *source)
{
    enum {
        COMMIT = 0x2d,
        ENOUGH = QUEUE_SIZE / 4
    };
    struct etm4_state *state = source->state;
    struct queue *queue = &state->queue;
    struct intake intake = intake_begin(source);
    const uint8_t *start = intake.next;
    uint32_t newest_atoms = 0;
    while (intake.next < intake.limit && queue->back - queue->front < ENOUGH) {
        unsigned header = *intake.next;
        struct etm4_address address;
        if (header >= ETM4_FIRST_ATOM_HEADER) {
            unsigned code = header - ETM4_FIRST_ATOM_HEADER;
            newest_atoms += queue_atoms(state, &intake, etm4_atoms[code], code, 1);
            intake_pass(&intake, 0);
        } else if (header == COMMIT) {
            uint32_t count;
            size_t size = etm4_read_number(intake.next + 1, 5, &count) - intake.next - 1;
            if (!intake_has_payload(&intake, size) || count > queue->depth || !queue->depth)
                break;
            queue_commit(queue, count);
            pass_behind_queue(queue, &intake, size);
        } else if (intake_address(&intake, header, &address)) {
            queue_packet(state, &intake, ELEMENT_TARGET_ADDRESS, 0, 1 + address.size)
                ->address.location = address.location;
            intake_pass_address(&intake, address);
        } else if (etm4_is_correction(header)) {
            /* It must leave a speculative atom, so that what has been released cannot matter. */
            struct etm4_correction correction = etm4_read_correction(intake.next);
            uint32_t added = atom_count(correction.atoms | 1);
            uint32_t depth = MIN(queue->depth + added, state->unit.max_speculation);
            if (!intake_has_payload(&intake, correction.payload_size) ||
                correction.cancel >= MIN(depth, newest_atoms + added))
                break;
            if (added)
                queue_atoms(state, &intake, correction.atoms, 0, 0);
            queue_cancel(queue, correction.cancel);
            if (correction.mispredict)
                queue_mispredict(queue);
            newest_atoms += added - correction.cancel;
            pass_behind_queue(queue, &intake, correction.payload_size);
        } else {
            break;
        }
    }
    intake_end(&intake, source);
    return intake.next != start;
}

bool etm4_hurry(struct source *source)
{
    struct etm4_state *state = source->state;
    if (source->options->monitor || !state->progress.has_info ||
        state->unaddressed.kind != ELEMENT_NOTHING || source->stream->next < STREAM_SLACK)
        return false;
    if (state->unit.max_speculation)
        return gather(source);
    if (!queue_is_empty(&state->queue)) {
        /* Nothing can cancel the atom that comes next, so what waits for it may go. */
        const struct stream *stream = source->stream;
        state->progress.flushing = !source->options->opencsd.hold_elements &&
                                   stream->next < source->limit &&
                                   stream->bytes[stream->next] >= ETM4_FIRST_ATOM_HEADER;
        return state->progress.flushing;
    }
    if (source->walker.state.loss != NO_LOSS)
        pass_over_lost_code(source);
    if (source->walker.state.loss == NO_LOSS)
        stride_over_packets_variants[stride_mode(&source->walker)](source);
    return false;
}
