/* The bootloader and the application differ in FLASH_START, which the command line defines. */
MEMORY {
    FLASH (rx) : ORIGIN = FLASH_START, LENGTH = 32K
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 16K
}

SECTIONS {
    .isr_vector : { KEEP(*(.isr_vector)) } > FLASH
    .text : { *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH
    .ram_code : { ram_code_start = .; *(.ram_code) . = ALIGN(4); ram_code_end = .; } > RAM AT > FLASH
    ram_code_image = LOADADDR(.ram_code);
    .bss (NOLOAD) : { *(.bss*) } > RAM AT > RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
