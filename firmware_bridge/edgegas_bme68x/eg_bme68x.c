/* The registers and the formulas are those of Bosch's data sheets and SensorAPIs. */
#include "eg_bme68x.h"

#include <string.h>

enum {
    FIELDS = 0x1D, HEATER_CODES = 0x5A, WAITS = 0x64, SHARED_WAIT = 0x6E, HEATER_SWITCH = 0x70,
    GAS_CONTROL = 0x71, HUMIDITY_CONTROL = 0x72, MEASURING_CONTROL = 0x74, CHIP_ID = 0xD0,
    RESET = 0xE0, VARIANT = 0xF0
};
enum { FIRST_ADDRESS = 0x76, LAST_ADDRESS = 0x77, OUR_CHIP_ID = 0x61, RESET_COMMAND = 0xB6 };
enum { SLEEP = 0, FORCED = 1, PARALLEL = 2 };
enum { NO_STANDBY = 0x80, RUN_GAS = 0x20, RUN_GAS_680 = 0x10 };
enum { FIELD_COUNT = 3, FIELD_BYTES = 17, NEW_DATA = 0x80, GAS_VALID = 0x20 };
enum {
    /* Temperature twice, pressure 16 times and humidity once, as in Bosch's examples and kit. */
    OVERSAMPLING = 2 << 5 | 5 << 2,
    HUMIDITY_OVERSAMPLING = 1,
    MEASURING_MS = 41,
    RESET_MS = 10,
    ROOM_CELSIUS = 25,
    MOST_CELSIUS = 400
};
enum { SEEKING, RESETTING, SCANNING, SLEEPING };
enum { NO_COUNTER = -1 };

static bool get(const eg_bme68x *sensor, uint8_t first, uint8_t *values, size_t count) {
    return sensor->bus.read(sensor->bus.context, sensor->address, first, values, count);
}

static bool set(const eg_bme68x *sensor, int place, int value) {
    return sensor->bus.write(sensor->bus.context, sensor->address, (uint8_t)place, (uint8_t)value);
}

/* ---- From counts to quantities. `c` is the calibration, in the order in which it is read. ---- */

static float s8(const uint8_t *c, int at) { return (int8_t)c[at]; }
static float u16(const uint8_t *c, int at) { return (float)c[at + 1] * 256 + c[at]; }
static float s16(const uint8_t *c, int at) { return s8(c, at + 1) * 256 + c[at]; }
static float high_12_bits(const uint8_t *c) { return (float)(c[23] << 4 | c[24] >> 4); }
static float low_12_bits(const uint8_t *c) { return (float)(c[25] << 4 | (c[24] & 0x0F)); }
static float signed_12(float bits) { return bits < 2048 ? bits : bits - 4096; }
static float percent(float share) { return share < 0 ? 0 : share > 100 ? 100 : share; }

static float count_16(const uint8_t *n) { return (float)n[0] * 256 + n[1]; }
static float count_20(const uint8_t *n) { return count_16(n) * 16 + (float)(n[2] >> 4); }
static float count_24(const uint8_t *n) { return count_16(n) * 256 + n[2]; }

static uint8_t heater_code(const uint8_t *c, uint16_t celsius) {
    const float target = celsius < MOST_CELSIUS ? celsius : MOST_CELSIUS;
    const float per_degree = 0.00235f + 0.0005f * s16(c, 33) / 32768;
    const float hot = (s8(c, 35) / 16 + 49) * (1 + target * per_degree);
    const float ohms = hot + ROOM_CELSIUS * s8(c, 36) / 1024;
    const float range = (float)(c[39] >> 4 & 3);
    return (uint8_t)(3.4f * (ohms * 4 / (4 + range) / (1 + 0.002f * s8(c, 37)) - 25));
}

/* Six bits, times four to the power of the top two. */
static uint8_t duration_code(uint32_t units) {
    uint8_t power = 0;
    for (; units > 0x3F; units /= 4) power++;
    return (uint8_t)(power > 3 ? 0xFF : power << 6 | (uint8_t)units);
}

