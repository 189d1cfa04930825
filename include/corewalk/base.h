/* Version, return codes, and the macros that the other headers share.
 *
 * Structs may gain members at their ends. So a function that takes or gives one is an inline
 * wrapper, which passes the sizes that your program was compiled with to a function whose name ends
 * in _sized. Only a binding for another language need call those. docs/library.md has the rules. */
#ifndef COREWALK_BASE_H
#define COREWALK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CW_VERSION "0.2.0"

#ifdef __cplusplus
#define CW_API extern "C" __attribute__((visibility("default")))
#else
#define CW_API __attribute__((visibility("default")))
#endif

/* An enumeration and its names come from one list of X(CONSTANT, "name") rows. */
#define CW_ENUMERATOR(constant, name) constant,

/* Return codes are for misuse, memory and I/O. Damaged trace is an event, not a failure. */
#define CW_STATUSES(X)                                 \
    X(CW_OK, "success")                                \
    X(CW_ERROR_ARGUMENT, "invalid argument")           \
    X(CW_ERROR_MEMORY, "out of memory")                \
    X(CW_ERROR_IO, "input or output failed")           \
    X(CW_ERROR_FORMAT, "input not understood")         \
    X(CW_ERROR_INTERRUPTED, "interrupted by a signal") \
    X(CW_ERROR_CHANGED, "it changed while it was being read")
typedef enum cw_status {
    CW_STATUSES(CW_ENUMERATOR)
} cw_status;

CW_API const char *cw_status_name(cw_status status);

/* The version of the library that is running, which may be later than CW_VERSION. */
CW_API const char *cw_version(void);

#define CW_NO_ADDRESS UINT64_MAX

#endif
