/* The parts of images that are not what ran. */
#ifndef CAPTURE_VERIFY_WRONG_CODE_H
#define CAPTURE_VERIFY_WRONG_CODE_H

#include "capture/verify/evidence.h"

#define WRONG_CODE_DETAIL "the image is not what ran here"

struct wrong_part {
    const cw_module *module;
    const uint8_t *start, *end;          /* among the module's bytes */
    uint64_t start_address, end_address; /* as nm gives them, unless at the ends of the bytes */
};

/* Zeroed but for its capture, it is empty. */
struct wrong_code {
    const cw_capture *capture;
    ARRAY(struct wrong_part) parts; /* sorted and disjoint */
};

/* Replaces the parts by those that the evidence condemns. False if out of memory. */
bool wrong_code_judge(struct wrong_code *wrong, const struct evidence *evidence);

/* The part that holds any of `size` bytes from an address, or NULL. */
const struct wrong_part *wrong_code_at(const struct wrong_code *wrong, uint32_t view,
                                       uint64_t address, uint64_t size);

/* Whether an event is a range, a range's count or a branch's count that reaches into a part. */
bool wrong_code_touches(const struct wrong_code *wrong, const cw_event *event);

/* Gives the code of `wrong->capture`, less the parts. It must outlast the provider. */
struct code_provider wrong_code_provider(struct wrong_code *wrong);

#endif
