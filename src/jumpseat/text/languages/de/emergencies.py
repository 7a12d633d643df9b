"""The default emergency texts in German. They fit any car, and claim no call for help."""

from jumpseat.text.languages.base import Emergency

EMERGENCIES = {
    "fire": Emergency(
        "Halten Sie an, sobald es sicher ist, und schalten Sie aus. Alle aussteigen und weit "
        "weggehen. Öffnen Sie die Motorhaube nicht, und gehen Sie nicht zurück. Wählen Sie "
        "jetzt den Notruf.",
        "Was tun, wenn das Fahrzeug brennt?",
    ),
    "crash": Emergency(
        "Wählen Sie jetzt den Notruf. Falls Sie fahren, halten Sie sicher an und schalten Sie"
        " den Warnblinker ein. Bleiben Sie vom Verkehr weg. Bewegen Sie Verletzte nur, wenn "
        "sie dort in Gefahr sind.",
        "Was tun nach einem Unfall?",
    ),
    "brakes": Emergency(
        "Gehen Sie vom Gas. Treten Sie das Bremspedal fest durch und bleiben Sie darauf. "
        "Schalten Sie herunter und betätigen Sie vorsichtig die Feststellbremse. Schalten Sie"
        " während der Fahrt nicht aus. Rufen Sie nach dem Anhalten Hilfe, und fahren Sie "
        "nicht weiter.",
        "Was tun, wenn die Bremse ausfällt?",
    ),
    "steering": Emergency(
        "Halten Sie das Lenkrad fest und gehen Sie vom Gas. Bremsen Sie sanft und schalten "
        "Sie den Warnblinker ein. Schalten Sie während der Fahrt nicht aus. Halten Sie sicher"
        " an, rufen Sie Hilfe, und fahren Sie nicht weiter.",
        "Was tun, wenn die Lenkung ausfällt?",
    ),
    "accelerator": Emergency(
        "Treten Sie das Bremspedal fest durch und bleiben Sie darauf. Schalten Sie in den "
        "Leerlauf. Halten Sie an sicherer Stelle an, und schalten Sie erst dann aus. Rufen "
        "Sie Hilfe, und fahren Sie nicht weiter.",
        "Wie halte ich im Notfall an, wenn das Gaspedal klemmt?",
    ),
    "fumes": Emergency(
        "Öffnen Sie die Fenster. Halten Sie sicher an, schalten Sie aus und bringen Sie alle "
        "an die frische Luft. Kein Feuer, nicht rauchen. Wenn jemandem schlecht ist, wählen "
        "Sie jetzt den Notruf.",
        "Was tun, wenn es im Fahrzeug nach Abgas oder Kraftstoff riecht?",
    ),
    "water": Emergency(
        "Lösen Sie die Gurte, und öffnen oder zerschlagen Sie sofort ein Seitenfenster. "
        "Steigen Sie dort aus, Kinder zuerst, und klettern Sie aufs Dach oder ins Trockene. "
        "Wählen Sie dann den Notruf. Fahren Sie nicht weiter durchs Wasser.",
        "Was tun, wenn das Fahrzeug im Wasser steht?",
    ),
    "trapped": Emergency(
        "Wählen Sie jetzt den Notruf und bleiben Sie dort. Bei Hitze, Unwohlsein oder Atemnot"
        " warten Sie nicht: Schlagen Sie die am weitesten entfernte Scheibe ein und holen Sie"
        " die Person heraus.",
        "Wie öffne ich die Türen im Notfall?",
    ),
    "danger": Emergency(
        "Bringen Sie sich und andere aus der Gefahr. Falls Sie fahren, schalten Sie den "
        "Warnblinker ein und halten Sie sicher an. Auf Gleisen sofort alle aussteigen. Wählen"
        " Sie jetzt den Notruf. Ich kann nicht für Sie anrufen.",
        "Was tun im Notfall?",
    ),
}
