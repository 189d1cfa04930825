/* Findings about how the trace came: a wrong baud rate, and a live input that ended by itself. */
#ifndef READER_LINK_FINDINGS_H
#define READER_LINK_FINDINGS_H

#include "reader/explanation.h"

void explain_link(struct explanation *explanation);

#endif
