/* Searches for a source's register values. It changes one field at a time, and keeps each change
 * that makes the trial decode better. */
#ifndef CAPTURE_INFER_REGISTER_SEARCH_H
#define CAPTURE_INFER_REGISTER_SEARCH_H

#include "capture/infer/trial_decode.h"
#include "capture/options.h"

/* A guess at a source's settings, with the result of its trial decode. */
struct register_reading {
    cw_source source;
    struct trial_result result;
};

struct register_search {
    struct trial_decoder *decoder;
    const struct capture_options *options; /* settings that the user gave are never changed */
    struct excerpt excerpt;
    bool core_is_known;
    bool has_itm;          /* among the dump's other sources */
    uint64_t effort_limit; /* no trial starts once the decoder's effort reaches this */
    /* Added to the cost of any reading that has no fewer faults than the best. */
    uint64_t change_penalty;
    struct register_reading best;
    bool has_moved; /* `best` is no longer the first guess */
    /* Readings that fit as well as the best, and give another result. */
    cw_source alternatives[4];
    size_t alternative_count;
};

/* Whether it is an ETMv3 or PTM in cycle-accurate mode. */
bool is_cycle_accurate(const cw_source *source);

/* Runs the first trial decode, with `best.source`. */
void register_search_start(struct register_search *search);

/* Makes a candidate the best if it is better, and says whether it was. */
bool register_search_try(struct register_search *search, const cw_source *candidate);

/* Improves the best reading until no single change helps. Fields that affect only the walk are
 * tried only if there is code. */
void register_search_improve(struct register_search *search);

/* Searches only the depth of speculation, and whether cycle counts commit. Returns whether the
 * best reading changed. Unless the excerpt is the whole trace, it allows for deeper speculation
 * than the excerpt shows. */
bool register_search_speculation(struct register_search *search, bool is_whole);

/* The search assumes an A profile unless it finds an M. Only A64 proves an A profile, so without
 * that this sets the profile to unknown. */
void register_search_finish_core(struct register_search *search);

#endif
