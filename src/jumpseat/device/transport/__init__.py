"""How a device reaches its fleet.

`base` has the two interfaces: a `Transport` for messages and a `FileSource` for files. `https`
implements both, and `mqtt` carries messages only, so files always come by HTTPS or from a USB
stick. `aws` adds to `mqtt` what AWS IoT Core needs.
"""
