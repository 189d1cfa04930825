/* A bootloader: checks the application's vector table, and starts the application. */
#include "board.h"

void boot_reset(void);
void boot_fault(void);
extern char stack_top[];

__attribute__((section(".isr_vector"), used)) static void *const boot_vectors[16] = {
    stack_top, boot_reset, boot_fault, boot_fault};

void boot_fault(void)
{
    for (;;)
        continue;
}

static int is_application(const uint32_t *vectors)
{
    for (int i = 1; i < 4; i++)
        if (vectors[i] < APPLICATION_START || !(vectors[i] & 1))
            return 0;
    return 1;
}

void boot_reset(void)
{
    const uint32_t *vectors = (const uint32_t *)APPLICATION_START;

    if (!is_application(vectors))
        boot_fault();
    print("boot: ok\n");
    VTOR = APPLICATION_START;
    __asm__ volatile("msr msp, %0; bx %1" : : "r"(vectors[0]), "r"(vectors[1]));
}
