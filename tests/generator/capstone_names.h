/* Capstone, with the names that it had before version 6. */
#ifndef GENERATOR_CAPSTONE_NAMES_H
#define GENERATOR_CAPSTONE_NAMES_H

#define CAPSTONE_AARCH64_COMPAT_HEADER
#include <capstone/capstone.h>

#if CS_API_MAJOR >= 6
#define ARM_CC_AL ARMCC_AL
#define ARM_CC_INVALID ARMCC_UNDEF
#endif

#endif
