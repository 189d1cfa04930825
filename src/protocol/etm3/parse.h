/* ETMv3's packets (Arm IHI 0014, chapter 7). */
#ifndef PROTOCOL_ETM3_PARSE_H
#define PROTOCOL_ETM3_PARSE_H

#include "protocol/armv7/parse.h"

armv7_parser etm3_parse;

#endif
