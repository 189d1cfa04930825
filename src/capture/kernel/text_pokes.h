/* Changes that a kernel made to its code during a recording, each at a known time. */
#ifndef CAPTURE_KERNEL_TEXT_POKES_H
#define CAPTURE_KERNEL_TEXT_POKES_H

#include "image/image.h"

/* One word of one change. Code that was made or freed has no old or no new word. */
struct poked_word {
    uint64_t address;
    uint32_t version; /* how many changes there have been once this one is made */
    uint8_t old[4], new[4];
    bool has_old, has_new;
};

/* Zeroed, there are none. */
struct text_pokes {
    ARRAY(uint64_t) times;          /* of the changes, in order */
    ARRAY(struct poked_word) words; /* by address, and then by version */
    bool are_timed;                 /* by the clock that the capture tells time in */
};

/* With this bit a space is the kernel's, and its other bits are a version. */
#define SPACE_OF_POKED_KERNEL (UINT32_C(1) << 30)

/* Changes are added in the order of time, and then sorted. False if out of memory. */
bool text_pokes_add(struct text_pokes *pokes, uint64_t time, uint64_t address, const uint8_t *bytes,
                    size_t old_size, size_t new_size);
void text_pokes_sort(struct text_pokes *pokes);

/* The kernel's space at a time. If that is not known, it is 0, and no changed word has code. */
uint32_t text_pokes_space(const struct text_pokes *pokes, uint64_t time);

/* As image_find, for such a space. */
bool text_pokes_find(const struct text_pokes *pokes, const struct image *image, uint32_t space,
                     uint64_t address, struct region *region);

void text_pokes_free(struct text_pokes *pokes);

#endif
