"""German for a vehicle's profile and signals."""

from jumpseat.text.languages.base import LampWords, VehicleWords


def _low(subject: str) -> str:
    low = "(?:niedrig|gering|leer|verlust|zu wenig)"
    return rf"(?:{subject})[^.;]{{0,25}}{low}|{low}\w* (?:{subject})"


def _faulty(subject: str) -> str:
    return rf"^(?=.*(?:{subject}))(?=.*(?:stör|ausgefallen|ausfall|defekt))"


_LAMPS = {
    "brake fluid": LampWords("zu wenig Bremsflüssigkeit", _low("Bremsflüssigkeit")),
    "oil pressure": LampWords("zu niedriger Öldruck", _low("Öldruck"), "Öldruck", "Getriebe"),
    "parking brake": LampWords(
        "Feststellbremse betätigt",
        r"(?:Feststell|Park|Hand)bremse (?:ist )?(?:angezogen|betätigt|geschlossen|aktiv)",
    ),
    "tyre pressure": LampWords("zu niedriger Reifendruck", _low("Reifen(?:füll)?druck")),
    "abs": LampWords("Störung des ABS", _faulty(r"\bABS\b|Antiblockier")),
    "stability control": LampWords(
        "Störung der Stabilitätskontrolle", _faulty(r"\bES[CP]\b|Stabili(?:tät|sierung)s")
    ),
    "check engine": LampWords(
        "Störung von Motor oder Abgasanlage", _faulty("Abgas|Motorsteuer"), "Motorkontroll"
    ),
    "oil level": LampWords("zu niedriger Ölstand", _low("Ölstand"), unless="Getriebe"),
    "brake pads": LampWords("abgenutzte Bremsbeläge", r"Bremsbel\w+ (?:sind )?(?:abgen|verschl)"),
    "fuel": LampWords(
        "wenig Kraftstoff", f"{_low('Kraftstoff')}|Kraftstoffreserve", unless="filter"
    ),
    "exhaust fluid": LampWords("wenig AdBlue", _low("AdBlue")),
    "washer fluid": LampWords("wenig Waschwasser", _low("Waschwasser|Waschflüssigkeit")),
    "rear fog": LampWords("Nebelschlussleuchte an", r"Nebelschluss\w+ (?:ist )?ein"),
    "high beam": LampWords("Fernlicht an", r"Fernlicht (?:ist )?ein"),
    "front fog": LampWords("Nebelscheinwerfer an", r"Nebelscheinwerfer (?:sind )?ein"),
}

VEHICLE = VehicleWords(
    lacks="Ihr Fahrzeug hat diese Ausstattung nicht: {}.",
    not_listed_as_extra="Die Anleitung führt sie nicht als Sonderausstattung.",
    other_variant="Das gilt nur für {}, also nicht für Ihr Fahrzeug.",
    emergency_number="Die Notrufnummer ist {}.",
    park_first="Tun Sie das nur bei geparktem Fahrzeug. Halten Sie zuerst sicher an.",
    reports="Ihr Fahrzeug meldet: {}.",
    as_for="Meldung {}:",
    unsure_of_lamp="Ich bin nicht sicher, welche Leuchte das zeigt. Wie sieht sie aus?",
    readings="Ihre Reifen haben: {}.",
    no_reading="Kein Messwert für: {}.",
    no_readings="Ich habe keine Messwerte Ihrer Reifen.",
    tyres_low="Ihr Fahrzeug meldet zu niedrigen Druck: {}.",
    quoting="In der Anleitung steht:",
    wheels=("vorn links", "vorn rechts", "hinten links", "hinten rechts"),
    decimal_mark=",",
    lamps=_LAMPS,
    asks_lamps=r"welche \w*(?:leuchten|lampen) (?:sind an|leuchten)\W*$",
    asks_tyres=r"(?:sind|ist) (?:meine?|die|der) Reifen(?:druck)? (?:ok|okay|in Ordnung|gut)\W*$"
    r"|wie (?:hoch )?ist mein Reifendruck\W*$|stimmt (?:mein|der) Reifendruck",
    asks_how=r"\b(?:wann|wo|warum|woran)\b",
    colours=r"\b(?:(?P<red>rot)|(?P<amber>gelb|orange)|(?P<blue>blau)|(?P<green>grün)"
    r"|(?P<white>weiß))(?:e[mnrs]?)?\b",
    flashing="blink",
    lamp_heading=r"(?:warn|kontroll)-?(?:leuchte|lampe)",
    tyre="Reifen",
    running_pressure=r"empfohlen|kalten|(?:vorn|hinten|beladung)[^.]*:",
    other_pressure=r"Notrad|Reserve|Panne|Dicht|Kompressor|Stilllegung|\bum \d|unter \d|erhöh",
    pressure_label=r"druck.*(?:Aufkleber|Schild)",
    at_a_standstill=r"Feststellbremse|Parkbremse|Stillstand|abstellen|(?:Motor|Zündung) aus"
    r"|Motorhaube|Wagenheber|Radschraube|Messstab|Sicherung|Glühlampe|Wischerbl|Kindersitz"
    r"|Heckklappe|Tankdeckel|Pluspol|Schraubendreher|Ladekabel",
    on_the_move=r"während der Fahrt|beschleunigen|Tempomat|Geschwindigkeitsregel|Abstandsregler"
    r"|Brems\w* (?:aus|versag)|^(?:Brand|Feuer)",
    while_driving=r"während der Fahrt",
)
