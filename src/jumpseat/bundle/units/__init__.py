"""Answer units: the manual as whole facts, procedures, rules and indicators.

`unit` defines them. `compiler` makes them from sections whose sentences have their roles, with
`lead_ins` for what a list's entries need, `procedures` for runs of steps, and `indicators` for
lamps. `storage` writes them, and reads them from a bundle of any format.

    for unit in read_units(Bundle(Path("bundle"))):
        print(unit.kind, unit.quote)
"""
