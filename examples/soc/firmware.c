/* Bare-metal firmware for litex_soc.py. It sends a ramp through any design, takes the results in
 * the interrupt's handler, and prints their words. The build defines the addresses. */
#include "bitpond_core_design.h"

#define ROWS 16

static struct bitpond core;
static int64_t answers[ROWS][BITPOND_CORE_OUTPUT_WORDS];
static volatile int answered;

static void print(const char *text) {
    while (*text) *(volatile uint32_t *)CONSOLE = (uint8_t)*text++;
}

static void print_word(int64_t word) {
    char digits[22] = "", *first = &digits[21];
    uint64_t size = word < 0 ? -(uint64_t)word : (uint64_t)word;
    do *--first = (char)('0' + size % 10); while (size /= 10);
    print(word < 0 ? " -" : " ");
    print(first);
}

static void stop(int status) {
    print("status");
    print_word(status);
    print("\n\004"); /* the last ends the simulation */
    for (;;) continue;
}

__attribute__((interrupt)) static void on_interrupt(void) {
    while (answered < ROWS && bitpond_pop(&core, answers[answered]) == BITPOND_OK) answered++;
}

void run(void) {
    const struct bitpond_design *design = &bitpond_core_design;
    int status = bitpond_open(&core, (void *)CORE_BASE, design, BITPOND_PUSH | BITPOND_POP);
    if (status == BITPOND_OTHER_CONTENTS) status = bitpond_load(&core, design);
    if (status) stop(status);

    bitpond_interrupts(&core, BITPOND_EVENTS_RESULT);
    __asm__ volatile("csrw mtvec, %0" : : "r"(on_interrupt));
    __asm__ volatile("csrw 0xBC0, %0" : : "r"(1 << CORE_INTERRUPT)); /* VexRiscv's own mask */
    __asm__ volatile("csrs mie, %0; csrsi mstatus, 8" : : "r"(1 << 11));

    for (uint32_t row = 0; row < ROWS; row++) {
        double values[BITPOND_CORE_INPUT_WORDS];
        int32_t words[BITPOND_CORE_INPUT_WORDS];
        for (uint32_t n = 0; n < design->input_words; n++)
            values[n] = design->inputs[n].offset + design->inputs[n].step * 500 * row;
        bitpond_encode(design, values, words);
        uint32_t marks = bitpond_marks(design, row, ROWS);
        while (bitpond_push(&core, words, marks) == BITPOND_FULL) continue;
    }
    if ((status = bitpond_finish(&core))) stop(status);
    while (bitpond_events(&core) & BITPOND_EVENTS_RESULT) continue;

    for (int row = 0; row < answered; row++) {
        print("answer");
        for (uint32_t n = 0; n < design->output_words; n++) print_word(answers[row][n]);
        print("\n");
    }
    stop(BITPOND_OK);
}

/* GCC may call it to clear an array, even in freestanding code. */
void *memset(void *to, int byte, __SIZE_TYPE__ size) {
    while (size) ((volatile char *)to)[--size] = (char)byte;
    return to;
}

__attribute__((naked, section(".reset"))) void reset(void) {
    __asm__("li sp, %0; j run" : : "i"(RAM_BYTES));
}
