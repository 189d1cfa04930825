/* The fuzz targets (docs/damage.md). Each takes one input, and ends the program on a fault. */
#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

#include "support/decoding.h"

/* Sources, code and trace, all from the input (trace.c). */

/* A bare stream in a protocol from `first` to `last`. */
void fuzz_stream(struct bytes input, cw_protocol first, cw_protocol last);
/* Up to four sources of any protocols, in any framing. */
void fuzz_frames(struct bytes input);

/* Files, which these write to the current directory (files.c). */

void fuzz_hex(struct bytes input);
void fuzz_dump(struct bytes input);
void fuzz_snapshot(struct bytes input);
void fuzz_perf(struct bytes input);
void fuzz_jit(struct bytes input);
void fuzz_archive(struct bytes input);
void fuzz_symbols(struct bytes input);
void fuzz_branch_list(struct bytes input);
void fuzz_kernel(struct bytes input);
void fuzz_autofdo(struct bytes input);
void fuzz_coverage(struct bytes input); /* coverage.c */

/* Options' values and functions' names (words.c). */
void fuzz_words(struct bytes input);

/* Removes up to `size` bytes from the front of the input. */
struct bytes take_bytes(struct bytes *input, size_t size);
/* The same, as a little-endian number. */
uint64_t take_number(struct bytes *input, size_t size);

/* Checks that another manner gives what `events`, in the default one, did. Frees `other`. */
void check_against(const struct decoding *events, struct decoding other, struct manner manner);

#endif
