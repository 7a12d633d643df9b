import pytest

REMOVED = [
    ("Pull the lever ⇒ Fig. 58 .", "Pull the lever."),
    ("Pull the lever (see Fig. 3) and wait.", "Pull the lever and wait."),
    ("Pull the lever, see Fig. 3.", "Pull the lever."),
    ("Pull the lever (Figs. 3 and 4).", "Pull the lever."),
    ("Pull the lever (Fig. 3, item 2) hard.", "Pull the lever hard."),
    ("Pull the lever. See Figure 2-1. Then wait.", "Pull the lever. Then wait."),
    ("Pull the lever. Refer to Fig. 2 for its place.", "Pull the lever."),
    ("Fit the jack as shown in fig. and raise it.", "Fit the jack and raise it."),
    ("Fit the jack as shown in fig.", "Fit the jack."),
    ("Fit the jack as shown in the figure below.", "Fit the jack."),
    ("As shown in Fig. 3, the jack has a claw.", "The jack has a claw."),
    ("Fit the jack, as shown in Fig. 3, and raise it.", "Fit the jack, and raise it."),
    ("The jack, shown in Fig. 3, has a claw.", "The jack has a claw."),
    ("The jack is shown in Fig. 3.", "The jack is shown in the picture."),
    ("Fig. 3 shows the jack.", "The picture shows the jack."),
    ("Check the oil (see page 12).", "Check the oil."),
    ("Check the oil (see Fluids on page 5-12) weekly.", "Check the oil weekly."),
    ("Check the oil (if fitted; see page 12).", "Check the oil (if fitted)."),
    ("Check the oil. For details, see page 12.", "Check the oil."),
    ("For details, see Fluids on page 12.", "For details, see Fluids."),
    ("If it leaks, stop, see page 12.", "If it leaks, stop."),
    ("Set it to 2.4 bar, see Fig. 3, and 20 Nm.", "Set it to 2.4 bar, and 20 Nm."),
    ("Warning: Hot, see Fig. 1.", "Warning: Hot."),
    ("Den Hebel ziehen (Abb. 3).", "Den Hebel ziehen."),
    ("Den Hebel wie in Abb. 3 gezeigt ziehen.", "Den Hebel ziehen."),
    ("拉动手柄（见图 2）。", "拉动手柄。"),
    ("如图 2 所示，拉动手柄。", "拉动手柄。"),
    ("Pull the lever (2) and then handle (3).", "Pull the lever and then handle."),
    ("Pull the release lever ① up.", "Pull the release lever up."),
]
KEPT = [
    "Fit two (2) bolts.",
    "Tighten the bolts (4).",
    "Turn the key to the position (2).",
    "Select first gear (1).",
    "It may be enabled (1) or disabled (0).",
    "Do this: (1) drain the oil (2) refit the plug.",
    "Shift the lever to Park (P).",
    "Press ① twice.",
    "Tie a figure 8 knot.",
    "The trip is on page 2 of the display.",
    "Open Settings → Lights → Delay.",
    "The camera's picture may freeze.",
    "Use the speed shown in the display.",
    "地图 3 秒后更新。",
]


@pytest.mark.parametrize(("written", "spoken"), REMOVED)
def test_a_reference_goes_and_the_sentence_stays_whole(write, texts, written, spoken):
    assert texts(write("a.html", f"<p>{written}</p>")) == [spoken]


@pytest.mark.parametrize("text", KEPT)
def test_values_counts_and_menu_paths_are_no_references(write, texts, text):
    assert texts(write("a.html", f"<p>{text}</p>")) == [text]


def test_an_arrow_to_a_heading_goes_unless_the_sentence_leads_to_it(write, texts):
    page = (
        "<h1>Seat belts</h1><p>Buckle up ⇒ Child seats , ⇒ Seat belts and sit upright ⇒ ."
        "<h1>Child seats</h1><p>For the anchors, see ⇒ Seat belts .<p>Fasten the belt Seat belts."
    )
    assert texts(write("a.html", page)) == [
        "Buckle up and sit upright.",
        "For the anchors, see Seat belts.",
        "Fasten the belt.",
    ]