static float ohms_of(const eg_bme68x *sensor, const uint8_t *gas) {
    /* The BME680's corrections for each range, in thousandths. */
    static const int8_t OF_COUNT[] = {0, 0, 0, 0, 0, -10, 0, -8, 0, 0, -2, -5, 0, -10, 0, 0};
    static const int8_t OF_OHMS[] = {0, 0, 0, 0, 1, 7, 0, -8, -1, 0, 0, 0, 0, 0, 0, 0};
    const float from_middle = (float)(gas[0] << 2 | gas[1] >> 6) - 512;
    const int range = gas[1] & 0x0F;
    const float divider = (float)(1UL << range);
    if (sensor->chip != EG_BME680) return 1e6f * (262144 / divider) / (4096 + 3 * from_middle);
    const float error = (float)(int8_t)(sensor->calibration[41] & 0xF0) / 16;
    const float span = (1340 + 5 * error) * (1 + (float)OF_COUNT[range] / 1000);
    return 8e6f / divider / (1 + (float)OF_OHMS[range] / 1000) / (from_middle / span + 1);
}

static void ambient_of_68x(const uint8_t *c, const uint8_t *field, eg_scan *scan) {
    const float above = count_20(field + 5) / 16384 - u16(c, 31) / 1024;
    const float fine = above * s16(c, 0) + above * above * s8(c, 2) / 4;
    const float t = scan->celsius = fine / 5120;

    const float x = fine / 2 - 64000;
    const float offset = (x * x * s8(c, 15) / 131072 + 2 * x * s16(c, 12)) / 4 + 65536 * s16(c, 10);
    const float gain = 1 + (x * x * s8(c, 8) / 16384 + x * s16(c, 6)) / 0x1p34f;
    const float p = (1048576 - count_20(field + 2) - offset / 4096) * 6250 / (gain * u16(c, 4));
    const float bend = p * (s16(c, 18) / 32768 + p * (s16(c, 20) / 0x1p31f + p * c[22] / 0x1p41f));
    scan->pascals = p + (bend + 128 * s8(c, 14)) / 16;

    const float count = count_16(field + 8) - 16 * low_12_bits(c) - s8(c, 26) / 2 * t;
    const float warmth = 1 + t * (s8(c, 27) / 16384 + t * s8(c, 28) / 1048576);
    const float h = count * high_12_bits(c) / 262144 * warmth;
    scan->percent_humidity = percent(h + h * h * ((float)c[29] / 16384 + t * s8(c, 30) / 2097152));
}

static void ambient_of_690(const uint8_t *c, const uint8_t *field, eg_scan *scan) {
    const float above = count_24(field + 5) - 256 * u16(c, 31);
    const float t = scan->celsius = above * (u16(c, 0) / 0x1p30f + above * s8(c, 2) / 0x1p48f);

    const float n = count_24(field + 2);
    const float offset =
        8 * u16(c, 10) + t * (u16(c, 12) / 64 + t * (s8(c, 14) / 256 + t * s8(c, 15) / 32768));
    const float warming =
        (s16(c, 6) - 16384) / 0x1p29f + t * (s8(c, 8) / 0x1p32f + t * s8(c, 9) / 0x1p37f);
    const float gain = (s16(c, 4) - 16384) / 0x1p20f + t * warming;
    const float bend = (s16(c, 18) + t * s8(c, 20)) / 0x1p48f + n * s8(c, 21) / 0x1p65f;
    scan->pascals = offset + n * (gain + n * bend);

    const float x = 5120 * t - 76800;
    const float dry = 64 * signed_12(low_12_bits(c)) + s8(c, 26) * x / 16384;
    const float warmth = 1 + x * s8(c, 27) / 0x1p26f * (1 + x * c[28] / 0x1p26f);
    const float h = (count_16(field + 8) - dry) * signed_12(high_12_bits(c)) / 65536 * warmth;
    scan->percent_humidity = percent(h * (1 - h * c[29] / 0x1p19f));
}

/* ---- Scanning ---- */

uint32_t eg_scan_ms(const eg_heater *heater) {
    uint32_t ticks = 0;
    for (int step = 0; step < heater->steps; step++) ticks += heater->ticks[step];
    return ticks * EG_TICK_MS;
}

static int gas_control(const eg_bme68x *sensor) {
    return NO_STANDBY | (sensor->chip == EG_BME680 ? RUN_GAS_680 : RUN_GAS | sensor->heater.steps);
}

static bool set_step(const eg_bme68x *sensor, int slot, int step, uint8_t wait) {
    const uint8_t code = heater_code(sensor->calibration, sensor->heater.celsius[step]);
    return set(sensor, HEATER_CODES + slot, code) && set(sensor, WAITS + slot, wait);
}

static bool set_profile(const eg_bme68x *sensor) {
    for (int step = 0; step < sensor->heater.steps; step++)
        if (!set_step(sensor, step, step, sensor->heater.ticks[step])) return false;
    /* The rest of a tick, in units of 0.477 ms. */
    return set(sensor, SHARED_WAIT, duration_code((EG_TICK_MS - MEASURING_MS) * 1000UL / 477));
}

