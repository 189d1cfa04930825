/* Tasks run on the process stack. SVC starts the first, and PendSV switches between them. */
#include "kernel.h"

#include "board.h"

enum {
    MAX_TASKS = 6,
    STACK_WORDS = 128,
    SAVED_WORDS = 16, /* r4 to r11, and then the exception frame */
};

struct task {
    uint32_t *stack_pointer;
    uint32_t priority, wake_time;
    struct queue *awaited;
};

void SVC_Handler(void), PendSV_Handler(void), SysTick_Handler(void);
void schedule(void);

volatile uint32_t ticks;
struct task *current_task;
static struct task tasks[MAX_TASKS];
static uint32_t task_count;
static _Alignas(8) uint32_t stacks[MAX_TASKS][STACK_WORDS];

void task_create(void (*entry)(uint32_t), uint32_t argument, uint32_t priority)
{
    uint32_t *saved = &stacks[task_count][STACK_WORDS - SAVED_WORDS];

    saved[8] = argument;
    saved[14] = (uint32_t)entry & ~1U;
    saved[15] = 1 << 24; /* Thumb state */
    tasks[task_count].stack_pointer = saved;
    tasks[task_count++].priority = priority;
}

INLINE int is_ready(const struct task *task)
{
    if (task->awaited)
        return task->awaited->read != task->awaited->written;
    return task->wake_time <= ticks;
}

void schedule(void)
{
    struct task *task = current_task, *best = 0;

    for (uint32_t i = 0; i < task_count; i++) {
        task = task + 1 == tasks + task_count ? tasks : task + 1;
        if ((!best || task->priority > best->priority) && is_ready(task))
            best = task;
    }
    current_task = best;
}

INLINE void request_switch(void)
{
    ICSR = 1 << 28;
    __asm__ volatile("dsb; isb" : : : "memory");
}

__attribute__((naked)) void PendSV_Handler(void)
{
    __asm__("mrs r0, psp\n"
            "stmdb r0!, {r4-r11}\n"
            "movw r4, #:lower16:current_task\n"
            "movt r4, #:upper16:current_task\n"
            "ldr r1, [r4]\n"
            "str r0, [r1]\n"
            "mov r5, lr\n"
            "bl schedule\n"
            "mov lr, r5\n"
            "ldr r1, [r4]\n"
            "ldr r0, [r1]\n"
            "ldmia r0!, {r4-r11}\n"
            "msr psp, r0\n"
            "bx lr");
}

__attribute__((naked)) void SVC_Handler(void)
{
    __asm__("movw r1, #:lower16:current_task\n"
            "movt r1, #:upper16:current_task\n"
            "ldr r1, [r1]\n"
            "ldr r0, [r1]\n"
            "ldmia r0!, {r4-r11}\n"
            "msr psp, r0\n"
            "mvn lr, #2\n" /* to Thread mode, on the process stack */
            "bx lr");
}

void SysTick_Handler(void)
{
    ticks++;
    request_switch();
}

void task_sleep(uint32_t duration)
{
    current_task->wake_time = ticks + duration;
    request_switch();
}

void queue_send(struct queue *queue, uint32_t item)
{
    __asm__ volatile("cpsid i" : : : "memory");
    if (queue->written - queue->read < QUEUE_SIZE)
        queue->items[queue->written++ % QUEUE_SIZE] = item;
    __asm__ volatile("cpsie i" : : : "memory");
    request_switch();
}

uint32_t queue_receive(struct queue *queue)
{
    current_task->awaited = queue;
    while (queue->read == queue->written)
        request_switch();
    current_task->awaited = 0;
    return queue->items[queue->read++ % QUEUE_SIZE];
}

static void idle_task(uint32_t unused)
{
    (void)unused;
    for (;;)
        __asm__ volatile("wfi");
}

void kernel_start(uint32_t tick_cycles)
{
    task_create(idle_task, 0, 0);
    current_task = tasks;
    schedule();
    SHPR3 = 0xe0ff0000; /* SysTick, and PendSV below all else */
    SYST_RVR = tick_cycles - 1;
    SYST_CSR = 7;
    __asm__ volatile("svc 0");
}
