import json

import pytest

from jumpseat.fleet.transport.jobs_api import JobsApi
from jumpseat.protocol.jobs import RequestRejected


def send(rig, name, operation, **message):
    return JobsApi(rig.fleet.database).handle_job(name, operation, json.dumps(message).encode())


def test_replies_follow_the_jobs_protocol(rig):
    def rejection(operation, **message):
        with pytest.raises(RequestRejected) as caught:
            send(rig, "car0", operation, clientToken="t", **message)
        assert caught.value.reply["clientToken"] == "t"
        return caught.value.reply

    rig.enroll("car0", "http://127.0.0.1:1")
    rig.ship("1")
    assert send(rig, "car0", "get")["queuedJobs"][0]["jobId"] == "rollout-1"
    assert send(rig, "car0", "$next/get")["execution"]["status"] == "QUEUED"
    job = send(rig, "car0", "start-next")["execution"]
    assert (job["status"], job["versionNumber"], job["thingName"]) == ("IN_PROGRESS", 2, "car0")
    assert send(rig, "car0", "start-next")["execution"] == job
    send(rig, "car0", "rollout-1/update", status="SUCCEEDED", expectedVersion=2)
    stale = rejection("rollout-1/update", status="SUCCEEDED", expectedVersion=2)
    assert (stale["code"], stale["executionState"]["status"]) == ("VersionMismatch", "SUCCEEDED")
    assert rejection("rollout-1/update", status="FAILED")["code"] == "InvalidStateTransition"
    assert rejection("rollout-1/update", status="CANCELED")["code"] == "InvalidRequest"
    assert rejection("rollout-2/get")["code"] == "ResourceNotFound"
    assert rejection("delete")["code"] == "InvalidTopic"
