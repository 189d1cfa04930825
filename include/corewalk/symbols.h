/* From an event's addresses to threads, files, functions and lines.
 *
 * An address means something only in a *view*: one thread's memory at one moment. Every event
 * carries its view. All of these functions may be called from any thread, and what they return
 * lasts as long as the capture. */
#ifndef COREWALK_SYMBOLS_H
#define COREWALK_SYMBOLS_H

#include <corewalk/capture.h>
#include <corewalk/event.h>

typedef struct cw_thread {
    int32_t pid, tid; /* -1 if not known */
    const char *name; /* may be NULL */
} cw_thread;

CW_API cw_thread cw_capture_thread(const cw_capture *capture, uint32_t view);

/* A file of code, wherever it was loaded. */
typedef struct cw_module cw_module;

/* Addresses within a module are the ones it was linked at, which nm and objdump show. */
typedef struct cw_function {
    const char *symbol; /* as linked */
    uint64_t start, end;
    uint8_t isa; /* cw_isa, at `start` */
} cw_function;

typedef struct cw_location {
    const cw_module *module;     /* NULL outside every mapping */
    const cw_function *function; /* NULL outside every symbol */
    uint64_t address;            /* within the module */
    uint64_t span; /* the addresses this far on have the same module and function; at least 1 */
} cw_location;

CW_API void cw_capture_locate_sized(const cw_capture *capture, uint32_t view, uint64_t address,
                                    cw_location *location, size_t location_size);
static inline cw_location cw_capture_locate(const cw_capture *capture, uint32_t view,
                                            uint64_t address)
{
    cw_location location;
    cw_capture_locate_sized(capture, view, address, &location, sizeof location);
    return location;
}

/* Points `bytes` at the code at an address, and returns how many there are. */
CW_API size_t cw_capture_code(const cw_capture *capture, uint32_t view, uint64_t address,
                              const uint8_t **bytes);

CW_API const char *cw_module_path(const cw_module *module);
/* In hex; empty if there is none. */
CW_API const char *cw_module_build_id(const cw_module *module);
/* Points `bytes` at an ELF module's code at one of its own addresses, and returns how many. */
CW_API size_t cw_module_code(const cw_module *module, uint64_t address, const uint8_t **bytes);
/* Where an address is in the module's file; for a module that is not ELF, the address itself. */
CW_API uint64_t cw_module_file_offset(const cw_module *module, uint64_t address);
/* Where an ELF module's first executable segment was linked; 0 if it has none. */
CW_API uint64_t cw_module_text_address(const cw_module *module);
/* Sorted by address, with no overlaps. */
CW_API size_t cw_module_functions(const cw_module *module, const cw_function **functions);
/* The name to show: C++ and Rust symbols demangled. */
CW_API const char *cw_function_name(const cw_module *module, const cw_function *function);
/* Whether a name that a user typed means this function: as linked, or demangled with or without its
 * types. A template's arguments may be left out. */
CW_API bool cw_function_is_named(const cw_module *module, const cw_function *function,
                                 const char *name);

typedef struct cw_line {
    const char *file, *function;
    uint32_t line;
} cw_line;

/* The source line of an address, then the lines that it was inlined at, outwards. Returns how many
 * were stored. Debug information is read on the first call. */
CW_API size_t cw_module_lines_sized(const cw_module *module, uint64_t address, cw_line *lines,
                                    size_t capacity, size_t line_size);
static inline size_t cw_module_lines(const cw_module *module, uint64_t address, cw_line *lines,
                                     size_t capacity)
{
    return cw_module_lines_sized(module, address, lines, capacity, sizeof *lines);
}

/* Instructions that came from one source line; for inlined code, the innermost. */
typedef struct cw_line_range {
    uint64_t start, end;
    const char *file; /* within a module, equal paths are equal pointers */
    uint32_t line;
    bool is_statement; /* the compiler marks `start` as a place to break at for this line */
} cw_line_range;

/* The whole line table, sorted by address, with no overlaps; empty without debug information. */
CW_API size_t cw_module_line_table(const cw_module *module, const cw_line_range **ranges);

#endif
