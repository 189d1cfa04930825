/* A capture: the trace, the sources that made it, and the code that they ran.
 *
 * Make one, give it images and whatever the input does not say, then either open a path or
 * describe the sources whose bytes you will feed. From then on it does not change, and any
 * number of decoders may use it at once. It must outlive them. */
#ifndef COREWALK_CAPTURE_H
#define COREWALK_CAPTURE_H

#include <corewalk/source.h>

typedef struct cw_capture cw_capture;

/* NULL if out of memory. */
CW_API cw_capture *cw_capture_new(void);
CW_API void cw_capture_free(cw_capture *capture);

/* A sentence that names the cause of the last failure of a cw_capture function. */
CW_API const char *cw_capture_error(const cw_capture *capture);

/* Adds code from a file. With CW_NO_ADDRESS an ELF, Intel HEX or S-record file goes where it was
 * linked; otherwise `address` is its load base, or where any other file starts. Images added first
 * win where they overlap, and all win over the code that the input names. */
CW_API cw_status cw_capture_add_image(cw_capture *capture, const char *path, uint64_t address);

/* The same for a raw dump of several processes: only trace with this context ID sees the image, and
 * there it wins over all others. One that can be loaded anywhere needs its address. */
CW_API cw_status cw_capture_add_context_image(cw_capture *capture, const char *path,
                                              uint64_t address, uint32_t context_id);

/* Adds names and lines for code that comes from elsewhere: an ELF file, which may be a debug file,
 * or a list as nm prints it, such as System.map or kallsyms. With CW_NO_ADDRESS it is matched to
 * the code by build ID or, for a Linux kernel, moved to where that ran; otherwise it goes where it
 * was linked. */
CW_API cw_status cw_capture_add_symbols(cw_capture *capture, const char *path, uint64_t address);

/* Adds code from memory, which is not copied and must outlive the capture. */
CW_API cw_status cw_capture_add_memory(cw_capture *capture, uint64_t address, const void *bytes,
                                       size_t size);

/* Says what the input does not, in the words of the command's options: "id", "protocol",
 * "core", "reg" (as NAME=VALUE), "framing", "frame-offset", "swap-words" (yes or no),
 * "write-pointer", "symfs" and "buildid-dir". A protocol, core or register is for every source, or
 * for one if its ID and a colon come first: "16:TRCIDR2=0x488". These take yes or no:
 * "allow-mismatched-build-id", and "debuginfod", which lets libdebuginfod fetch debug files from
 * the servers that its environment names. "source-map" takes OLD=NEW, and can be repeated: source
 * paths that begin with OLD then begin with NEW.
 *
 * "part-size" is for a caller that will make one decoder, in a mode that counts and with no
 * selection. A recording that perf writes to a pipe is then read as that decoder goes, in parts of
 * about that many bytes, and is not saved whole. Each read may change the capture's sources and
 * buffers, and cw_capture_error explains one that fails. */
CW_API cw_status cw_capture_set(cw_capture *capture, const char *option, const char *value);

/* Opens a snapshot directory, a perf.data file or directory, a branch list from simpleperf, a raw
 * or hex dump, or "-" for standard input. */
CW_API cw_status cw_capture_open(cw_capture *capture, const char *path);

/* Whether an open capture's trace is still arriving, so that it can be read only once. */
CW_API bool cw_capture_is_live(const cw_capture *capture);

/* A branch list has no order, threads or times. Its decoder must be in a mode that counts, and can
 * select only by "filter". */
CW_API bool cw_capture_is_branch_list(const cw_capture *capture);

/* Instead of opening a path: describes the buffer whose bytes cw_decoder_feed will bring. */
CW_API cw_status cw_capture_describe_sized(cw_capture *capture, cw_framing framing,
                                           const cw_source *sources, size_t count,
                                           size_t source_size);
static inline cw_status cw_capture_describe(cw_capture *capture, cw_framing framing,
                                            const cw_source *sources, size_t count)
{
    return cw_capture_describe_sized(capture, framing, sources, count, sizeof *sources);
}

/* An option and its value, as cw_capture_set takes them; or "image" and FILE@ADDRESS. */
typedef struct cw_setting {
    const char *option, *value;
} cw_setting;

/* What was worked out from the bytes of a dump. Given back, these yield the same result. */
CW_API size_t cw_capture_inferred(const cw_capture *capture, const cw_setting **settings);

/* Whether timestamp events are in nanoseconds of perf's clock, rather than the trace's ticks. */
CW_API bool cw_capture_counts_nanoseconds(const cw_capture *capture);

/* Whether a file, under any name, holds the capture's trace, description or code. */
CW_API bool cw_capture_reads_file(const cw_capture *capture, const char *path);

/* The path of an image that has been written to since it was opened, or NULL. Results that used it
 * cannot be trusted. Images that the input names, and added ones of over 16 MB, are mapped, so one
 * that is cut short also raises SIGBUS. This function is safe in a handler for that. */
CW_API const char *cw_capture_changed_image(const cw_capture *capture);

CW_API size_t cw_capture_source_count(const cw_capture *capture);
CW_API const cw_source *cw_capture_source(const cw_capture *capture, size_t index);

/* A stretch of trace that is decoded from a reset: a snapshot's buffer, or perf's AUX record. */
typedef struct cw_buffer {
    const char *name;
    uint64_t offset, size; /* in its file; size is UINT64_MAX for a stream */
    cw_framing framing;
    uint16_t first_source, source_count; /* the sources that may have written to it */
} cw_buffer;

CW_API size_t cw_capture_buffer_count(const cw_capture *capture);
CW_API const cw_buffer *cw_capture_buffer(const cw_capture *capture, size_t index);

#endif
