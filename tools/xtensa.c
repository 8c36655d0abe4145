/* What lets an export's self-check run on qemu-xtensa: the arithmetic that an ESP8266 has in its
 * ROM and Debian's libgcc lacks, and an entry point. */
#include <stdint.h>

#ifdef __clang__ /* which can use the emulated core's instructions for them */
float __addsf3(float a, float b) { return a + b; }
float __subsf3(float a, float b) { return a - b; }
float __mulsf3(float a, float b) { return a * b; }
float __floatsisf(int32_t a) { return (float)a; }
float __floatunsisf(uint32_t a) { return (float)a; }
uint32_t __fixunssfsi(float a) { return (uint32_t)a; }
uint32_t __udivsi3(uint32_t a, uint32_t b) { return a / b; }
uint32_t __umodsi3(uint32_t a, uint32_t b) { return a % b; }
#else
int main(void);

/* Only the C library's rarest paths ask for it. */
float __truncdfsf2(void) { __builtin_trap(); }

int puts(const char *text) { return text[0]; }

/* It exits with what main returns. 118 is Linux's number for that on Xtensa. */
void _start(void) {
    __asm__ volatile("mov a6, %0\n movi a2, 118\n syscall" : : "r"(main()) : "a2", "a6");
}
#endif
