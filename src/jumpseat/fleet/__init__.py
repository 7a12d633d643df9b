"""The maker's side: devices, signed releases, rollouts, and the server that devices call."""
