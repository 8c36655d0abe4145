// Reads analog gas sensors (MQ or TGS), and prints them in the protocol of ../PROTOCOL.md.

#include "eg_lines.h"

struct Sensor {
  uint8_t pin;
  const char *name;  // letters, digits, - and _
};

// For several sensors on an Uno: {{A0, "mq3"}, {A1, "mq135"}, {A2, "tgs2602"}}
// On a classic ESP32, give GPIO numbers from 32 to 39: {{34, "mq3"}, {35, "mq135"}}
const Sensor SENSORS[] = {{A0, "mq3"}};

// For an MQ-7 or MQ-9: the PWM pin of the transistor that switches its heater.
const int8_t HEATER_PIN = -1;

const char BOARD[] = "arduino";  // any name without spaces or *
const uint16_t RATE_HZ = 10;     // from 1 to 100, and a divisor of 1000
const uint32_t BAUD = 115200;

#ifdef ESP32  // its counts are uncalibrated, and far from linear
const char UNIT[] = "mV";
uint16_t convert(uint8_t pin) { return analogReadMilliVolts(pin); }
#else
const char UNIT[] = "adc adc_bits=10";  // what analogRead gives, unless it is told otherwise
uint16_t convert(uint8_t pin) { return analogRead(pin); }
#endif

// The heater gets 5 V for 60 s, and then the power of 1.4 V for 90 s. Each cycle is one scan.
const uint8_t STEPS = 10, HOT_STEPS = 4;
const uint16_t STEP_S = 15;
const uint8_t HOT_DUTY = 255, COOL_DUTY = 20;  // 255 * (1.4 / 5)^2
const bool SCANS = HEATER_PIN >= 0;

// Conversions are spread evenly over a sample's period. At 10 Hz that is a whole number of mains
// cycles at both 50 and 60 Hz, so hum cancels.
const uint8_t CONVERSIONS = RATE_HZ <= 20 ? 50 : 10;
const uint32_t CONVERSION_US = 1000000UL / RATE_HZ / CONVERSIONS;
const uint8_t SENSOR_COUNT = sizeof SENSORS / sizeof *SENSORS;
const uint8_t HELLO_EVERY = 20;

// An Uno's conversion takes 112 µs, and as much again is kept for printing.
static_assert(SENSOR_COUNT * 224UL <= CONVERSION_US, "Lower RATE_HZ for this many sensors.");

Lines lines;
uint32_t samples = 0;
uint32_t due_us = 0;
uint32_t sums[SENSOR_COUNT];
uint8_t converted = 0;
float scan[SENSOR_COUNT][SCANS ? STEPS : 1];
uint8_t step = 0;
uint16_t samples_in_step = 0;

void send_hello() {
  lines.print(F("EG1 board="));
  lines.print(BOARD);
  lines.print(F(" rate_hz="));
  if (SCANS) lines.print(1.0 / STEPS / STEP_S, 5);
  else lines.print(RATE_HZ);
  lines.print(F(" unit="));
  lines.print(UNIT);
  // One sensor goes without a name, so that its model suits any board that has one.
  for (uint8_t i = 0; (SCANS || SENSOR_COUNT > 1) && i < SENSOR_COUNT; i++) {
    lines.print(i == 0 ? " channels=" : ",");
    if (SCANS) lines.steps(STEPS, SENSOR_COUNT > 1 ? SENSORS[i].name : "");
    else lines.print(SENSORS[i].name);
  }
  lines.end();
}

void send_frame() {
  // The schedule's time, which has none of millis()'s jitter, and wraps as millis() does.
  lines.begin_sample(samples * (1000 / RATE_HZ));
  for (const auto &sensor : scan)
    for (const float reading : sensor) lines.reading(reading);
  lines.end();
}

// A step's reading is its last sample. Says whether that ends a scan.
bool advance_heater() {
  if (++samples_in_step < STEP_S * RATE_HZ) return false;
  samples_in_step = 0;
  step = (step + 1) % STEPS;
  analogWrite(HEATER_PIN, step < HOT_STEPS ? HOT_DUTY : COOL_DUTY);
  return step == 0;
}

void setup() {
  Serial.begin(BAUD);
  if (SCANS) analogWrite(HEATER_PIN, HOT_DUTY);
  convert(SENSORS[0].pin);  // the first conversion is less accurate
  due_us = micros();
}

void loop() {
  if ((int32_t)(micros() - due_us) < 0) return;
  due_us += CONVERSION_US;  // from the last due time and not from now, so no error builds up
  for (uint8_t i = 0; i < SENSOR_COUNT; i++) sums[i] += convert(SENSORS[i].pin);
  if (++converted < CONVERSIONS) return;

  for (uint8_t i = 0; i < SENSOR_COUNT; i++) scan[i][step] = (float)sums[i] / CONVERSIONS;
  if (samples % HELLO_EVERY == 0) send_hello();
  if (!SCANS || advance_heater()) send_frame();
  samples++;
  converted = 0;
  memset(sums, 0, sizeof sums);
}
