/* Heater scans on a BME680, BME688 or BME690, over I2C.
 *
 * C99 with no heap, no globals and no waiting. The Python package and exported models use this
 * file too. It lives here because an Arduino sketch sees only its own folder. */
#ifndef EDGEGAS_BME68X_H
#define EDGEGAS_BME68X_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* BEGIN PYTHON API: cffi reads the declarations from here to the matching line. */

#define EG_MOST_STEPS 10
#define EG_TICK_MS 140

/* Each function says whether the chip answered. */
typedef struct {
    bool (*read)(void *context, uint8_t address, uint8_t first, uint8_t *values, size_t count);
    bool (*write)(void *context, uint8_t address, uint8_t place, uint8_t value);
    void *context;
} eg_bus;

typedef struct {
    uint8_t steps;
    uint16_t celsius[EG_MOST_STEPS]; /* up to 400 */
    uint8_t ticks[EG_MOST_STEPS];    /* how long each is held */
    uint8_t scans, sleeps;           /* so many scans, and then asleep for so many scans' time */
} eg_heater;

typedef enum { EG_BME680, EG_BME688, EG_BME690 } eg_bme68x_chip;

typedef enum {
    EG_BME68X_BUSY,
    EG_BME68X_SCAN,      /* `scan` holds a new one */
    EG_BME68X_WAS_RESET, /* as by a dip in its supply. It is set up again */
    EG_BME68X_ABSENT,    /* it is looked for again at each poll */
    EG_BME68X_WRONG_CHIP
} eg_bme68x_news;

typedef struct {
    uint32_t time_ms; /* of its last step */
    float ohms[EG_MOST_STEPS];
    float celsius, percent_humidity, pascals;
} eg_scan;

/* It starts as all zeros, apart from the first three. */
typedef struct {
    eg_bus bus;
    eg_heater heater;
    uint8_t wanted_address; /* 0 tries 0x76 and then 0x77 */

    eg_scan scan;
    uint8_t address, chip_id;
    eg_bme68x_chip chip;

    uint8_t calibration[42];
    uint8_t phase, next_step, forced_step;
    float ohms[EG_MOST_STEPS]; /* of the scan under way */
    int16_t counters[3]; /* of the result that was last taken from each of the chip's fields */
    uint32_t phase_began_ms, step_began_ms, scan_began_ms;
} eg_bme68x;

/* Looks for the chip, and only reads from it. EG_BME68X_BUSY means that it is there. */
eg_bme68x_news eg_bme68x_find(eg_bme68x *sensor);

/* The chip keeps three ticks of results. A later poll may cost a scan, and never mixes two. */
eg_bme68x_news eg_bme68x_poll(eg_bme68x *sensor, uint32_t now_ms);

/* Turns the heater off. The next poll starts again. */
void eg_bme68x_stop(eg_bme68x *sensor);

uint32_t eg_scan_ms(const eg_heater *heater);

/* END PYTHON API */

#ifdef __cplusplus
}
#endif

#endif
