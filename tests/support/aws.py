"""AWS on loopback: moto, with IoT's Jobs API in front of it as AWS documents it.

moto has no quotas, and its jobs know neither devices nor cancels. The limits here are those of the
AWS General Reference, and each error's status comes from botocore's service model.
"""

import json
import logging
import re
import threading
import time
from collections import Counter, defaultdict, deque
from contextlib import ExitStack
from dataclasses import dataclass, field

import botocore.session
from moto.iot.models import iot_backends
from moto.moto_api._internal import moto_api_backend
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

CALLS_PER_SECOND = 10  # for each operation
MAX_TARGETS, MAX_ACTIVE_JOBS = 100, 500
SECONDS_PER_CANCELED_EXECUTION = 60 / 1000
OPEN = ("QUEUED", "IN_PROGRESS")
ARN = "arn:aws:iot:us-east-1:123456789012"
_MODEL = botocore.session.get_session().get_service_model("iot")
_OPERATIONS = (
    "CreateJob CancelJob CancelJobExecution DescribeJob DescribeJobExecution ListJobs "
    "ListJobExecutionsForJob DescribeThing"
)
_ROUTES = {
    name: (http["method"], re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", http["requestUri"]))
    for name in _OPERATIONS.split()
    for http in [_MODEL.operation_model(name).http]
}


class Refusal(Exception):
    """Holds the name of an exception in the service model."""


@dataclass
class Execution:
    job: str
    thing: str
    reported: str = "QUEUED"
    details: dict = field(default_factory=dict)
    canceled_at: float = float("inf")
    updated: float = field(default_factory=time.time)

    @property
    def status(self):
        is_canceled = self.reported in OPEN and self.canceled_at <= time.monotonic()
        return "CANCELED" if is_canceled else self.reported

    def report(self, status, reason=None):
        self.reported, self.updated = status, time.time()
        self.details = {"reason": reason} if reason else self.details


@dataclass
class Job:
    id: str
    document: dict
    executions: dict
    canceled: dict | None = None

    def describe(self):
        is_open = any(one.status in OPEN for one in self.executions.values())
        if self.canceled is None:
            return {"jobId": self.id, "status": "IN_PROGRESS" if is_open else "COMPLETED"}
        return {"jobId": self.id, "status": "CANCELED", "isConcurrent": is_open} | self.canceled


class Aws(ExitStack):
    """`faults(operation, arguments)` may return the name of an exception to answer with."""

    def __init__(self):
        super().__init__()
        self.jobs, self.calls, self.throttled = {}, Counter(), 0
        self.faults = lambda operation, arguments: None
        self.meddle = lambda request: None  # for moto's services; it may return a Response
        self.max_active_jobs = MAX_ACTIVE_JOBS
        self.cancel_seconds = 0
        self._recent, self._lock = defaultdict(deque), threading.Lock()
        self._moto = DomainDispatcherApplication(create_backend_app)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.callback(moto_api_backend.reset)
        self.callback(server.server_close)
        self.callback(server.shutdown)

    @property
    def registry(self):
        return iot_backends["123456789012"]["us-east-1"]

    def read_policy(self, name):
        return self.registry.get_policy(name).document

    def write_policy(self, name, document):
        self.registry.create_policy_version(name, document, set_as_default=True)

    def narrow_policy(self, name, topic):
        """Takes out the topics that hold `topic`, as an earlier Jumpseat left them out."""
        self.write_policy(name, re.sub(f', "[^"]*{topic}[^"]*"', "", self.read_policy(name)))
        return self.read_policy(name)

    def add_job(self, name, document, things):
        self.jobs[name] = Job(name, document, {thing: Execution(name, thing) for thing in things})

    def list_open(self, thing=None):
        found = (one for job in [*self.jobs.values()] for one in job.executions.values())
        return [one for one in found if one.status in OPEN and thing in (None, one.thing)]

    def _serve(self, environ, start_response):
        request = Request(environ)
        if "/iot/aws4_request" in request.headers.get("Authorization", ""):
            for name, (method, pattern) in _ROUTES.items():
                if method == request.method and (path := re.fullmatch(pattern, request.path)):
                    body = json.loads(request.get_data() or "{}")
                    arguments = path.groupdict() | request.args.to_dict() | body
                    return self._answer(name, arguments)(environ, start_response)
        return (self.meddle(request) or self._moto)(environ, start_response)

    def _answer(self, name, arguments):
        try:
            if fault := self.faults(name, arguments):
                raise Refusal(fault)
            with self._lock:
                self._charge(name)
                return Response(
                    json.dumps(getattr(self, f"_{botocore.xform_name(name)}")(**arguments))
                )
        except Refusal as refusal:
            shapes = {shape.name: shape for shape in _MODEL.operation_model(name).error_shapes}
            status = shapes[str(refusal)].metadata["error"]["httpStatusCode"]
            return Response("{}", status, {"x-amzn-ErrorType": str(refusal)})

    def _charge(self, name):
        recent, now = self._recent[name], time.monotonic()
        while recent and recent[0] < now - 1:
            recent.popleft()
        if len(recent) >= (350 if name == "DescribeThing" else CALLS_PER_SECOND):
            self.throttled += 1
            raise Refusal("ThrottlingException")
        recent.append(now)
        self.calls[name] += 1

    def _describe_thing(self, thingName):
        if f"{ARN}:thing/{thingName}" not in self.registry.things:
            raise Refusal("ResourceNotFoundException")
        return {"thingArn": f"{ARN}:thing/{thingName}"}

    def _create_job(self, jobId, targets, document, **_):
        if len(targets) > MAX_TARGETS or not re.fullmatch(r"[\w-]{1,64}", jobId):
            raise Refusal("InvalidRequestException")
        if jobId in self.jobs:
            raise Refusal("ResourceAlreadyExistsException")
        if len(self._list_jobs("IN_PROGRESS")["jobs"]) >= self.max_active_jobs:
            raise Refusal("LimitExceededException")
        if not all(target in self.registry.things for target in targets):
            raise Refusal("ResourceNotFoundException")
        self.add_job(jobId, json.loads(document), [arn.rpartition("/")[2] for arn in targets])
        return {}

    def _find(self, jobId, thingName=None):
        try:
            return self.jobs[jobId].executions[thingName] if thingName else self.jobs[jobId]
        except KeyError:
            raise Refusal("ResourceNotFoundException") from None

    def _cancel_job(self, jobId, force="false", **why):
        if (job := self._find(jobId)).describe()["status"] != "IN_PROGRESS":
            raise Refusal("InvalidRequestException")
        job.canceled = why
        for place, one in enumerate(job.executions.values(), 1):
            if force == "true" or one.status == "QUEUED":
                one.canceled_at = min(
                    one.canceled_at, time.monotonic() + place * self.cancel_seconds
                )
        return {}

    def _cancel_job_execution(self, jobId, thingName, force="false"):
        if (one := self._find(jobId, thingName)).status not in OPEN[: 1 + (force == "true")]:
            raise Refusal("InvalidStateTransitionException")
        one.canceled_at = 0
        return {}

    def _describe_job(self, jobId):
        return {"job": self._find(jobId).describe()}

    def _describe_job_execution(self, jobId, thingName):
        one = self._find(jobId, thingName)
        return {"execution": {"status": one.status, "statusDetails": {"detailsMap": one.details}}}

    def _list_jobs(self, status, maxResults=10**9, nextToken=0):
        found = [one for job in self.jobs.values() if (one := job.describe())["status"] == status]
        return _paginate("jobs", found, maxResults, nextToken)

    def _list_job_executions_for_job(self, jobId, maxResults=25, nextToken=0):
        found = [
            {
                "thingArn": f"{ARN}:thing/{one.thing}",
                "jobExecutionSummary": {"status": one.status, "lastUpdatedAt": one.updated},
            }
            for one in self._find(jobId).executions.values()
        ]
        return _paginate("executionSummaries", found, maxResults, nextToken)


def _paginate(name, found, size, token):
    end = int(token) + int(size)
    return {name: found[int(token) : end]} | ({"nextToken": str(end)} if end < len(found) else {})
