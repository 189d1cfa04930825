/* Counts that wait for the end of the trace, because their code may yet be judged wrong. */
#ifndef READER_HELD_COUNTS_H
#define READER_HELD_COUNTS_H

#include "capture/verify/wrong_code.h"

/* Zeroed, it is empty. Equal counts are added up, so it does not grow with the trace. */
struct held_counts {
    ARRAY(cw_event) events;
    struct map index; /* from a hash of an event to one more than its place */
};

/* Takes a range's or a branch's count. False if out of memory. */
bool held_counts_add(struct held_counts *held, const cw_event *event);

/* Ends the adding, and drops the counts of wrong code from `events`. */
void held_counts_finish(struct held_counts *held, const struct wrong_code *wrong);

/* Leaves it empty. */
void held_counts_free(struct held_counts *held);

#endif
