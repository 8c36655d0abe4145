"""What a column's name says about it. Each pattern is for a name as `units.bare` gives it."""

# ruff: noqa: RUF001  (its words are of many alphabets)

import re
from collections.abc import Sequence

from edgegas.samples import units

TIME = re.compile(
    r"t|ts|ticks?|clock|zeit|temps|tiempo|epoch|unix.*|elapsed.*|.*time(stamp)?|time.*|"
    r"ms|s|secs?|seconds|millis(econds)?|micros(econds)?|minutes?|hours?"
)
SURELY_TIME = re.compile(r"time|timestamp|millis")
"""Whereas "T" may be a temperature, and "heater time" a setting."""
PERHAPS_TIME = re.compile(r"t|s|ticks?")
"""Sensirion's sensors give their readings in ticks."""
STEP = re.compile(r"(heater|gas|cycle|profile|heaterprofile)(step|index|stepindex)|step(index)?")
KIT_SENSOR = re.compile(r"sensor(index|num)")
PROFILE = re.compile(r"(heater)?profile(id|name)?")
SERIES = re.compile(
    r"(sensor|channel|ch|device|node|board|entity)(id|index|no|number|name)?|id|"
    r"topic|field|metric|series|variable|measurement|quantity|parameter|" + PROFILE.pattern
)
_AMBIENT_STEMS = {
    "temperature": "temp lämpöti teplot hőmérs sıcakl sicakl suhu nhiệt темп θερμοκρ حرار "
    "温度 溫度 気温 온도",
    "humidity": "humid humedad umidade umidit feucht vocht fukt fugt kosteus "
    "wilgot vlhk páratart kelemba độẩm влажн волог υγρασ رطوب 湿度 濕度 습도",
    "pressure": "pressure ^pressio pressão pressao presion presión druck druk "
    "tryck tryk paine$ ciśnien cisnien tlak nyomás basın tekanan ápsuất "
    "давлен тиск 气压 氣壓 気圧 기압",
    "others": "altitud dewpoint",
}
"""In the languages that makers most often write."""
_AMBIENT_STEM = "|".join(" ".join(_AMBIENT_STEMS.values()).split())
AMBIENT = re.compile(
    rf"ambient.*|(?!.*(heater|attempt)).*({_AMBIENT_STEM}).*|nem|"
    r"(air|rel|abs|room|env|bme\d*|bmp\d*|dht\d*|sht\d*)?"
    r"(te?mp|t|hu?m|humd|humi|h|rh|ah|pre?ss?|prs|p|baro|alt)(c|f|k|degc|pct|percent|pa|hpa|kpa|m)?\d?"
)
LETTER = re.compile(r"[thp]\d?")
"""Such a name is ambient only if its values agree: H2 is hydrogen, and P1 may be a pin."""
DERIVED = re.compile(
    r".*(iaq|aqi|score|equiv|airquality).*|(b|breath)voc.*|gas(percent|estimate|baseline).*|"
    r"comp(ensated)?gas.*"
)
"""A library works these out from a raw reading, against a baseline that it keeps moving."""
RAW = re.compile(r"(mq|tgs|mics)\d.*|.*resist.*")
"""A sensor's own reading, whatever else its name says."""
DERIVED_BESIDE_IAQ = re.compile(r"e?co2(eq)?|t?voc(eq)?")
AVERAGE = frozenset({"avg", "average", "mean", "median", "ma", "ema", "sma", "moving", "rolling"})
AVERAGE |= {"smooth", "smoothed", "filt", "filtered"}
BOOKKEEPING = re.compile(
    r".*(status|error|label|index|battery|rssi|heater|scanning|accuracy|valid|uptime|heap).*|"
    r"seq(uence)?|n|no|nr|row|sample(no|number|id)?|count(er)?|idx|(entry|sensor)?id|date|idac|"
    r"realtimeclock|threshold|amount"
)
AMOUNT = re.compile(r"amount")
UNIT = re.compile(r"(amount)?units?")
GAS = re.compile(r".*(gas|resist|widerstand).*|(mq|tgs|mics)\d.*|rs")
_KNOWN = (TIME, STEP, SERIES, AMBIENT, BOOKKEEPING, GAS)


def is_(pattern: re.Pattern[str], name: str) -> bool:
    """A JSON path, such as `BME680.Gas`, also goes by its last part."""
    return any(pattern.fullmatch(units.bare(form)) for form in {name, name.rpartition(".")[2]})


def is_known(name: str) -> bool:
    return any(is_(pattern, name) for pattern in _KNOWN) or bool(units.reading_unit(name))


def unnamed(column: int) -> str:
    return f"column {column + 1}"


def matches(names: Sequence[str], wanted: str) -> list[int]:
    """The columns that a person means: by the closest kind of match, or else by number."""
    wanted = wanted.strip()
    for form in (str, str.casefold, units.bare):
        if found := [i for i, name in enumerate(names) if name and form(name) == form(wanted)]:
            return found
    # A model of format 2 knows `[G Ohms]` by its last word.
    if wanted.endswith("]") and (found := [i for i, n in enumerate(names) if n.endswith(wanted)]):
        return found
    last_parts = [name.rpartition(".")[2] for name in names]
    if last_parts != list(names):
        return matches(last_parts, wanted)
    if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(names):
        return [int(wanted) - 1]
    return []


def split_list(names: Sequence[str], given: Sequence[str]) -> list[str]:
    """`A,B` is two columns, unless one column has just that name."""
    return [
        part.strip()
        for text in given
        for part in ([text] if text in names else text.split(","))
        if part.strip()
    ]
