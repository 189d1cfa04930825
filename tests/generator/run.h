/* Replays a run file, one block at a time. */
#ifndef GENERATOR_RUN_H
#define GENERATOR_RUN_H

#include "image.h"
#include "instruction.h"
#include "run_format.h"

#include <stddef.h>

/* Instructions that QEMU translated together. Only the last can be a branch or a system call. */
struct block {
    struct location start;
    unsigned count;
    unsigned older;              /* index of the successor that ran less recently */
    struct block *successors[2]; /* NULL until one has run */
    struct block *predicted;     /* for the speculation model, with `confident` */
    bool confident;
    const uint8_t *code;  /* each instruction's size, as a byte, and then its bytes */
    uint8_t it_remaining; /* of an IT block that goes on after this block */
    struct instruction instructions[];
};

struct access {
    const struct instruction *instruction;
    uint64_t address, value;
    unsigned size;
    bool store;
};

/* Whether a conditional instruction passed. Only a Cortex-M's run tells. */
enum outcome {
    OUTCOME_UNKNOWN,
    OUTCOME_PASSED,
    OUTCOME_FAILED,
};

/* Consecutive instructions of one block, and where execution went after them. */
struct step {
    struct block *block, *next_block;
    const struct instruction *first, *last;
    struct location next;
    bool taken;
    const struct access *accesses; /* of these instructions, in order */
    size_t access_count;
    enum outcome outcome;
};

/* What else a system's run says of its latest step. The step may then have no instructions. */
struct system_step {
    unsigned exception; /* as in RUN_EXCEPTION, or 0. The step's `next` is the return address. */
    bool writes_context;
    uint32_t context;
    uint64_t resumes_at; /* the time of the next step if other CPUs run before it, or 0 */
    size_t completed;
    uint64_t return_address;
};

struct run {
    const char *path;
    bool aarch64, has_data, is_system, is_m_profile;
    struct system_step system; /* until the first step, `resumes_at` is when the run starts */
    struct image *images;      /* the program first, unless it has a dynamic linker */
    size_t image_count;
    uint32_t registers[RUN_REGISTER_COUNT]; /* of a Cortex-M, before `current` */
    uint64_t wake_time;                     /* as in the latest RUN_WAKE */

    uint64_t aslr; /* a seed by which to move each file, or 0 */

    const uint8_t *start, *cursor, *end;
    struct classifier *classifier;
    struct block **blocks; /* by number; block 0 stands before the first */
    size_t block_count, defined_count;
    struct block *current;
    unsigned choices; /* what is left of a RUN_SUCCESSORS record */
    struct access *accesses;
    size_t access_count, access_capacity;
};

void run_open(struct run *run, const char *path);
void run_open_moved(struct run *run, const char *path, uint64_t aslr);
void run_close(struct run *run);
void run_rewind(struct run *run);

/* Returns false after the last step. The accesses last until the next call. */
bool run_next(struct run *run, struct step *step);

/* The same, but `next` and `taken` are left to the caller. */
bool run_next_block(struct run *run, struct step *step);

const struct image *run_find_image(const struct run *run, uint64_t address);

/* Cuts the first `count` instructions, fewer than it has, off `step`. */
struct step step_split(struct step *step, size_t count);

static inline size_t step_count(const struct step *step)
{
    return (size_t)(step->last - step->first) + 1;
}

/* The location after an instruction of this step. */
static inline struct location step_after(const struct step *step,
                                         const struct instruction *instruction)
{
    return (struct location){instruction->address + instruction->size, step->block->start.isa};
}

#endif
