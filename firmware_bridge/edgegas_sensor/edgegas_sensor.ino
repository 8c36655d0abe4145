// Reads analog gas sensors (MQ or TGS), and prints them in the protocol of ../PROTOCOL.md.

struct Sensor {
  uint8_t pin;
  const char *name;  // letters, digits, - and _
};

// For several sensors: {{A0, "mq3"}, {A1, "mq135"}, {A2, "tgs2602"}}
const Sensor SENSORS[] = {{A0, "mq3"}};

const char BOARD[] = "arduino";  // any name without spaces or *
const uint16_t RATE_HZ = 10;     // from 1 to 100, and a divisor of 1000
const uint32_t BAUD = 115200;
#ifdef ESP32
const uint8_t ADC_BITS = 12;
#else
const uint8_t ADC_BITS = 10;  // what analogRead gives, unless it is told otherwise
#endif

// Conversions are spread evenly over a sample's period. At 10 Hz that is a whole number of mains
// cycles at both 50 and 60 Hz, so hum cancels.
const uint8_t CONVERSIONS = RATE_HZ <= 20 ? 50 : 10;
const uint32_t CONVERSION_US = 1000000UL / RATE_HZ / CONVERSIONS;
const uint8_t SENSOR_COUNT = sizeof SENSORS / sizeof *SENSORS;
const uint8_t HELLO_EVERY = 20;

// An Uno's conversion takes 112 µs, and as much again is kept for printing.
static_assert(SENSOR_COUNT * 224UL <= CONVERSION_US, "Lower RATE_HZ for this many sensors.");

uint32_t sequence = 0;
uint32_t due_us = 0;
uint32_t sums[SENSOR_COUNT];
uint8_t converted = 0;
uint16_t crc = 0xFFFF;

// Prints part of a line, and adds it to the line's checksum.
void send(const char *text) {
  Serial.print(text);
  for (; *text; text++) {
    crc ^= (uint16_t)(uint8_t)*text << 8;
    for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
  }
}

void end_line() {
  char ending[8];
  snprintf(ending, sizeof ending, "*%04X\r\n", crc);
  Serial.print(ending);
  crc = 0xFFFF;
}

void send_hello() {
  char text[48];
  send("EG1 board=");
  send(BOARD);
  snprintf(text, sizeof text, " rate_hz=%u unit=adc adc_bits=%u", RATE_HZ, ADC_BITS);
  send(text);
  // One sensor goes without a name, so that its model suits any board that has one.
  for (uint8_t i = 0; SENSOR_COUNT > 1 && i < SENSOR_COUNT; i++) {
    send(i == 0 ? " channels=" : ",");
    send(SENSORS[i].name);
  }
  end_line();
}

void send_sample() {
  char text[32];
  // The schedule's time, which has none of millis()'s jitter, and wraps as millis() does.
  const uint32_t time_ms = sequence * (1000 / RATE_HZ);
  snprintf(text, sizeof text, "EG %lu %lu", (unsigned long)sequence, (unsigned long)time_ms);
  send(text);
  for (const uint32_t sum : sums) {
    const unsigned long hundredths = sum * (100 / CONVERSIONS);
    snprintf(text, sizeof text, " %lu.%02lu", hundredths / 100, hundredths % 100);
    send(text);
  }
  end_line();
}

void setup() {
  Serial.begin(BAUD);
  analogRead(SENSORS[0].pin);  // the first conversion is less accurate
  due_us = micros();
}

void loop() {
  if ((int32_t)(micros() - due_us) < 0) return;
  due_us += CONVERSION_US;  // from the last due time and not from now, so no error builds up
  for (uint8_t i = 0; i < SENSOR_COUNT; i++) sums[i] += analogRead(SENSORS[i].pin);
  if (++converted < CONVERSIONS) return;

  if (sequence % HELLO_EVERY == 0) send_hello();
  send_sample();
  sequence++;
  converted = 0;
  memset(sums, 0, sizeof sums);
}
