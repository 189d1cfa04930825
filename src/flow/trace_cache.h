/* The trace cache remembers what the careful walker made of a few bytes of trace, so that the next
 * time takes one look-up and no branch that depends on those bytes. It serves every instruction
 * protocol. recorder.h fills it, and fast_path.h reads it. */
#ifndef FLOW_TRACE_CACHE_H
#define FLOW_TRACE_CACHE_H

#include "flow/block_cache.h"

/* A *step* is one event of an entry, in 32 bits: an edge or a count of cycles, and the index of the
 * byte of trace that it came from. */
enum {
    STEP_INDEX_LIMIT = 1 << 9,
    STEP_IS_CYCLES = 1 << 9,
    STEP_VALUE_SHIFT = 10,
    STEP_VALUE_LIMIT = 1 << 22,
    STEP_BURST = 16, /* this many steps can be read from any entry, however few it has */
    ENTRY_STEP_LIMIT = 255,
    ENTRY_CALL_LIMIT = 2,
};

struct trace_key {
    uint64_t location; /* the walker's */
    uint64_t bytes;    /* of trace, or whatever else a protocol packs its atoms as */
    uint64_t state;    /* all else that decides what they mean; see recorder.h. Never 0. */
};

struct trace_entry {
    _Alignas(64) struct trace_key key;
    uint64_t location, state; /* afterwards */
    uint32_t uses;            /* that its edges have yet to count */
    uint32_t first_step;
    uint16_t instructions, cycles;
    uint8_t step_count;
    bool confirms_target; /* no later address can replace the location that it started from */
    uint8_t call_count;
    int32_t returns[ENTRY_CALL_LIMIT]; /* for the return stack, relative to the key's location */
};

/* Zeroed, it is empty. */
struct trace_cache {
    struct trace_entry *entries; /* a hash table, with linear probing */
    unsigned bits;               /* it has 2^bits slots */
    uint32_t count;
    uint64_t collisions; /* since it last grew */
    ARRAY(uint32_t) steps;
    ARRAY(uint32_t) used; /* slots whose entries may have uses */
};

/* Where in a table of 2^(64 - shift) slots a key belongs. */
ALWAYS_INLINE size_t trace_key_home(struct trace_key key, unsigned shift)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    /* The rotation keeps the bytes clear of the bits in which locations differ. */
    return (key.location + key.state + (key.bytes << 24 | key.bytes >> 40)) * golden_ratio >> shift;
}

ALWAYS_INLINE bool trace_keys_equal(struct trace_key a, struct trace_key b)
{
    return !((a.location ^ b.location) | (a.bytes ^ b.bytes) | (a.state ^ b.state));
}

/* The entry for a key, or NULL. One that is found away from its home slot is moved there, so that
 * the fast path need try only that slot. */
struct trace_entry *trace_cache_find(struct trace_cache *cache, struct block_cache *blocks,
                                     uint64_t location, uint64_t bytes, uint64_t state);

ALWAYS_INLINE void trace_cache_use(struct trace_cache *cache, struct trace_entry *entry)
{
    if (UNLIKELY(!entry->uses++))
        cache->used.items[cache->used.count++] = (uint32_t)(entry - cache->entries);
}

/* Makes sure that there is a table of a good size. False if out of memory. */
bool trace_cache_prepare(struct trace_cache *cache, size_t slot_limit);

/* Adds an entry, unless its key is there. A table that is full at `slot_limit` starts again empty.
 * Without memory, nothing is added. */
void trace_cache_add(struct trace_cache *cache, struct block_cache *blocks, size_t slot_limit,
                     const struct trace_entry *entry, const uint32_t *steps);

/* Adds the entries' uses to the counts of their edges. */
void trace_cache_settle(struct trace_cache *cache, struct block_cache *blocks);

/* Drops every entry with its uses, and frees the memory. */
void trace_cache_clear(struct trace_cache *cache);

/* The memory that it uses, in bytes. */
size_t trace_cache_size(const struct trace_cache *cache);

#endif
