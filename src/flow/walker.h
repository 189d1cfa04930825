/* The careful walker follows one source through the code, as its protocol's elements direct, and
 * checks the trace against the image as it goes. It handles every case. The fast path
 * (fast_path.h) only repeats what this has done before. */
#ifndef FLOW_WALKER_H
#define FLOW_WALKER_H

#include "flow/code_cache.h"
#include "flow/opencsd_style.h"
#include "flow/return_stack.h"

#define HALTED_DETAIL "trace after a Debug halt, with no sync"

enum position {
    POSITION_UNKNOWN,  /* the trace has yet to say */
    POSITION_LOST,     /* the same, and a gap has said why */
    POSITION_AWAITED,  /* an indirect branch was taken; its target comes next, or is a return */
    POSITION_GIVEN,    /* the trace gave the location, and nothing has run from it */
    POSITION_PRESUMED, /* execution goes on from the location unless the trace gives another */
    POSITION_REACHED,  /* the walk came to the location */
};

enum {
    NO_LOSS = CW_GAP_REASON_COUNT
};

/* Where a source has got to. It refers to no block, so it outlasts the caches and can pass from
 * one thread to another. */
struct walker_state {
    uint64_t location; /* when awaited, the address of the branch */
    uint8_t position;
    uint8_t loss; /* cw_gap_reason: why nothing has been walked lately, or NO_LOSS */
    bool has_context;
    bool resynchronising; /* a periodic sync has yet to give its address */
    bool halted;          /* in Debug state, so trace that tells of instructions is older trace */
    bool branch_is_call;  /* the one that is awaited; only if `calls_may_return` */
    /* While a later address may replace `location`: the position that the walk was in, awaited or
     * reached, and its location there. Otherwise POSITION_UNKNOWN. */
    uint8_t prior_position;
    uint64_t prior_location;
    uint32_t branch_view;
    uint32_t missing_view; /* of the last gap, which may outlast its context */
    uint64_t missing_address;
    uint64_t timestamp;
    cw_context context;
    struct code_view selection;
    struct return_stack return_stack;
};

struct walker {
    struct code_cache *cache;
    struct emitter *emitter;
    const struct opencsd_style *opencsd;
    const void *buffer;

    struct walker_config config;
    struct walker_caches *caches; /* NULL if there is no flow, or no memory */
    struct recorder *recorder;    /* usually NULL; see recorder.h */
    struct walker_state state;
};

/* Sets how the trace unit works; it may be called again if that changes. */
void walker_start(struct walker *walker, struct walker_config config);

/* Whether two walkers will treat the same elements alike. */
bool walkers_agree(const struct walker *first, const struct walker *second);

/* Elements that imply instructions. */

/* Up to 31 atoms: oldest in bit 0, 1 for E, under a stop bit. */
void walker_atoms(struct walker *walker, uint32_t atoms);
/* One atom. The return stack takes a call that was first traced as taken, whatever came of it. */
void walker_atom(struct walker *walker, bool taken, bool first_traced_as_taken);
enum {
    EXCEPTION_FROM_T32 = 1,
    EXCEPTION_AFTER_UNTRACED_N = 2, /* branches that were not taken may have no atom */
    EXCEPTION_MAY_BE_IMPRECISE = 4, /* a return address that the walk cannot reach is no fault */
};
/* Runs up to the return address, if there is one, and reports the exception. */
void walker_exception(struct walker *walker, const cw_exception *exception, unsigned flags);
/* Runs up to a waypoint that was taken, past any that were not. */
void walker_source_address(struct walker *walker, uint64_t location);
/* Runs past the waypoints before an address, none of which branched. */
void walker_run_straight(struct walker *walker, uint64_t address);
/* Runs straight through the instruction at `location`, after which the PC was `next`. */
void walker_jump(struct walker *walker, uint64_t location, uint64_t next);
/* Runs `count` instructions, 0 if not known, whose path was not traced, and goes on at `next`,
 * which may be CW_NO_ADDRESS. */
void walker_q(struct walker *walker, uint32_t count, uint64_t next);

/* ETMv3 counts instructions. All those of a *run* passed their conditions, except perhaps its last.
 */
enum {
    RUN_GOES_ON = 0, /* more may be added to it */
    RUN_STOPS = 1,
    RUN_FAILS = 2,   /* its last instruction failed its condition */
    RUN_EXCEPTS = 4, /* an exception follows, so its last instruction may be undefined */
};
/* Reports the first range of a run, and returns how many instructions that accounts for: all, if
 * it meets a gap, and none if the run goes on and has yet to fill a block. */
uint32_t walker_run(struct walker *walker, uint32_t count, unsigned ending);
/* PTM's waypoint update: runs through the instruction that holds an address, which is no waypoint.
 */
void walker_run_through(struct walker *walker, uint64_t address);

/* Elements that say where and when. */

/* The cycles that the last range took. */
void walker_cycles(struct walker *walker, uint32_t count);
void walker_target(struct walker *walker, uint64_t location);
/* The same, but another address may replace this one until something runs from it. Only then is
 * it checked against the walk, or counted as the target of an indirect branch. */
void walker_tentative_target(struct walker *walker, uint64_t location);
/* IDs that `context` lacks stay as they were. Its ISA counts only if the walk cannot tell. */
void walker_context(struct walker *walker, const cw_context *context);
void walker_timestamp(struct walker *walker, const cw_timestamp *timestamp);
void walker_trace_on(struct walker *walker, cw_trace_on_reason reason);
/* A periodic sync: the trace unit has emptied its return stack. */
void walker_sync(struct walker *walker);
/* Execution goes on somewhere that the trace has yet to give. */
void walker_leave(struct walker *walker);
/* The processor has entered Debug state. Nothing is walked until trace comes on, or a sync. */
void walker_halt(struct walker *walker);
/* Reports a gap after which the address is not known. Nor is the context, but for a discard. */
void walker_break(struct walker *walker, cw_gap_reason reason, const char *detail);

/* Charges trace to the last gap, if nothing has been walked since. */
static inline void walker_charge(struct walker *walker, size_t bytes)
{
    const struct walker_state *state = &walker->state;
    if (state->loss == NO_LOSS)
        return;
    walker->emitter->totals->losses[state->loss].bytes += bytes;
    if (state->loss == CW_GAP_NO_IMAGE)
        statistics_add_missing(walker->emitter->statistics, state->missing_view,
                               state->missing_address, bytes);
}

static inline bool walker_in_aarch64(const struct walker *walker)
{
    return walker->state.context.flags & CW_CONTEXT_AARCH64;
}

/* Whether the walker knows where it is, or has just taken an indirect branch. */
static inline bool walker_is_on_track(const struct walker *walker)
{
    const struct walker_state *state = &walker->state;
    return state->has_context && state->position >= POSITION_AWAITED &&
           state->position != POSITION_PRESUMED;
}

#endif
