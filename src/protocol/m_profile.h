/* M-profile exceptions, which each protocol numbers in its own way. */
#ifndef PROTOCOL_M_PROFILE_H
#define PROTOCOL_M_PROFILE_H

#include <corewalk/event.h>

enum {
    M_PROFILE_FIRST_INTERRUPT = 16,
    M_PROFILE_EXCEPTIONS = 512,
};

/* The exception that IPSR calls `ipsr` and the protocol calls `number`, with no return address. */
static inline cw_exception m_profile_exception(unsigned ipsr, unsigned number)
{
    static const char *const names[M_PROFILE_FIRST_INTERRUPT] = {
        [1] = "Reset",         [2] = "NMI",        [3] = "HardFault",   [4] = "MemManage",
        [5] = "BusFault",      [6] = "UsageFault", [7] = "SecureFault", [11] = "SVCall",
        [12] = "DebugMonitor", [14] = "PendSV",    [15] = "SysTick",
    };
    cw_exception exception = {CW_NO_ADDRESS, "IRQ", (uint16_t)number, -1, 0};
    if (ipsr >= M_PROFILE_FIRST_INTERRUPT)
        exception.interrupt = (int16_t)(ipsr - M_PROFILE_FIRST_INTERRUPT);
    else
        exception.name = names[ipsr] ? names[ipsr] : "reserved";
    return exception;
}

#endif
