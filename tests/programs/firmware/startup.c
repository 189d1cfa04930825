/* The application's vector table, its start and its end. */
#include "board.h"

void Reset_Handler(void), HardFault_Handler(void), Default_Handler(void);
void SVC_Handler(void), PendSV_Handler(void), SysTick_Handler(void);
void TIMER0_IRQHandler(void), TIMER1_IRQHandler(void);
int main(void);

extern uint32_t ram_code_image[], ram_code_start[], ram_code_end[], stack_top[];

#define UNUSED Default_Handler

/* clang-format off */
__attribute__((section(".isr_vector"), used)) static void *const vectors[] = {
    stack_top, Reset_Handler, UNUSED, HardFault_Handler, UNUSED, UNUSED, UNUSED, 0,
    0, 0, 0, SVC_Handler, UNUSED, 0, PendSV_Handler, SysTick_Handler,
    UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED,
    TIMER0_IRQHandler, TIMER1_IRQHandler,
};
/* clang-format on */

void Default_Handler(void)
{
    for (;;)
        continue;
}

/* Makes the first megabyte read-only, as flash would be. */
static void protect_flash(void)
{
    MPU_RBAR = 1 << 4;
    MPU_RASR = 6 << 24 | 19 << 1 | 1;
    MPU_CTRL = 5;
}

/* QEMU's RAM starts as zeros, so only the code needs copying. */
void Reset_Handler(void)
{
    const uint32_t *from = ram_code_image;

    for (volatile uint32_t *to = ram_code_start; to < ram_code_end; to++)
        *to = *from++;
    protect_flash();
    main();
}

/* Halts at a breakpoint. With these registers it is a semihosting call that ends QEMU. */
void HardFault_Handler(void)
{
    __asm__ volatile("movs r0, #0x18; movw r1, #0x26; movt r1, #2; bkpt 0xab");
}