static bool set_up(eg_bme68x *sensor) {
    uint8_t *c = sensor->calibration;
    for (int field = 0; field < FIELD_COUNT; field++) sensor->counters[field] = NO_COUNTER;
    return get(sensor, 0x8A, c, 23) && get(sensor, 0xE1, c + 23, 14) && get(sensor, 0, c + 37, 5) &&
           (sensor->chip == EG_BME680 || set_profile(sensor)) && set(sensor, HEATER_SWITCH, 0) &&
           set(sensor, GAS_CONTROL, gas_control(sensor)) &&
           set(sensor, HUMIDITY_CONTROL, HUMIDITY_OVERSAMPLING);
}

/* A BME680 has no parallel mode, so it is sent one step at a time. It heats for 4 s at most. */
static bool force_step(eg_bme68x *sensor, int step, uint32_t now_ms) {
    const uint32_t wait_ms = (uint32_t)sensor->heater.ticks[step] * EG_TICK_MS - MEASURING_MS;
    sensor->step_began_ms = now_ms;
    sensor->forced_step = (uint8_t)step;
    return set_step(sensor, 0, step, duration_code(wait_ms)) &&
           set(sensor, MEASURING_CONTROL, OVERSAMPLING | FORCED);
}

static void enter(eg_bme68x *sensor, uint8_t phase, uint32_t now_ms) {
    sensor->phase = phase;
    sensor->phase_began_ms = now_ms;
    sensor->next_step = 0;
}

static bool start_scans(eg_bme68x *sensor, uint32_t now_ms) {
    enter(sensor, SCANNING, now_ms);
    if (sensor->chip == EG_BME680) return force_step(sensor, 0, now_ms);
    return set(sensor, MEASURING_CONTROL, OVERSAMPLING | PARALLEL);
}

/* Says whether it ends a whole scan. */
static bool take_step(eg_bme68x *sensor, const uint8_t *field, int step, uint32_t time_ms) {
    const uint8_t *gas = field + (sensor->chip == EG_BME680 ? 13 : 15);
    /* Like Bosch's kit, it takes a step whose heater had not settled. */
    if (!(gas[1] & GAS_VALID)) return false;
    if (step == 0) {
        sensor->next_step = 0;
        sensor->scan_began_ms = time_ms;
    }
    /* Any longer, and the steps are of two scans, with those between them lost. */
    const bool is_in_time = time_ms - sensor->scan_began_ms < eg_scan_ms(&sensor->heater) / 2 * 3;
    if (step != sensor->next_step || step >= sensor->heater.steps || !is_in_time) return false;
    sensor->ohms[step] = ohms_of(sensor, gas);
    if (++sensor->next_step < sensor->heater.steps) return false;
    sensor->scan.time_ms = time_ms;
    memcpy(sensor->scan.ohms, sensor->ohms, sizeof sensor->ohms);
    if (sensor->chip == EG_BME690)
        ambient_of_690(sensor->calibration, field, &sensor->scan);
    else
        ambient_of_68x(sensor->calibration, field, &sensor->scan);
    return true;
}

static bool is_due_to_sleep(const eg_bme68x *sensor, uint32_t now_ms) {
    const uint32_t scan_ms = eg_scan_ms(&sensor->heater);
    const uint32_t scans = (now_ms - sensor->phase_began_ms + scan_ms / 2) / scan_ms;
    return sensor->heater.sleeps && scans >= sensor->heater.scans;
}

static eg_bme68x_news after_a_scan(eg_bme68x *sensor, uint32_t now_ms) {
    if (!is_due_to_sleep(sensor, now_ms)) return EG_BME68X_SCAN;
    enter(sensor, SLEEPING, now_ms);
    return set(sensor, MEASURING_CONTROL, OVERSAMPLING | SLEEP) ? EG_BME68X_SCAN : EG_BME68X_ABSENT;
}

static eg_bme68x_news poll_forced(eg_bme68x *sensor, uint32_t now_ms) {
    uint8_t field[FIELD_BYTES];
    const int step = sensor->forced_step;
    if (now_ms - sensor->step_began_ms < (uint32_t)sensor->heater.ticks[step] * EG_TICK_MS)
        return EG_BME68X_BUSY;
    if (!get(sensor, FIELDS, field, FIELD_BYTES)) return EG_BME68X_ABSENT;
    if (!(field[0] & NEW_DATA)) return EG_BME68X_BUSY;
    const eg_bme68x_news news =
        take_step(sensor, field, step, now_ms) ? after_a_scan(sensor, now_ms) : EG_BME68X_BUSY;
    if (sensor->phase == SLEEPING) return news;
    return force_step(sensor, (step + 1) % sensor->heater.steps, now_ms) ? news : EG_BME68X_ABSENT;
}

