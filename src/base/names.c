/* The names of the public enumerations. */
#include <corewalk/crash.h>
#include <corewalk/diff.h>
#include <corewalk/event.h>
#include <corewalk/source.h>

#include "base/compiler.h"

#define NAME(constant, name) name,
#define NAMING_FUNCTION(type, list)                                        \
    const char *type##_name(type value)                                    \
    {                                                                      \
        static const char *const names[] = {list(NAME)};                   \
        return (size_t)value < COUNT_OF(names) ? names[value] : "unknown"; \
    }

/* The headers name each parameter for its type. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
NAMING_FUNCTION(cw_status, CW_STATUSES)
NAMING_FUNCTION(cw_protocol, CW_PROTOCOLS)
NAMING_FUNCTION(cw_framing, CW_FRAMINGS)
NAMING_FUNCTION(cw_core_profile, CW_CORE_PROFILES)
NAMING_FUNCTION(cw_register, CW_REGISTERS)
NAMING_FUNCTION(cw_event_type, CW_EVENT_TYPES)
NAMING_FUNCTION(cw_isa, CW_ISAS)
NAMING_FUNCTION(cw_waypoint, CW_WAYPOINTS)
NAMING_FUNCTION(cw_gap_reason, CW_GAP_REASONS)
NAMING_FUNCTION(cw_trace_on_reason, CW_TRACE_ON_REASONS)
NAMING_FUNCTION(cw_security_state, CW_SECURITY_STATES)
NAMING_FUNCTION(cw_transaction_step, CW_TRANSACTION_STEPS)
NAMING_FUNCTION(cw_exception_step, CW_EXCEPTION_STEPS)
NAMING_FUNCTION(cw_sample_state, CW_SAMPLE_STATES)
NAMING_FUNCTION(cw_frame_kind, CW_FRAME_KINDS)
NAMING_FUNCTION(cw_stack_base, CW_STACK_BASES)
NAMING_FUNCTION(cw_fault_outcome, CW_FAULT_OUTCOMES)
NAMING_FUNCTION(cw_difference_kind, CW_DIFFERENCE_KINDS)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

const char *cw_version(void)
{
    return CW_VERSION;
}
