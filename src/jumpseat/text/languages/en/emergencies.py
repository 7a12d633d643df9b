"""The default emergency texts in English. They fit any car, and claim no call for help."""

from jumpseat.text.languages.base import Emergency

EMERGENCIES = {
    "fire": Emergency(
        "Stop as soon as it is safe, and switch off. Get everyone out and well away. Do not "
        "open the bonnet or go back. Call the emergency services now.",
        "what should I do if the vehicle catches fire",
    ),
    "crash": Emergency(
        "Call the emergency services now. If you are driving, stop where it is safe and "
        "switch on the hazard lights. Keep clear of traffic. Do not move anyone who is hurt, "
        "unless they are in danger where they are.",
        "what should I do after an accident",
    ),
    "brakes": Emergency(
        "Lift off the accelerator. Press the brake pedal hard, and keep pressing. Change down"
        " if you can, and apply the parking brake gently. Steer clear of others, and do not "
        "switch off while moving. Once stopped, call for help and do not drive on.",
        "what should I do if the brakes fail",
    ),
    "steering": Emergency(
        "Hold the wheel firmly and lift off the accelerator. Brake gently, and switch on the "
        "hazard lights. Do not switch off while moving. Stop as soon as it is safe, call for "
        "help, and do not drive on.",
        "what should I do if the steering fails while driving",
    ),
    "accelerator": Emergency(
        "Press the brake pedal hard, and keep pressing. Shift to neutral. Steer to a safe "
        "place and stop, and only then switch off. Call for help, and do not drive on.",
        "how do I stop the vehicle in an emergency if the accelerator sticks",
    ),
    "fumes": Emergency(
        "Open the windows. Stop as soon as it is safe, switch off, and get everyone out into "
        "fresh air. No flames or smoking. If anyone feels unwell, call the emergency services"
        " now.",
        "what should I do if I smell exhaust or fuel inside the vehicle",
    ),
    "water": Emergency(
        "Undo the seat belts, and open or break a side window now. Get out through it, "
        "children first, and climb to the roof or to high ground. Then call the emergency "
        "services. Do not drive on through water.",
        "what should I do if the vehicle is submerged or flooded",
    ),
    "trapped": Emergency(
        "Call the emergency services now, and stay there. If they seem hot, unwell or unable "
        "to breathe, do not wait: break the window farthest from them, and get them out.",
        "how do I open the doors in an emergency",
    ),
    "danger": Emergency(
        "Get yourself and others away from the danger. If you are driving, switch on the "
        "hazard lights and stop where it is safe. On rails, get everyone out at once. Call "
        "the emergency services now. I cannot call for you.",
        "what should I do in an emergency",
    ),
}
