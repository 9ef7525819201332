/* What a micro:bit has, and an MPS2 has at least. */
MEMORY {
    flash : ORIGIN = 0, LENGTH = 256K
    ram : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(board_start)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) *(.ARM.exidx*) . = ALIGN(4); } > flash
    .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > ram AT > flash
    .bss : { *(.bss*) } > ram
    data_image = LOADADDR(.data);
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
