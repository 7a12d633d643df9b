"""English for a vehicle's profile and signals."""

from jumpseat.text.languages.base import LampWords, VehicleWords

_TYRES = r"t[iy]res?"
_LAMP = r"(?:warning |indicator )?(?:lights?|lamps?|indicators?|tell-?tales?)"
_LOW = r"\b(?:low|loss|lost|below|insufficient|empty|reserve)\b"
_FAULT = r"\b(?:fault|fail|malfunction|unavailable|problem|error|not (?:work|avail))"


def _all_of(*patterns: str) -> str:
    return "^" + "".join(f"(?=.*(?:{pattern}))" for pattern in patterns)


def _low(subject: str) -> str:
    return rf"{_LOW}(?: \w+){{0,2}} {subject}|{subject}(?: \w+){{0,4}} {_LOW}"


_LAMPS = {
    "brake fluid": LampWords("low brake fluid", _low("brake fluid"), r"brake fluid"),
    "oil pressure": LampWords(
        "low oil pressure", _low("oil pressure"), "oil pressure", "transmission|gearbox"
    ),
    "parking brake": LampWords(
        "the parking brake on",
        r"(?:park(?:ing)? |hand ?)brake (?:is )?(?:applied|engaged|set|on)\b",
        r"park(?:ing)? brake (?:and|/)",
    ),
    "tyre pressure": LampWords(
        "low tyre pressure",
        rf"{_low(f'{_TYRES} pressure')}|underinflated|{_TYRES} (?:is|are) low",
        rf"{_TYRES} pressure (?:warning )?(?:light|lamp|tell)",
        "trailer",
    ),
    "abs": LampWords(
        "an anti-lock brake fault",
        _all_of(r"\bABS\b|anti-?lock", _FAULT),
        rf"\bABS\)? {_LAMP}",
        "together|trailer",
    ),
    "stability control": LampWords(
        "a stability control fault",
        _all_of(r"stability (?:control|program)|\b(?:ESC|ESP|DSC|VSC)\b", _FAULT),
        unless="trailer",
    ),
    "check engine": LampWords(
        "an engine or emissions fault",
        r"emissions?(?: control)?(?: system)? (?:fault|malfunction)|engine management fault",
        r"check engine|malfunction indicator|\bMIL\b",
    ),
    "oil level": LampWords(
        "a low oil level", _low("oil level"), "oil level", "transmission|gearbox"
    ),
    "brake pads": LampWords(
        "worn brake pads", r"brake (?:pads?|linings?)(?: \w+){0,2} worn|worn brake", "pad wear"
    ),
    "fuel": LampWords(
        "low fuel",
        rf"{_low('fuel')}|of (?:fuel|petrol|diesel) (?:is left|remain)",
        "low fuel",
        "filter|pressure|quality|economy|gauge|octane",
    ),
    "exhaust fluid": LampWords(
        "low exhaust fluid", _low(r"(?:AdBlue|\bDEF\b|exhaust fluid)"), unless="quality"
    ),
    "washer fluid": LampWords("low washer fluid", _low("(?:washer fluid|screenwash)")),
    "rear fog": LampWords("the rear fog light on", r"rear fog \w+ (?:is |are )?on\b"),
    "high beam": LampWords(
        "the high beam on",
        r"(?:high|main|full) beams?(?: head\w+)? (?:is |are )?(?:switched )?on\b",
        unless="auto|assist|adaptive",
    ),
    "front fog": LampWords("the front fog lights on", r"front fog \w+ (?:is |are )?on\b"),
}

