/* The stage that adds what a Cortex-M's trace leaves out. An interrupt is named after its handler,
 * an MTB's exceptions get their numbers, and each task of an RTOS gets a view of its own. */
#ifndef READER_CORTEX_M_CORTEX_M_H
#define READER_CORTEX_M_CORTEX_M_H

#include "reader/findings.h"
#include "reader/stage.h"

bool cortex_m_is_needed(const cw_capture *capture);

/* As batch_stage_new. */
struct stage *cortex_m_new(struct stage *below, const cw_capture *capture,
                           const cw_decoder_options *options);

/* Adds the stage's findings. False if out of memory. */
bool cortex_m_explain(const struct stage *stage, struct findings *findings);

#endif