static eg_bme68x_news poll_parallel(eg_bme68x *sensor, uint32_t now_ms) {
    uint8_t fields[FIELD_COUNT][FIELD_BYTES];
    bool is_new[FIELD_COUNT], has_scan = false;
    int newest = 0;
    for (int f = 0; f < FIELD_COUNT; f++) {
        if (!get(sensor, (uint8_t)(FIELDS + f * FIELD_BYTES), fields[f], FIELD_BYTES))
            return EG_BME68X_ABSENT;
        /* Reading one field may clear NEW_DATA in all three, so only the counter is trusted. */
        is_new[f] = fields[f][1] != sensor->counters[f];
        if (is_new[f] && (!is_new[newest] || (int8_t)(fields[f][1] - fields[newest][1]) > 0))
            newest = f;
    }
    /* They are filled in turn, so the oldest follows the newest. */
    for (int age = FIELD_COUNT - 1; age >= 0; age--) {
        const int f = (newest + FIELD_COUNT - age) % FIELD_COUNT;
        if (!is_new[f]) continue;
        sensor->counters[f] = fields[f][1];
        const uint32_t time_ms = now_ms - (uint32_t)age * EG_TICK_MS;
        has_scan |= take_step(sensor, fields[f], fields[f][0] & 0x0F, time_ms);
    }
    return has_scan ? after_a_scan(sensor, now_ms) : EG_BME68X_BUSY;
}

eg_bme68x_news eg_bme68x_find(eg_bme68x *sensor) {
    const uint8_t wanted = sensor->wanted_address, last = wanted ? wanted : LAST_ADDRESS;
    eg_bme68x_news news = EG_BME68X_ABSENT;
    for (uint8_t address = wanted ? wanted : FIRST_ADDRESS; address <= last; address++) {
        uint8_t id, variant;
        sensor->address = address;
        if (!get(sensor, CHIP_ID, &id, 1)) continue;
        sensor->chip_id = id;
        news = EG_BME68X_WRONG_CHIP;
        if (id == OUR_CHIP_ID && get(sensor, VARIANT, &variant, 1) && variant <= EG_BME690) {
            sensor->chip = (eg_bme68x_chip)variant;
            return EG_BME68X_BUSY;
        }
    }
    return news;
}

static eg_bme68x_news answered(bool did) { return did ? EG_BME68X_BUSY : EG_BME68X_ABSENT; }

static eg_bme68x_news advance(eg_bme68x *sensor, uint32_t now_ms) {
    const uint32_t elapsed_ms = now_ms - sensor->phase_began_ms;
    if (sensor->phase == SEEKING) {
        const eg_bme68x_news news = eg_bme68x_find(sensor);
        enter(sensor, RESETTING, now_ms);
        return news == EG_BME68X_BUSY ? answered(set(sensor, RESET, RESET_COMMAND)) : news;
    }
    if (sensor->phase == RESETTING)
        return answered(elapsed_ms <= RESET_MS || (set_up(sensor) && start_scans(sensor, now_ms)));

    uint8_t control;
    if (!get(sensor, GAS_CONTROL, &control, 1)) return EG_BME68X_ABSENT;
    if ((control | NO_STANDBY) != gas_control(sensor)) return EG_BME68X_WAS_RESET;
    if (sensor->phase == SLEEPING) {
        const bool is_asleep = elapsed_ms < sensor->heater.sleeps * eg_scan_ms(&sensor->heater);
        return answered(is_asleep || start_scans(sensor, now_ms));
    }
    return sensor->chip == EG_BME680 ? poll_forced(sensor, now_ms) : poll_parallel(sensor, now_ms);
}

eg_bme68x_news eg_bme68x_poll(eg_bme68x *sensor, uint32_t now_ms) {
    const eg_bme68x_news news = advance(sensor, now_ms);
    if (news != EG_BME68X_BUSY && news != EG_BME68X_SCAN) sensor->phase = SEEKING;
    return news;
}

void eg_bme68x_stop(eg_bme68x *sensor) {
    if (sensor->phase != SEEKING) set(sensor, MEASURING_CONTROL, OVERSAMPLING | SLEEP);
    sensor->phase = SEEKING;
}
