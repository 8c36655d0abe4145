/* It uses no printf, which on a small board is large, or cannot print a float. */
#include "nose.h"

typedef struct {
    void (*write)(void *context, const char *text);
    void *context;
} writer;

static void put(const writer *out, const char *text) { out->write(out->context, text); }

static void put_key(const writer *out, const char *key) {
    put(out, ", \"");
    put(out, key);
    put(out, "\": ");
}

static void put_text(const writer *out, const char *text) {
    static const char HEX[] = "0123456789abcdef";
    put(out, text ? "\"" : "null");
    for (; text && *text; text++) {
        const unsigned char c = (unsigned char)*text;
        const char plain[] = {*text, 0};
        const char escaped[] = {'\\', 'u', '0', '0', HEX[c / 16], HEX[c % 16], 0};
        put(out, c < ' ' || c == '"' || c == '\\' ? escaped : plain);
    }
    if (text) put(out, "\"");
}

/* `units` of the last decimal. */
static void put_fixed(const writer *out, uint32_t units, int decimals) {
    char digits[16], *first = digits + sizeof digits;
    *--first = 0;
    for (int place = 0; units || place <= decimals; place++, units /= 10) {
        if (place && place == decimals) *--first = '.';
        *--first = (char)('0' + units % 10);
    }
    put(out, first);
}

static uint32_t rounded(eg_real value) { return value > 0 ? (uint32_t)(2 * value + 1) / 2 : 0; }

/* To three figures. */
static void put_amount(const writer *out, eg_real value) {
    enum { MOST_DECIMALS = 9, MOST_POWER = 38 };
    int power = 0;
    for (; value >= 1000 && power < MOST_POWER; power++) value /= 10;
    for (; value < 100 && power > -MOST_POWER; power--) value *= 10;
    const bool is_plain = power <= 0 && power >= -MOST_DECIMALS;
    put_fixed(out, value < 1000 ? rounded(value) : 999, is_plain ? -power : 0);
    if (is_plain) return;
    put(out, power < 0 ? "e-" : "e");
    put_fixed(out, (uint32_t)(power < 0 ? -power : power), 0);
}

static void put_flag(const writer *out, const char *key, bool flag) {
    put_key(out, key);
    put(out, flag ? "true" : "false");
}

static void put_named(const writer *out, const char *key, const char *text) {
    put_key(out, key);
    put_text(out, text);
}

static void put_verdict(const writer *out, const eg_model *model, const eg_event *event) {
    const bool is_named = event->gas != EG_NO_LABEL;
    put(out, ", \"onset_s\": null, \"final\": true");
    put_named(out, "gas", is_named ? model->labels[event->gas] : NULL);
    put_named(out, "reason", eg_reason_name(event->reason));
    put_key(out, "probabilities");
    for (int label = 0; label < model->network.labels; label++) {
        put(out, label ? ", " : "{");
        put_text(out, model->labels[label]);
        put(out, ": ");
        put_fixed(out, rounded(1000000 * event->probabilities[label]), 6);
    }
    put(out, "}, \"candidates\": [");
    for (int n = 0; n < event->candidates.count; n++) {
        put(out, n ? ", " : "");
        put_text(out, model->labels[event->candidates.labels[n]]);
    }
    put(out, "], \"grade\": ");
    if (event->grade >= 0) /* which NaN is not */
        put_fixed(out, rounded(100 * event->grade), 2);
    else
        put(out, "null");
    put_key(out, "amount");
    if (model->calibrated && !event->amount.withheld) {
        put(out, "{\"value\": ");
        put_amount(out, event->amount.value);
        put_key(out, "low");
        put_amount(out, event->amount.low);
        put_key(out, "high");
        put_amount(out, event->amount.high);
        put_named(out, "unit", model->calibrated[event->gas].unit);
        put(out, "}");
    } else {
        put(out, "null");
    }
    put_named(out, "amount_reason", eg_reason_name(event->amount.withheld));
    put_flag(out, "as_gas", model->knows_one_gas);
}

void eg_write_json(const eg_model *model, const eg_event *event,
                   void (*write)(void *context, const char *text), void *context) {
    static const char *const KINDS[] = {"state", "verdict", "drift", "rezero"};
    const writer to = {write, context}, *out = &to;
    put(out, "{\"event\": ");
    put_text(out, KINDS[event->kind]);
    put(out, ", \"source\": \"-\", \"time_s\": ");
    put_fixed(out, event->time_ms, 3);
    switch (event->kind) {
    case EG_STATE_EVENT:
        put_named(out, "state", eg_state_name(event->state));
        put_named(out, "reason", eg_reason_name(event->reason));
        if (event->channel != EG_NO_CHANNEL)
            put_named(out, "channel", model->channel_names[event->channel]);
        break;
    case EG_VERDICT_EVENT:
        put_verdict(out, model, event);
        break;
    case EG_DRIFT_EVENT:
        put_key(out, "drift");
        put_fixed(out, rounded(100 * event->drift), 2);
        put_flag(out, "batch_due", event->drift >= 1);
        break;
    case EG_REZERO_EVENT:
        put_flag(out, "done", !event->reason);
        put_named(out, "reason", eg_reason_name(event->reason));
        put_flag(out, "undo", event->is_undo);
        break;
    }
    put(out, "}\n");
}
