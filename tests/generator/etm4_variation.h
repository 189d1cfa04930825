/* The other ways in which an ETMv4 or ETE trace unit may trace a branch (DDI 0608, D6.9). */
#ifndef GENERATOR_ETM4_VARIATION_H
#define GENERATOR_ETM4_VARIATION_H

#include "etm4_packets.h"

/* Traces the branch that ends a step in a way that --vary allows. With no such option that is one
 * atom, and an address if the return stack does not supply it. */
void etm4_put_branch(struct etm4 *etm, const struct step *step);

#endif