VEHICLE = VehicleWords(
    lacks="Your vehicle does not have the {}.",
    not_listed_as_extra="The manual does not list it as an optional extra.",
    other_variant="That is only for {}, so it does not apply to your vehicle.",
    emergency_number="The emergency number is {}.",
    park_first="Do this only when parked. Stop somewhere safe first.",
    reports="Your vehicle reports {}.",
    as_for="As for {}:",
    unsure_of_lamp="I am not sure which lamp shows that. What does it look like?",
    readings="Your tyres read: {}.",
    no_reading="I have no reading for: {}.",
    no_readings="I have no readings from your tyres.",
    tyres_low="Your vehicle reports low pressure: {}.",
    quoting="The manual says:",
    wheels=("front left", "front right", "rear left", "rear right"),
    decimal_mark=".",
    lamps=_LAMPS,
    asks_lamps=r"\b(?:what|which|any) (?:warning |dash\w* )?(?:lights|lamps|warnings) "
    r"(?:are )?(?:on|lit|showing)(?: right)?(?: now)?\W*$",
    asks_tyres=rf"\b(?:are|is) (?:all )?(?:my|the|our) {_TYRES}(?: pressures?)? (?:still )?"
    r"(?:ok|okay|o\.k|fine|good|all ?right|right|correct|low|too \w+|properly inflated)"
    r"\W*(?:now\W*)?$"
    rf"|\b(?:how(?: are|'s| is)|what(?: are|'s| is)|check|tell me) (?:my|our) (?:current )?{_TYRES}"
    r"(?: pressures?)?(?: doing| looking| at| right| now)*\W*$"
    rf"|^(?:do|does) (?:my|the|any) {_TYRES} need (?:more )?(?:air|pumping|inflating)"
    rf"|\b(?:which|is a|is any) {_TYRES} (?:is |are )?(?:low|flat)\W*$",
    asks_how=r"\bhow (?:do|can|to|should|often)\b|\b(?:when|where|why)\b",
    colours=r"\b(?:(?P<red>red)|(?P<amber>amber|yellow|orange)|(?P<blue>blue)|(?P<green>green)"
    r"|(?P<white>white))\b",
    flashing=r"flash|blink",
    lamp_heading=r"(?:warning|indicator|amber|red|dashboard) (?:light|lamp|symbol)|indicators?\b"
    r"|tell-?tale",
    tyre=rf"\b{_TYRES}\b",
    running_pressure=r"recommended|\bcold\b|correct pressure|should be"
    r"|^(?!.*tow).*(?:front|rear|load|normal)\b.*(?::| is \d)",
    other_pressure=r"spare|seal|punctur|repair|compressor|storage|laying up|chains|sand|trailer t"
    r"|\bby \d|below|above|drops?|rise|increas|maximum (?:\w+ )?pressure|track",
    pressure_label=r"pressures?\b.*\b(?:label|placard|sticker)|(?:label|placard)\b.*\bpressure",
    at_a_standstill=r"\bpark(?:ed)?\b(?! assist| pilot)|parking brake|handbrake|stationary"
    r"|standstill|level ground|(?:switch|turn)\w* off the (?:engine|ignition|vehicle)"
    r"|\b(?:engine|ignition) off|\b(?:bonnet|hood|boot|trunk|tailgate|liftgate|jack|dipstick"
    r"|(?:wheel|lug) nuts?|filler|fuses?|bulbs?|wiper (?:blade|arm)s?|terminals?|charge port"
    r"|child (?:seat|restraint)|screwdriver|unscrew|tow (?:bar|ball)|hitch|valve|sponge|cloth"
    r"|hose|cable|pry|prise|fuel pump|nozzle|filter|drain|refit|clips?|reservoir|funnel|tread"
    r"|top up|seals?|clamps?|charger|towing eye|child locks?|key\w* (?:fob )?battery)\b"
    r"|^(?:replacing|renewing|changing (?:an?|the)|cleaning|repairing|installing|fitting)\b",
    on_the_move=r"(?:while|when) (?:you are )?driving|\baccelerate\b|\bdrive (?:at|slowly|past)\b"
    r"|cruise control|\bskid|(?:brakes?|pedal|steering) (?:fail|stick)|controlled stop"
    r"|\bblowout|driving (?:in|on|through)"
    r"|^(?:automatic )?parking(?! heater| brake)|^[\w ]{0,20}(?:fire|overheating|brakes)$",
    while_driving=r"(?:while|when) (?:you are )?driving|(?:vehicle|car) is (?:moving|in motion)",
)
