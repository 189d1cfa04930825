/* Address filters, in the syntax of perf-record(1). */
#ifndef READER_SELECTION_ADDRESS_FILTER_H
#define READER_SELECTION_ADDRESS_FILTER_H

#include "reader/selection/selection.h"

/* Adds the rules of one or more filters. CW_ERROR_FORMAT, with no error set, for bad syntax. */
cw_status address_filter_add(cw_selection *selection, char *text);

/* Addresses that every rule treats alike. */
struct address_span {
    uint64_t length; /* at least 1 */
    unsigned kinds;  /* of the rules that take them in */
};

/* The span that starts at an address. */
struct address_span address_filter_span(const cw_selection *selection, uint32_t view,
                                        uint64_t address);

#endif
