"""Starts moto with what it lacks to deploy Wisp's template and run it.

moto keeps the stack, the table, the bucket, the secrets, the bus and the state machines. Lambda code and the
HTTP API, which it cannot run, go to the runtime in moto-account.ts. The first two arguments are the
runtime's URL and a directory to unpack code in.
"""

import copy
import io
import json
import os
import secrets
import sys
import tempfile
import threading
import urllib.request
import zipfile

from moto.awslambda.models import LambdaFunction, lambda_backends
from moto.cloudformation.exceptions import CloudFormationError
from moto.cloudformation.models import ChangeSet, CloudFormationBackend, Stack
from moto.cloudformation.parsing import ResourceMap
from moto.core.common_models import CloudFormationModel
from moto.core.config import default_user_config
from moto.dynamodb.responses import DynamoHandler
from moto.ec2.responses import EC2Response
from moto.events.models import EventBus, Rule
from moto.s3.responses import S3Response
from moto.secretsmanager.models import secretsmanager_backends
from moto.server import ThreadedMotoServer
from moto.stepfunctions import models as stepfunctions
from moto.stepfunctions.parser.asl.eval.environment import Environment
from moto.stepfunctions.parser.models import stepfunctions_parser_backends

RUNTIME, SCRATCH = sys.argv[1:3]


