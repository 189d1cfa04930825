/* Goes wrong in the way that its argument names. A test cuts the trace where the fault would come,
 * so each way only reaches the instruction that has a label. */
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))

void update(int value), walk(int count), descend(int depth), assert_failed(int rounds);
void odd(int depth), even(int depth);

static volatile int sink;

static inline __attribute__((always_inline)) void set_field(int value)
{
    __asm__ volatile(".global store\nstore: nop"); /* the store */
    sink = value;
}

KEPT void update(int value)
{
    set_field(value); /* calls set_field */
    sink++;
}

KEPT void walk(int count)
{
    for (int i = 0; i < count; i++)
        sink += i; /* the loop */
    update(count); /* calls update */
    sink++;
}

KEPT void descend(int depth)
{
    if (depth)
        descend(depth - 1); /* calls descend */
    else
        walk(1);
    sink++;
}

KEPT void even(int depth)
{
    if (depth)
        odd(depth - 1);
    else
        walk(1);
    sink++;
}

KEPT void odd(int depth)
{
    even(depth);
    sink--;
}

KEPT void assert_failed(int rounds)
{
    while (rounds--)
        sink++; /* the spin */
    __asm__ volatile(".global spun\nspun: nop");
}

int main(int count, char **words)
{
    int number = count > 2 ? atoi(words[2]) : 100;

    if (count < 2 || !strcmp(words[1], "store"))
        walk(number); /* calls walk */
    else if (!strcmp(words[1], "recursion"))
        descend(number);
    else if (!strcmp(words[1], "mutual"))
        even(number);
    else
        assert_failed(number); /* calls assert_failed */
    return 0;
}
