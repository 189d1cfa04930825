/* Which architecture a trace unit has, by its own registers. */
#ifndef PROTOCOL_ARCHITECTURE_H
#define PROTOCOL_ARCHITECTURE_H

#include <corewalk/source.h>

#include "base/compiler.h"

/* TRCDEVARCH, if it is given, tells ETMv4 from ETE whatever the label says: simpleperf labels every
 * unit that has the register as ETE. */
static inline cw_protocol source_true_protocol(const cw_source *source)
{
    enum {
        ARCHID_ETM4 = 0x4a13,
        ARCHID_ETE = 0x5a13,
    };
    if (source->protocol != CW_PROTOCOL_ETM4 && source->protocol != CW_PROTOCOL_ETE)
        return source->protocol;
    unsigned architecture = bits(source->registers[CW_TRCDEVARCH], 15, 0);
    return architecture == ARCHID_ETM4  ? CW_PROTOCOL_ETM4
           : architecture == ARCHID_ETE ? CW_PROTOCOL_ETE
                                        : source->protocol;
}

#endif
