/* The fast path for trace units that speculate. Common packets go into the queue in bulk, and what
 * has become final comes out in bulk. The rules of speculation are the queue's. */
#include "flow/fast_path.h"
#include "protocol/etm4/fields.h"
#include "protocol/etm4/state.h"

enum {
    COMMIT_HEADER = 0x2d,
    BATCH = QUEUE_SIZE / 4, /* elements */
};

ALWAYS_INLINE struct element *push(struct etm4_state *state, uint64_t offset,
                                   enum element_kind kind, uint32_t weight)
{
    struct element *element = queue_push(&state->queue, weight, state->unit.max_speculation);
    element_init(element, offset, kind, weight);
    return element;
}

/* Returns how many there are. */
ALWAYS_INLINE uint32_t push_atoms(struct etm4_state *state, uint64_t offset, uint32_t atoms)
{
    struct element *element = push(state, offset, ELEMENT_ATOMS, atom_count(atoms));
    element->atoms.final = element->atoms.first = atoms;
    state->progress.discarded = false;
    return atom_count(atoms);
}

/* Returns the packet's size, or 0 if it is one for the interpreter. At least `newest_atoms` of the
 * queue's newest P0 elements are atoms. */
ALWAYS_INLINE size_t queue_packet(struct etm4_state *state, const uint8_t *bytes, size_t available,
                                  uint64_t offset, uint32_t *newest_atoms)
{
    struct queue *queue = &state->queue;
    unsigned header = bytes[0], form = header - ETM4_FIRST_ADDRESS_HEADER;
    if (header >= ETM4_FIRST_ATOM_HEADER) {
        *newest_atoms += push_atoms(state, offset, etm4_atoms[header - ETM4_FIRST_ATOM_HEADER]);
        return 1;
    }
    if (header == COMMIT_HEADER) {
        uint32_t count;
        size_t size = etm4_read_number(bytes + 1, 5, &count) - bytes;
        return size <= available && queue->depth && count <= queue->depth &&
                       queue_commit(queue, count)
                   ? size
                   : 0;
    }
    if (form < 16 && etm4_is_address_form(form)) {
        const struct etm4_address_row *row = etm4_address_row(form, bytes + 1);
        if (row->size >= available)
            return 0;
        uint64_t *history = state->history.locations;
        etm4_remember_address(history, etm4_read_address(row, history, bytes + 1));
        push(state, offset, ELEMENT_TARGET_ADDRESS, 0)->address.location = history[0];
        return 1 + row->size;
    }
    if (!etm4_is_correction(header))
        return 0;

    /* A speculative atom must be left, so that what has been released cannot matter. */
    struct etm4_correction correction = etm4_read_correction(bytes);
    uint32_t added = atom_count(correction.atoms | 1);
    uint32_t depth = MIN(queue->depth + added, state->unit.max_speculation);
    if (correction.payload_size >= available ||
        correction.cancel >= MIN(depth, *newest_atoms + added))
        return 0;
    if (added)
        push_atoms(state, offset, correction.atoms);
    *newest_atoms += added - correction.cancel;
    queue_cancel(queue, correction.cancel);
    if (correction.mispredict)
        queue_mispredict(queue);
    return 1 + correction.payload_size;
}

bool etm4_queue_packets(struct source *source)
{
    struct etm4_state *state = source->state;
    struct queue *queue = &state->queue;
    struct stream *stream = source->stream;
    size_t at = stream->next, packets = 0;
    uint32_t newest_atoms = 0;
    for (; at < source->limit && queue->back - queue->front < BATCH; packets++) {
        size_t size = queue_packet(state, stream->bytes + at, source->limit - at,
                                   stream->base + stream->places[at], &newest_atoms);
        if (!size)
            break;
        queue_at(queue, queue->back - 1)->bytes += size;
        at += size;
    }
    stream->next = (uint32_t)at;
    source->emitter.totals->packets += packets;
    return packets;
}

/* A segment's key is an element's atoms above a zero byte, which no packet is. */
static uint32_t atoms_of(uint64_t packets, unsigned number)
{
    return number ? 0 : (uint32_t)(packets >> 8);
}

/* Makes a segment of each atom element at the front of the queue that is final, with the address
 * after it. A segment's index is that of its first element, and `packets` counts P0 elements. */
static void make_batch(struct source *source, struct segment_batch *batch, uint16_t *places)
{
    struct queue *queue = &((struct etm4_state *)source->state)->queue;
    uint64_t base = queue_at(queue, queue->front)->offset;
    bool has_stack = source->walker.config.has_return_stack;
    uint32_t i = 0, walked = 0, committed = MIN(queue->committed, UINT16_MAX);
    struct segment *segment = batch->segments;
    for (; segment < batch->segments + SEGMENT_BATCH; segment++) {
        const struct element *element = queue_at(queue, queue->front + i), *next;
        uint32_t weight = element->weight;
        if (element->kind != ELEMENT_ATOMS || walked + weight >= committed ||
            element->offset - base > UINT16_MAX ||
            (has_stack && element->atoms.final != element->atoms.first))
            break;
        next = queue_at(queue, queue->front + i + 1);
        uint32_t has_address = next->kind == ELEMENT_TARGET_ADDRESS;
        uint64_t size = element->bytes + (uint64_t)(next->bytes & -has_address);
        if (size > SHAPE_SIZE || element->bytes > UINT8_MAX >> SHAPE_ATOMS_SHIFT)
            break;
        places[i] = (uint16_t)(element->offset - base);
        *segment = (struct segment){
            .atoms = replace_low_bits(1U << weight, element->atoms.final, weight) << 8,
            .value = next->address.location,
            .index = (uint16_t)i,
            .packets = (uint16_t)walked,
            .shape = segment_shape(size, element->bytes),
            .end = (uint8_t)(has_address * SEGMENT_ADDRESS),
        };
        i += 1 + has_address;
        walked += weight;
    }
    *segment = (struct segment){.index = (uint16_t)i, .packets = (uint16_t)walked};
    batch->next = 0;
    batch->count = (uint32_t)(segment - batch->segments);
}

void etm4_walk_queue(struct source *source)
{
    struct queue *queue = &((struct etm4_state *)source->state)->queue;
    if (!fast_path_is_open(&source->walker))
        return;
    uint16_t places[FAST_LOOK_BACK + 2 * SEGMENT_BATCH];
    struct segment_batch batch;
    struct segment_reader reader = {places + FAST_LOOK_BACK, queue_at(queue, queue->front)->offset,
                                    .atoms = atoms_of};
    make_batch(source, &batch, places + FAST_LOOK_BACK);
    fast_path_prefetch(&source->walker, &batch);
    fast_path_walk(&source->walker, &batch, &reader);
    queue->front += batch.segments[batch.next].index;
    queue->committed -= batch.segments[batch.next].packets;
}
