/* Looks addresses up in a module's line table. */
#ifndef ANALYSIS_LINE_TABLE_H
#define ANALYSIS_LINE_TABLE_H

#include "image/lines.h"

/* As lines_row_at, but `module` may be NULL. */
static inline cw_line_range line_at(const cw_module *module, uint64_t address)
{
    return module ? lines_row_at(module, address)
                  : (cw_line_range){.start = address, .end = UINT64_MAX};
}

#endif
