"""How devices and operators reach the fleet.

`routes` is the HTTP API, and `mosquitto` the bridge to an MQTT broker. Each authenticates a device,
and passes its message to `jobs_api`, or its events to `events.ingest_queue`. Those parse it with
the schemas in `messages`. With AWS IoT Core, AWS answers the devices, and `aws_iot` keeps its jobs
in step with our rollouts.
"""
