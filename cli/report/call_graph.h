/* The report's functions, their callers and callees, and the flame graph. */
#ifndef CLI_CALL_GRAPH_H
#define CLI_CALL_GRAPH_H

#include "report/routine_list.h"

/* Adds the members "function_count", "functions", "calls", "least_total" and "trees". `sites` is
 * NULL or a profile with call sites. `routines` must be empty: the functions take its first places,
 * the most prominent first. Returns how many those are. */
size_t json_call_graph(struct text *text, cw_profile *profile, cw_profile *sites,
                       struct routine_list *routines);

#endif
