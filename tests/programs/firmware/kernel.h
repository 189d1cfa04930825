/* A preemptive kernel with fixed priorities. Tasks of one priority take turns at each tick. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdint.h>

enum {
    QUEUE_SIZE = 8
};

/* For one reader. */
struct queue {
    uint32_t items[QUEUE_SIZE];
    volatile uint32_t written, read;
};

extern volatile uint32_t ticks;

void task_create(void (*entry)(uint32_t), uint32_t argument, uint32_t priority);
void task_sleep(uint32_t duration);
void kernel_start(uint32_t tick_cycles);

/* Drops the item if the queue is full. An interrupt handler may call this. */
void queue_send(struct queue *queue, uint32_t item);
uint32_t queue_receive(struct queue *queue);

#endif
