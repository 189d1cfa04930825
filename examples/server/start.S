/* The entry point: calls main, and then Linux's exit. */
    .global start
    .type start, %function
start:
    bl main
    mov x8, #93
    svc #0
    .size start, . - start
