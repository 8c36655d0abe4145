/* Runs a compiled sketch in simavr, with its serial output on a port and readings on its ADC.
 *
 *     simulated_uno SKETCH.elf PINS < millivolts > port
 *
 * Each row of numbers is held on A0, A1 and so on for 50 conversions of each pin: one sample of
 * the sketch at 10 Hz. */
#include <simavr/avr_adc.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CONVERSIONS = 50 };
static int port, pins;

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) {
    const char byte = (char)value;
    if (write(port, &byte, 1) != 1) exit(1);
}

static void on_conversion(avr_irq_t *irq, uint32_t value, void *avr) {
    static long count = -1; /* the sketch discards its first conversion */
    static int spare_samples = 2; /* time for the last line to leave the UART */
    if (count++ % (CONVERSIONS * pins) != 0 || count == 0) return;
    for (int pin = 0; pin < pins; pin++) {
        unsigned millivolts;
        if (scanf("%u", &millivolts) != 1) {
            if (!spare_samples--) exit(0);
            return;
        }
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin), millivolts);
    }
}

int main(int argc, char **argv) {
    static elf_firmware_t firmware;
    port = dup(1);
    dup2(2, 1); /* simavr's own messages must not reach the port */
    if (argc != 3 || elf_read_firmware(argv[1], &firmware)) return 1;
    pins = atoi(argv[2]);
    avr_t *avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr_load_firmware(avr, &firmware);
    avr->frequency = 16000000;
    avr->vcc = avr->avcc = avr->aref = 5000;

    uint32_t flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), on_conversion, avr);
    while (avr_run(avr) != cpu_Crashed) {}
    return 1;
}
