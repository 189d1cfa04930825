/* Lists calls in order, with their durations, as the trace is decoded. */
#ifndef CLI_CALL_ORDER_H
#define CLI_CALL_ORDER_H

#include "common/command.h"

/* In the order of the command's formats. */
enum order_format {
    ORDER_TEXT,
    ORDER_JSON,
    ORDER_CSV,
};

/* Shows `depth` levels. Returns the exit status. */
int list_calls_in_order(const struct options *options, struct output *output,
                        enum order_format format, uint64_t depth);

#endif
