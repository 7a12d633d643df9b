from jumpseat.quantize.recipes import parse_recipe


def test_methods_are_read_as_people_type_them():
    assert parse_recipe("GPTQ + SmoothQuant") == ("smoothquant", "gptq")
    assert parse_recipe("distill") == ("rtn", "distill")
