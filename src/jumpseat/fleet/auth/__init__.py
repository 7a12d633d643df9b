"""Who may talk to the fleet, and how much.

`credentials` enrols and revokes devices, and issues bearer tokens to them and to operators.
`certificates` is the fleet's own authority for TLS, and `rate_limit` caps what a device may send.
The dashboard's users are in `dashboard.logins`.
"""
