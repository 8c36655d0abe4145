/* An export's replay.c on an emulated core, for 0.csv, 1.csv and so on. Each gives an N.jsonl.
 *
 * With -DMEASURES it prints no events, but the most ticks and stack that one frame took. */
#include <stdio.h>

#include "edgegas_model.h"

static FILE *input, *output;
static uint32_t most_ticks, most_stack;

#ifdef MEASURES
enum { PAINTED_WORDS = 512, PAINT = 0x5A5AA5A5 };

#ifdef __riscv
static uint32_t ticks(void) {
    uint32_t count;
    __asm__ volatile(".option push\n.option arch,+zicsr\ncsrr %0, minstret\n.option pop" : "=r"(count));
    return count;
}
#else
static uint32_t ticks(void) {
    volatile uint32_t *const systick = (uint32_t *)0xE000E010;
    if (!(systick[0] & 1)) systick[1] = 0xFFFFFF, systick[2] = 0, systick[0] = 5;
    return 0 - systick[2];
}
#endif

__attribute__((noipa)) static void measured(eg_nose *nose, uint32_t time_ms, const eg_real *frame) {
    volatile uint32_t *top;
#ifdef __riscv
    __asm__ volatile("mv %0, sp" : "=r"(top));
#else
    __asm__ volatile("mov %0, sp" : "=r"(top));
#endif
    uint32_t untouched = PAINTED_WORDS;
    for (int i = 1; i <= PAINTED_WORDS; i++) top[-i] = PAINT;
    const uint32_t before = ticks();
    eg_nose_add(nose, time_ms, frame);
    const uint32_t took = (ticks() - before) & 0xFFFFFF;
    while (top[-(int)untouched] == PAINT) untouched--;
    if (took > most_ticks) most_ticks = took;
    if (4 * untouched > most_stack) most_stack = 4 * untouched;
}

#define eg_nose_add measured
#define eg_write_json(model, event, print, file) (void)print
#endif

#undef stdin
#undef stdout
#define stdin input
#define stdout output
#define main replay
#include "examples/replay.c"
#undef main

int main(void) {
    char name[24];
    for (int n = 0; sprintf(name, "%d.csv", n), (input = fopen(name, "r")) != NULL; n++) {
        sprintf(name, "%d.jsonl", n);
        output = fopen(name, "w");
        if (replay() || fclose(output) || fclose(input)) return 1;
    }
    printf("%lu %lu\n", (unsigned long)most_ticks, (unsigned long)most_stack);
    return 0;
}
