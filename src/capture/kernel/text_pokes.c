#include "capture/kernel/text_pokes.h"

enum {
    WORD = 4,
    UNKNOWN_VERSION = SPACE_OF_POKED_KERNEL - 1,
};

bool text_pokes_add(struct text_pokes *pokes, uint64_t time, uint64_t address, const uint8_t *bytes,
                    size_t old_size, size_t new_size)
{
    if (address % WORD || pokes->times.count + 1 == UNKNOWN_VERSION)
        return true;
    bool done = ARRAY_PUSH(pokes->times, time);
    for (size_t at = 0; done && at + WORD <= MAX(old_size, new_size); at += WORD) {
        struct poked_word word = {address + at, (uint32_t)pokes->times.count,
                                  .has_old = at + WORD <= old_size,
                                  .has_new = at + WORD <= new_size};
        if (word.has_old)
            memcpy(word.old, bytes + at, WORD);
        if (word.has_new)
            memcpy(word.new, bytes + old_size + at, WORD);
        done = ARRAY_PUSH(pokes->words, word);
    }
    return done;
}

static int compare_words(const void *left, const void *right)
{
    const struct poked_word *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(a->version, b->version);
}

void text_pokes_sort(struct text_pokes *pokes)
{
    ARRAY_SORT(pokes->words, compare_words);
}

uint32_t text_pokes_space(const struct text_pokes *pokes, uint64_t time)
{
    return SPACE_OF_POKED_KERNEL |
           (time ? BISECT(i, 0, pokes->times.count, pokes->times.items[i] <= time)
                 : UNKNOWN_VERSION);
}

bool text_pokes_find(const struct text_pokes *pokes, const struct image *image, uint32_t space,
                     uint64_t address, struct region *region)
{
    const struct poked_word *words = pokes->words.items;
    uint64_t start = address - address % WORD;
    uint32_t version = space & ~SPACE_OF_POKED_KERNEL;
    size_t count = pokes->words.count, first = BISECT(i, 0, count, words[i].address < start);
    if (first < count && words[first].address == start) {
        size_t made =
            BISECT(i, first, count, words[i].address == start && words[i].version <= version);
        const struct poked_word *word = &words[made > first ? made - 1 : first];
        *region = (struct region){start, WORD, made > first ? word->new : word->old};
        return version != UNKNOWN_VERSION && (made > first ? word->has_new : word->has_old);
    }
    if (!image_find(image, 0, address, region))
        return false;
    /* The code between two such words is the same in every version, and so are its blocks. */
    struct mapping between =
        mapping_clip((struct mapping){region->start, region->size, .bytes = region->bytes},
                     first ? words[first - 1].address + WORD : 0,
                     first < count ? words[first].address : UINT64_MAX);
    *region = (struct region){between.start, between.size, between.bytes};
    return true;
}

void text_pokes_free(struct text_pokes *pokes)
{
    free(pokes->times.items);
    free(pokes->words.items);
}
