/* The frames of a call stack at one moment, as crash.h and diff.h give them. */
#ifndef COREWALK_FRAME_H
#define COREWALK_FRAME_H

#include <corewalk/symbols.h>

#define CW_FRAME_KINDS(X)                                                                      \
    X(CW_FRAME_FUNCTION, "function")                                                           \
    X(CW_FRAME_INLINED, "inlined")     /* its code is part of the next frame's */              \
    X(CW_FRAME_TAIL_CALLER, "tail")    /* it jumped to the frame before, and will not go on */ \
    X(CW_FRAME_EXCEPTION, "exception") /* `function` is its name */                            \
    X(CW_FRAME_OMITTED, "omitted")     /* stands for `count` frames of a very deep stack */    \
    X(CW_FRAME_GAP, "gap")             /* only in a history; `function` is the gap's reason */
typedef enum cw_frame_kind {
    CW_FRAME_KINDS(CW_ENUMERATOR)
} cw_frame_kind;

typedef struct cw_frame {
    cw_frame_kind kind;
    /* As a debugger shows it: the current instruction of the innermost frame and of one that took
     * an exception, and otherwise the address after the call. CW_NO_ADDRESS if it is not known. */
    uint64_t address;
    const cw_module *module; /* may be NULL */
    uint64_t module_address; /* the same address as it was linked */
    const char *function;    /* NULL if there is no symbol */
    const char *file;        /* NULL if there is no line */
    uint32_t line;           /* in a caller, that of the call */
    uint64_t count;          /* of equal frames in a row, as in recursion; in a history, of runs */
} cw_frame;

/* Why a stack goes no further out than it does. */
#define CW_STACK_BASES(X)                                                                       \
    X(CW_BASE_ENTRY, "entry")             /* its outermost function was seen to begin */        \
    X(CW_BASE_TRACE_START, "trace-start") /* its callers were entered before the trace began */ \
    X(CW_BASE_GAP, "gap")                 /* they were lost at a gap */                         \
    X(CW_BASE_MOVED, "moved")             /* the thread went on on another processor */
typedef enum cw_stack_base {
    CW_STACK_BASES(CW_ENUMERATOR)
} cw_stack_base;

CW_API const char *cw_frame_kind_name(cw_frame_kind kind);
CW_API const char *cw_stack_base_name(cw_stack_base base);

#endif
