/* What a recording says of code that the kernel made or changed as it ran: KSYMBOL and TEXT_POKE
 * records, and the BPF programs that perf saves with them. */
#ifndef CAPTURE_PERF_KERNEL_RECORDS_H
#define CAPTURE_PERF_KERNEL_RECORDS_H

#include "capture/builder.h"

struct kernel_record {
    uint64_t time; /* 0 if perf made the record up, for what was there before it started */
    uint32_t type, size;
    size_t offset; /* of its body, in `bodies` */
};

/* Zeroed, it is empty. */
struct kernel_records {
    ARRAY(struct kernel_record) list;
    ARRAY(uint8_t) bodies;
    struct extent bpf_programs; /* HEADER_BPF_PROG_INFO; or with no file */
};

/* False if out of memory, as is the next. */
bool kernel_records_keep(struct kernel_records *records, uint32_t type, uint64_t time,
                         const uint8_t *body, size_t size);

/* Adds the code and names to the capture. This comes before any kcore, which was copied earlier. */
bool kernel_records_apply(struct kernel_records *records, cw_capture *capture, bool has_times);

void kernel_records_free(struct kernel_records *records);

#endif
