"""German."""

import re

from jumpseat.text.languages.base import Language, NewsTemplates, Phrases
from jumpseat.text.languages.de.emergencies import EMERGENCIES
from jumpseat.text.languages.de.vehicle import VEHICLE
from jumpseat.text.stemming import ngrams, stems

# "an", "aus", "ein", "auf" and "zu" are not here, because they are also the halves of verbs.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """aber als am auch bei beim bin bitte da damit dann darf das dass dem den denn der des die
        dies diese diesem diesen dieser dieses doch du eigentlich eine einem einen einer eines er es
        etwas für gibt habe haben hat ich ihr ihre ihrem ihren ihrer ihres im in ins ist kann können
        mal man mein meine meinem meinen meiner meines mich mir mit muss müssen ob oder sein sich
        sie sind so soll sollte sollten um und uns vom von wann war warum was welche welchem welchen
        welcher welches wenn wer werden wie wieso wir wird wo wurde zum zur""",
    )
)
_NGRAM = 4  # letters

# German nouns have capitals, so a capital after a full stop does not show a new sentence.
_ABBREVIATIONS = r"""(?x:\b(?:
        (?:[Zz]\.\ ?[BT] | [Dd]\.\ ?h | [Uu]\.\ ?[aU] | [Ii]\.\ ?d\.\ ?R | v\.\ ?a)\.
      | [ou]\.(?=\ Ä\.) | (?:s\.|[Ss]iehe|auf|vgl\.)\ (?:S|Tab)\.(?=\ \d) | s\.(?=\ Seite|\ Abb)
      | (?i:bzw|bzgl|bspw|ggf|ggfs|evtl|inkl|exkl|zzgl|vgl|sog|abb|nr|elektr|autom)\.
      | mind\.(?=\ \d)
        # Ordinals and short adjectives after an article: "im 1. oder 2. Gang", "die max. Last"
      | (?:[Dd](?:er|ie|as|em|en|es) | [AaIi]m | [Vv]om | [Zz]u[mr] | [Bb]eim? | [Jj]ede[mnrs]?)
        \ (?:max|min|\d\d?(?:\.\ (?:und|oder|bis)\ \d\d?)?)\.
    ))"""


def _analyze(text: str) -> list[str]:
    """Returns stems, and n-grams of the long ones, so that "Filter" finds "Luftfilter"."""
    found = stems(text, "german", _STOP_WORDS)
    long = (stem for stem in found if len(stem) > _NGRAM and stem.isalpha())
    return found + [ngram for stem in long for ngram in ngrams(stem, _NGRAM)]


_COUNTING = (
    "letzte letzten letzter, eins erste ersten erster, zwei zweite zweiten zweiter, drei "
    "dritte dritten dritter, vier vierte vierten vierter, fünf fünfte fünften fünfter, "
    "sechs sechste sechsten sechster, sieben siebte siebten siebter, acht achte achten "
    "achter, neun neunte neunten neunter, zehn zehnte zehnten zehnter, elf elfte elften "
    "elfter, zwölf zwölfte zwölften zwölfter"
)

_PHRASES = Phrases(
    not_in_manual="Das habe ich in der Anleitung nicht gefunden.",
    not_heard="Ich habe keine Frage gehört.",
    too_long="Die Frage war zu lang. Bitte fragen Sie eins nach dem anderen.",
    not_understood="Die Frage habe ich nicht verstanden.",
    say_next="Für mehr sagen Sie: weiter.",
    nothing_more="Mehr steht dazu nicht in der Anleitung.",
    nothing_asked="Fragen Sie mich zuerst etwas zur Anleitung.",
    nothing_new="Mir sind keine Änderungen der Anleitung bekannt.",
    sorry="Das tut mir leid. Fragen Sie bitte mit anderen Worten.",
    new_release="Ihre Anleitung wurde aktualisiert. Fragen Sie mich, was neu ist.",
    updated="Ihre Anleitung wurde aktualisiert.",
    an_extra="Das ist eine Sonderausstattung.",
    needs="Das erfordert {}.",
    only_for="Nur für {}:",
    more_follows="In der Anleitung steht noch mehr dazu.",
    say_next_to_resume="Zum Fortfahren sagen Sie: weiter.",
    say_next_for_manual="Für die Anleitung dazu sagen Sie: weiter.",
    say_next_when_safe="Wenn Sie in Sicherheit sind, sagen Sie für die Anleitung: weiter.",
    step_count="Es sind {} Schritte.",
    steps_left="Das war Schritt {} von {}. Es bleiben {}.",
    which_step="Welcher Schritt, von 1 bis {}?",
    no_procedure="Wir sind gerade in keiner Schrittfolge.",
    on_page="Das steht auf Seite {}, unter {}.",
    in_section="Das steht unter {}.",
    no_source="Das stammt von keiner Seite der Anleitung.",
    all_right="In Ordnung.",
    command="Das ist Sache der Bedienelemente. Ich kann sie nicht selbst betätigen.",
    how_to="Wie geht das: {}",
    which_lamp="Welche Farbe hat die Anzeige, und wie sieht sie aus?",
    which_part="Um welches Teil geht es, und was fällt Ihnen auf?",
    which_topic="Meinen Sie {} oder {}?",
    offer_topic="Ich bin nicht sicher. Am nächsten liegt das Thema {}. Soll ich es vorlesen?",
    nearest_topic="Ich bin nicht sicher. Am nächsten liegt in der Anleitung das Thema {}.",
    small_talk={
        "greeting": "Hallo.",
        "thanks": "Gern geschehen.",
        "goodbye": "Auf Wiederhören.",
        "capabilities": "Ich beantworte Fragen aus der Anleitung: wo etwas ist, was eine "
        "Warnung bedeutet und wie etwas geht, Schritt für Schritt.",
        "chat": "Ich kenne nur die Anleitung. Fragen Sie mich gern dazu.",
    },
)

_NEWS = NewsTemplates(
    summaries=("Diese Ausgabe ändert einen Abschnitt.", "Diese Ausgabe ändert {} Abschnitte."),
    under="Unter {}",
    no_heading="In der Anleitung",
    same_heading="Außerdem",
    quoting={
        "warning": "{where} ist jetzt zu beachten: {text}",
        "value": "{where} ist ein Wert neu: {text}",
        "new_section": "Neu ist der Abschnitt {heading}: {text}",
        "added": "{where} kam hinzu: {text}",
        "reworded": "{where} heißt es jetzt: {text}",
        "removed": "{where} steht nicht mehr: „{text}“ Das wurde gestrichen.",
    },
    pointing={
        "warning": "{where} wurde eine lange Warnung geändert. Bitte lesen Sie sie.",
        "new_section": "Neu ist der Abschnitt {heading}.",
        "added": "{where} wurde mehr geändert, als ich vorlesen kann.",
        "removed": "{where} wurde weiterer Text gestrichen.",
        "removed_section": "Der Abschnitt {heading} wurde gestrichen.",
    },
)

LANGUAGE = Language(
    "de",
    "German",
    voice="de_DE-thorsten-medium",
    analyze=_analyze,
    phrases=_PHRASES,
    news=_NEWS,
    vehicle=VEHICLE,
    emergencies=EMERGENCIES,
    counting=tuple(_COUNTING.split(", ")),
    exceptions=r"(?:Aber|Jedoch|Allerdings|Ausgenommen|Andere?nfalls|Sonst)\b",
    abbreviations=_ABBREVIATIONS,
    unit_names={
        "day": "tage tagen",
        "week": "wochen",
        "month": "monate monaten",
        "year": "jahre jahren",
        "hour": "stunden",
        "minute": "minuten",
        "second": "sekunden",
    },
)
