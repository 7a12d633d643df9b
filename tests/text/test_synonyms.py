from jumpseat.text.synonyms import normalize_synonyms


def test_british_and_american_wordings_meet():
    assert normalize_synonyms("bonnet, boot and windscreen") == normalize_synonyms(
        "hood, trunk and windshield"
    )
    assert normalize_synonyms("front seat") != normalize_synonyms("rear seat")
