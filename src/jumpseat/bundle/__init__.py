"""The bundle, the folder that a device receives: the manual's text, its index and every model.

`manifest` lists the files, called parts, and checks them when a `Bundle` is opened. `staging`
writes a bundle atomically. `passages`, `index`, `approved`, `changes` and `tuning` each read and
write one kind of part, the last three through `versioned`. `report` stores validation reports
beside the parts. docs/formats.md describes the files.

    bundle = Bundle(Path("bundle"))
    passages = read_units(bundle)
"""
