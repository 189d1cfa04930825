/* The report's timeline: the longest calls of each thread, and each source's threads and
 * exceptions. It takes a profile's steps as they come, and has a fixed size. */
#ifndef CLI_TIMELINE_H
#define CLI_TIMELINE_H

#include "report/routine_list.h"

struct report_timeline;

/* The profile must keep steps and measure latency. */
struct report_timeline *report_timeline_new(cw_profile *profile);
void report_timeline_free(struct report_timeline *timeline);

/* Reads the profile's steps so far. `self` is the timeline. */
void report_timeline_take_steps(void *self);

/* Adds the member "timeline". Its times count from the origin that is returned. */
uint64_t json_timeline(struct text *text, struct report_timeline *timeline,
                       struct routine_list *routines);

#endif
