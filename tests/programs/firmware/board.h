/* The registers of a Cortex-M3 on Arm's MPS2 board (AN385), as QEMU models it. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define SYST_CSR REGISTER(0xe000e010)
#define SYST_RVR REGISTER(0xe000e014)
#define NVIC_ISER REGISTER(0xe000e100)
#define NVIC_IPR ((volatile uint8_t *)0xe000e400)
#define ICSR REGISTER(0xe000ed04)
#define VTOR REGISTER(0xe000ed08)
#define SHPR3 REGISTER(0xe000ed20)
#define MPU_CTRL REGISTER(0xe000ed94)
#define MPU_RBAR REGISTER(0xe000ed9c)
#define MPU_RASR REGISTER(0xe000eda0)

struct timer {
    volatile uint32_t control, value, reload, clear;
};

#define TIMER0 ((struct timer *)0x40000000)
#define TIMER1 ((struct timer *)0x40001000)

enum {
    CLOCK_HZ = 25000000,
    TIMER0_IRQ = 8,
    TIMER1_IRQ = 9,
    APPLICATION_START = 0x8000,
};

#define INLINE static inline __attribute__((always_inline))

/* QEMU has no ITM, so nothing waits for its FIFO. The generator traces these stores. */
INLINE void itm_write_byte(unsigned port, uint8_t value)
{
    *(volatile uint8_t *)(0xe0000000 + 4 * port) = value;
}

INLINE void itm_write_word(unsigned port, uint32_t value)
{
    REGISTER(0xe0000000 + 4 * port) = value;
}

static inline void print(const char *text)
{
    while (*text)
        itm_write_byte(0, (uint8_t)*text++);
}

#endif
