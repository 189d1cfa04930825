/* Decodes a capture on several threads, and gives what one thread would.
 *
 * The capture is cut into jobs: runs of small buffers, or stretches of a large one. Workers decode
 * them ahead into memory. The caller's thread takes them in order, checks each against the one
 * before (pipeline/checkpoint.h), and itself decodes any that fails or outgrew its memory. */
#ifndef READER_PARALLEL_DECODER_H
#define READER_PARALLEL_DECODER_H

#include "reader/reader.h"

/* NULL if threads would not help this capture, or cannot be had. `cache` is the caller's, and
 * `job_size` is 0 unless a test wants small ones, whether or not they help. */
struct stage *parallel_decoder_new(const cw_capture *capture, struct code_cache *cache,
                                   cw_decode_mode mode, unsigned threads, uint64_t job_size);

/* How many jobs began in mid-buffer and were found right. */
uint64_t parallel_decoder_joins(const struct stage *stage);

#endif
