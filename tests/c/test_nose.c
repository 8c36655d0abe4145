/* Two devices on the export of tests/jars.py's model. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "edgegas_model.h"

static const float AIR[] = {0, 0, 0}, COFFEE[] = {0.9f, 0.3f, 0.5f};
static const float MOVED = -0.8f; /* another sensor's clean air */
static edgegas_device first, second;
static uint32_t now_ms = UINT32_MAX - 100000, seed = 1; /* the clock wraps on the way */

static void feed(edgegas_device *device, const float *levels, float shift) {
    eg_real readings[3];
    for (int c = 0; c < 3; c++) {
        seed = seed * 1664525 + 1013904223;
        readings[c] = 300 * expf(levels[c] + shift + 0.035f * ((float)seed / 4294967296.f - 0.5f));
    }
    eg_nose_add(&device->nose, now_ms, readings);
}

static void breathe(const float *for_first, const float *for_second) {
    for (int n = 0; n < 200; n++, now_ms += 1000) {
        feed(&first, for_first, 0);
        feed(&second, for_second, MOVED);
    }
}

static bool names_coffee(const edgegas_device *device) {
    return device->nose.gas >= 0 && !strcmp(edgegas_model.labels[device->nose.gas], "coffee");
}

static void append(void *line, const char *text) { strcat(line, text); }

int main(void) {
    uint8_t saved[EDGEGAS_SAVED_BYTES];
    edgegas_begin(&first, NULL, NULL);
    edgegas_begin(&second, NULL, NULL);
    assert(eg_nose_rezero(&second.nose, false) == EG_NOT_SETTLED);

    breathe(COFFEE, AIR);
    assert(names_coffee(&first) && second.nose.state == EG_EXPOSED && second.nose.gas < 0);
    assert(eg_nose_rezero(&first.nose, false) == EG_GAS_NAMED);
    assert(eg_nose_rezero(&second.nose, false) == EG_NO_REASON);
    breathe(AIR, AIR);
    assert(first.nose.state == EG_CLEAN_AIR && second.nose.state == EG_CLEAN_AIR);

    eg_nose_save(&second.nose, saved);
    edgegas_begin(&second, NULL, NULL);
    for (size_t i = 0; i < sizeof saved; i++) {
        saved[i] ^= 1;
        assert(!eg_nose_load(&second.nose, saved, 0));
        saved[i] ^= 1;
    }
    assert(eg_nose_load(&second.nose, saved, 0));
    breathe(COFFEE, COFFEE);
    assert(names_coffee(&first) && names_coffee(&second));

    assert(eg_nose_undo_rezero(&first.nose) == EG_NONE_IN_FORCE);
    assert(eg_nose_undo_rezero(&second.nose) == EG_NO_REASON);
    breathe(COFFEE, COFFEE);
    assert(names_coffee(&first) && !names_coffee(&second));

    eg_nose_tick(&first.nose, now_ms + 10000);
    assert(first.nose.state == EG_FAULT && first.nose.gas == EG_NO_LABEL);

    /* Absurd readings can overflow the network. */
    const eg_real overflowed[EDGEGAS_LABELS] = {NAN, NAN, NAN};
    const eg_event verdict = {.kind = EG_VERDICT_EVENT, .gas = EG_NO_LABEL, .probabilities = overflowed};
    char line[512] = "";
    eg_write_json(&edgegas_model, &verdict, append, line);
    assert(strstr(line, "\"air\": 0.000000"));
    puts("passed");
    return 0;
}