def ask_runtime(path, body):
    request = urllib.request.Request(RUNTIME + path, json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def serve_in_turn(handler):
    """moto's threads share its state with no lock, so its transactions are otherwise not atomic."""
    lock, call_action = threading.Lock(), handler.call_action

    def in_turn(self):
        with lock:
            return call_action(self)

    handler.call_action = in_turn


def describe_whole_stacks():
    apply = ChangeSet.apply

    def apply_whole(self):
        apply(self)
        self.stack.template_dict, self.stack.parameters = self.template_dict, self.parameters
        self.stack.output_map = self.stack._create_output_map()

    ChangeSet.apply = apply_whole
    # moto holds None for a resource of a type that it skips.
    Stack.stack_resources = property(lambda self: [each for each in self.resource_map.values() if each is not None])


def report_missing_change_sets():
    class ChangeSetNotFound(CloudFormationError):
        code = "ChangeSetNotFound"

    def describe(self, change_set_name):
        for arn, change_set in reversed(self.change_sets.items()):
            if change_set_name in (arn, change_set.change_set_name):
                return change_set
        raise ChangeSetNotFound(f"ChangeSet [{change_set_name}] does not exist")

    CloudFormationBackend.describe_change_set = describe


def keep_previous_ssm_parameters():
    """For UsePreviousValue, moto passes the bootstrap version where its parameter's name should be."""
    resolve = ResourceMap.parse_ssm_parameter
    ResourceMap.parse_ssm_parameter = lambda self, name, kind: name if name.isdigit() else resolve(self, name, kind)


def retain_except_on_create():
    """moto knows only the older policy, which is the same once a stack has been made."""
    delete = ResourceMap.delete

    def delete_unretained(self):
        for resource in self._resource_json_map.values():
            if resource.get("DeletionPolicy") == "RetainExceptOnCreate":
                resource["DeletionPolicy"] = "Retain"
        delete(self)

    ResourceMap.delete = delete_unretained


def keep_checksums():
    """S3 keeps a checksum that comes without the SDK's header for its algorithm, as a presigned upload's does."""
    get_checksum = S3Response._get_checksum

    def get_any_checksum(self, response_headers):
        value = self.headers.get("x-amz-checksum-sha256")
        return ("SHA256", value) if value else get_checksum(self, response_headers)

    S3Response._get_checksum = get_any_checksum


def execute_state_machines():
    default_user_config["stepfunctions"]["execute_state_machine"] = True
    stepfunctions.stepfunctions_backends = stepfunctions_parser_backends
    # Each execution copies its machine, and with it the locks of the earlier ones.
    stepfunctions.StateMachine.__deepcopy__ = lambda self, _: copy.copy(self)


def keep_stopped_executions_aborted():
    """A stop in the middle of a state makes the rest of that state raise, which moto records as a failure."""
    set_error = Environment.set_error

    def fail_if_running(self, error):
        if self.is_running():
            set_error(self, error)

    Environment.set_error = fail_if_running


def run_functions_in_the_runtime():
    lock, unpacked = threading.Lock(), {}

    def invoke(self, event=None):
        with lock:
            if self.code_sha_256 not in unpacked:
                unpacked[self.code_sha_256] = tempfile.mkdtemp(dir=SCRATCH)
                zipfile.ZipFile(io.BytesIO(self.code_bytes)).extractall(unpacked[self.code_sha_256])
        call = {"directory": unpacked[self.code_sha_256], "variables": self.environment_vars, "event": event}
        answer = ask_runtime("/invoke", call)
        return json.dumps(answer["result"]), answer["failed"], ""

    LambdaFunction._invoke_lambda = invoke


def let_rules_reach_functions():
    def send_to_targets(self, event, transform_input=True):
        if not self.event_pattern.matches_event(event):
            return
        for target in self.targets:
            function = lambda_backends[self.account_id][self.region_name].get_function(target["Arn"])
            threading.Thread(target=function._invoke_lambda, args=(event,), daemon=True).start()

    Rule.send_to_targets = send_to_targets
    EventBus.physical_resource_id = property(lambda self: self.name)


def resource_type(name, create):
    """Teaches CloudFormation a type. `create` gives a resource's attributes, its Ref among them."""

    class Resource(CloudFormationModel):
        # moto files each model under the service that its module names.
        __module__ = "moto.cloudformation.models"
        cloudformation_name_type = staticmethod(lambda: None)
        cloudformation_type = staticmethod(lambda: name)
        delete = lambda self, account, region: None
        update_from_cloudformation_json = classmethod(lambda cls, original_resource, *_, **__: original_resource)
        has_cfn_attr = classmethod(lambda cls, attribute: True)

        @classmethod
        def create_from_cloudformation_json(cls, made_name, definition, account, region, **context):
            made = cls()
            resource = {"stack": context["StackId"], "type": name, "name": made_name}
            made.attributes = create({**resource, "properties": definition["Properties"]}, account, region)
            made.physical_resource_id = made.attributes["Ref"]
            return made

        def get_cfn_attribute(self, attribute):
            return self.attributes[attribute]

    return Resource


def create_secret(resource, account, region):
    length = resource["properties"]["GenerateSecretString"]["PasswordLength"]
    backend = secretsmanager_backends[account][region]
    secret, _ = backend._add_secret(resource["name"], secret_string=secrets.token_hex(length // 2))
    return {"Ref": secret.arn}


def create_in_runtime(resource, account, region):
    return {"Ref": resource["name"], **ask_runtime("/resources", resource)}


serve_in_turn(DynamoHandler)
serve_in_turn(EC2Response)
describe_whole_stacks()
report_missing_change_sets()
keep_previous_ssm_parameters()
retain_except_on_create()
keep_checksums()
execute_state_machines()
keep_stopped_executions_aborted()
run_functions_in_the_runtime()
let_rules_reach_functions()
ADDED_TYPES = [
    resource_type("AWS::SecretsManager::Secret", create_secret),
    resource_type("AWS::Scheduler::ScheduleGroup", create_in_runtime),
    *(resource_type(f"AWS::ApiGatewayV2::{part}", create_in_runtime) for part in ["Api", "Authorizer", "Integration", "Route", "Stage"]),
]
server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
server.start()
# Its state machines call its own APIs at this port.
os.environ["MOTO_PORT"] = str(server.get_host_and_port()[1])
print(f"Running on http://127.0.0.1:{os.environ['MOTO_PORT']}", file=sys.stderr, flush=True)
threading.Event().wait()
