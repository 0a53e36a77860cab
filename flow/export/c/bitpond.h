/* A driver for bitpond cores that have a bus. C99, with no library and no heap.
 *
 * It is the same for every design. It takes no lock, so call it from one context at a time. But
 * an interrupt's handler may pop, and get events, during bitpond_push or bitpond_finish.
 */
#ifndef BITPOND_H
#define BITPOND_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The registers, by their offsets in bytes. A field has a mask and, if it is a number, a shift. */
#define BITPOND_MAGIC {{ magic | hex }}
{% for register in registers %}

/* {{ register.access }}: {{ register.meaning }} */
#define BITPOND_{{ register.name }} {{ register.offset | hex }}
{% for low, field in register.placed() %}
{% set name = "BITPOND_" ~ register.name ~ "_" ~ field.name | upper %}
#define {{ name }} {{ ((2 ** field.bits - 1) * 2 ** low) | hex }} /* {{ field.meaning }} */
{% if field.bits > 1 %}
#define {{ name }}_SHIFT {{ low }}
{% endif %}
{% endfor %}
{% endfor %}

/* Marks. The data sheet says which of them a design heeds. */
{% for mark in marks %}
#define BITPOND_{{ mark.name }} {{ mark.value | hex }}
{% endfor %}

/* What a call returns. The negative ones are errors. */
enum bitpond_status {
    BITPOND_OK = 0,
    BITPOND_FULL = 1,            /* no room for a row yet, so none of it was pushed */
    BITPOND_EMPTY = 2,           /* no output row */
    BITPOND_CLIPPED = 3,         /* a value lay outside its range, and became the nearer end */
    BITPOND_NO_CORE = -1,        /* there is no such core at that address */
    BITPOND_OTHER_SHAPE = -2,    /* the design needs Verilog of its own */
    BITPOND_OTHER_CONTENTS = -3, /* the core does not hold the design: bitpond_load it */
    BITPOND_BUSY = -4,           /* a row is stuck: half sent, or with an answer that nothing takes */
    BITPOND_NOT_ROUTED = -5,     /* that side of the core belongs to its stream */
    BITPOND_NO_MEMORY = -6,      /* the core has no such column, or cannot show its states */
    BITPOND_NOT_A_NUMBER = -7
};

/* A signal whose value is offset + step * word, for words from low to high. */
struct bitpond_channel {
    const char *name;
    double offset, step;
    int64_t low, high;
};

/* One column of a design's contents. */
struct bitpond_column {
    const uint16_t *words;
    uint32_t rows;
    int learns;
};

/* Where a core takes several samples a clock, a row here is so many of them, earliest first. */
struct bitpond_design {
    const char *id;
    uint32_t shape[2];
    uint32_t input_words, output_words, states, segments, classes, columns;
    uint32_t patience; /* more clocks than it takes to finish all rows that can be queued */
    const struct bitpond_channel *inputs;
    const struct bitpond_channel *outputs; /* null if it has labels */
    const char *const *labels;             /* in UTF-8 */
    const struct bitpond_column *contents; /* from column 1 on */
};

/* One core. `design` is null unless the core is known to hold it. */
struct bitpond {
    void *base;
    const struct bitpond_design *design;
    uint32_t route;
};

/* Registers are reached as memory, which must not be cached. To reach them otherwise, compile
 * bitpond.c with BITPOND_OWN_BUS defined, and define these two. */
#ifdef BITPOND_OWN_BUS
uint32_t bitpond_bus_read(void *base, uint32_t offset);
void bitpond_bus_write(void *base, uint32_t offset, uint32_t value);
#endif

/* `route` is a sum of these. A side that it leaves out belongs to its stream. */
#define BITPOND_PUSH BITPOND_CONTROL_PUSH
#define BITPOND_POP BITPOND_CONTROL_POP

/* Check that the core holds the design, but for what it has learnt, and reset it.
 * After BITPOND_OTHER_CONTENTS its input stream is held, until a load has succeeded. */
int bitpond_open(struct bitpond *core, void *base, const struct bitpond_design *design,
                 uint32_t route);

/* Write a design of the same shape, read it back, and reset. It lasts until the FPGA is
 * configured again. */
int bitpond_load(struct bitpond *core, const struct bitpond_design *design);

/* Start afresh, between rows unless one is stuck. Queued results go; what was learnt stays. */
int bitpond_reset(struct bitpond *core);

/* Queue a row of `input_words` words, or take one of `output_words`. Neither waits. */
int bitpond_push(struct bitpond *core, const int32_t *words, uint32_t marks);
int bitpond_pop(struct bitpond *core, int64_t *words);

/* Wait until every pushed row is finished. Its result, if any, is then queued or has left. */
int bitpond_finish(struct bitpond *core);

/* Push a row, and wait for the next output row. It is BITPOND_EMPTY if the core finishes with
 * none, as a classifier does until its sequence ends. */
int bitpond_step(struct bitpond *core, const int32_t *words, uint32_t marks, int64_t *answer);

/* Read the `states` states, or the present words of `contents[index]`, once all pushed rows are
 * finished. An input stream waits meanwhile, and loses nothing. */
int bitpond_states(struct bitpond *core, int16_t *states);
int bitpond_contents(struct bitpond *core, uint32_t index, uint16_t *words);

/* Choose which BITPOND_EVENTS_* raise `irq`. Get those that have happened, and clear them. */
void bitpond_interrupts(struct bitpond *core, uint32_t events);
uint32_t bitpond_events(struct bitpond *core);

/* A row of values in the user's units as words, and an output row as values or as its label.
 * With IEEE doubles, each gives the same bits as the model. A design has values or labels:
 * for the other, these give BITPOND_EMPTY and null. */
int bitpond_encode(const struct bitpond_design *design, const double *values, int32_t *words);
int bitpond_decode(const struct bitpond_design *design, const int64_t *words, double *values);
const char *bitpond_label(const struct bitpond_design *design, const int64_t *words);

/* The marks for a row, counted from 0, of a sequence of `rows` rows. */
uint32_t bitpond_marks(const struct bitpond_design *design, uint32_t row, uint32_t rows);

#ifdef __cplusplus
}
#endif
#endif
