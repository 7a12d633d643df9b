"""What the guide knows of the one vehicle that it is in. docs/vehicles.md is the manual.

A `profile` says what the vehicle has and lacks. `names` checks those names against the manual, and
`variants` reads which fuel, gearbox or wheel a text is about. `equipment` then decides what
applies, and words it with this vehicle's `cells` and in this market's `measures`.

`signals` holds the live values. From them, `lamps` explains what is lit, `tyres` gives the
pressures, and `motion` shortens answers. `vehicle` is what the pipeline calls.
"""
