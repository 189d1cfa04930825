#include "flow/steps.h"

typedef uint64_t two_words __attribute__((vector_size(16)));

/* A count of cycles takes the range of block 0, which is all zeros, so that telling the two kinds
 * of step apart needs no branch. */
ALWAYS_INLINE void write_events(const struct walker *walker, const uint16_t *places, uint64_t base,
                                const uint32_t *step, size_t count, cw_event *restrict event,
                                bool has_cycles)
{
    _Static_assert(CW_EVENT_RANGE == 0, "the emitter's stamp is a range's");
    _Static_assert(sizeof(cw_event) == 40 && offsetof(cw_event, range.flags) == 39, "the layout");
    static const struct block no_block;
    const struct block *blocks = walker->caches->blocks.blocks;
    uint64_t stamp = load((const uint8_t *)&walker->emitter->stamp, 8);
    blocks = blocks ? blocks : &no_block;
#pragma GCC unroll 4
    for (const uint32_t *end = step + count; step < end; step++, event++) {
        uint64_t value = *step >> STEP_VALUE_SHIFT;
        uint64_t if_cycles = has_cycles ? -(uint64_t)(*step / STEP_IS_CYCLES % 2) : 0;
        uint64_t edge = value & ~if_cycles, type = stamp | (CW_EVENT_CYCLES & if_cycles);
        uint64_t offset = base + places[*step % STEP_INDEX_LIMIT];
        const uint8_t *range = (const uint8_t *)&blocks[edge / 2].range;
        uint64_t rest = load(range + 16, 8) | edge % 2 * CW_RANGE_TAKEN << 56;
        two_words addresses;
        memcpy(&addresses, range, sizeof addresses);
        if (has_cycles)
            addresses |= (two_words){value & if_cycles, 0};

        uint8_t *to = (uint8_t *)event;
        memcpy(to, &type, 8);
        memcpy(to + 8, &offset, 8);
        memcpy(to + 16, &addresses, 16);
        memcpy(to + 32, &rest, 8);
    }
}

void steps_write_events(struct walker *walker, const uint16_t *places, uint64_t base, size_t count)
{
    struct sink *sink = walker->emitter->sink;
    const uint32_t *queue = walker->caches->step_queue;
    size_t fitting = MIN(count, (size_t)(sink->end - sink->next));
    if (walker->caches->has_cycles)
        write_events(walker, places, base, queue, fitting, sink->next, true);
    else
        write_events(walker, places, base, queue, fitting, sink->next, false);
    sink->next += fitting;
    for (size_t i = fitting; i < count; i++)
        write_events(walker, places, base, queue + i, 1, sink_spill(sink), true);
}
