/* A made-up A64 program with symbols, and the events that running it would give. */
#ifndef SUPPORT_PROGRAM_H
#define SUPPORT_PROGRAM_H

#include <corewalk/corewalk.h>

#include "base/array.h"

/* Each function is FUNCTION_LENGTH instructions, and the next follows at once. */
enum function {
    MAIN,
    A,
    B,
    C,
    HANDLER,
    STUB, /* c@plt */
    SETJMP,
    LONGJMP,
    NAMELESS, /* has no symbol */
    FUNCTION_COUNT,
    FUNCTION_LENGTH = 16,
};

extern const char *const function_names[FUNCTION_COUNT];

struct program {
    cw_capture *capture; /* with two sources */
    ARRAY(cw_event) events;
    uint16_t source; /* of the events to come */
};

void program_begin(struct program *program, cw_core_profile core);
void program_end(struct program *program);

static inline uint64_t address_in(enum function function, unsigned instruction)
{
    return 0x1000 + 4 * (FUNCTION_LENGTH * function + instruction);
}

void program_add(struct program *program, cw_event event);

/* A range whose last instruction was taken. */
void program_run(struct program *program, enum function function, unsigned first, unsigned count,
                 cw_waypoint waypoint);

/* The profile of all the events, given `batch` at a time. */
cw_profile *program_profile(const struct program *program, cw_profile_detail detail, size_t batch);

/* The same for a profile that has been set up. */
void program_add_to(const struct program *program, cw_profile *profile, size_t batch);

/* Every tree, as "main 5x1 (a 2x3, b 1x1)" with each node's own instructions and calls, and " | "
 * between threads. The caller frees it. */
char *describe_trees(cw_profile *profile);

#endif
