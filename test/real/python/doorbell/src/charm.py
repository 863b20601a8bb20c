import os
import subprocess
import sys

import ops


class RungEvent(ops.EventBase):
    pass


class DoorbellEvents(ops.CharmEvents):
    rung = ops.EventSource(RungEvent)


class DoorbellCharm(ops.CharmBase):
    on = DoorbellEvents()
    stored = ops.StoredState()

    def __init__(self, framework):
        super().__init__(framework)
        self.stored.set_default(rings=0)
        framework.observe(self.on.leader_elected, self.choose_tune)
        framework.observe(self.on.start, self.start)
        framework.observe(self.on.rung, self.count)
        framework.observe(self.on.press_action, self.press)
        framework.observe(self.on.tune_action, self.tell_tune)
        framework.observe(self.on.collect_unit_status, self.report)

    def choose_tune(self, _):
        secret = self.app.add_secret({"tune": "ding dong"})
        self.model.get_relation("street").data[self.app]["tune"] = secret.id

    def start(self, _):
        os.mkfifo("button")
        # juju-exec refuses to run within a hook, which it knows by this variable.
        environment = {name: value for name, value in os.environ.items() if name != "JUJU_CONTEXT_ID"}
        with open("daemon.log", "a") as log:
            command = [sys.executable, "src/daemon.py", self.unit.name, self.charm_dir]
            subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        version = self.model.juju_version
        self.unit.set_workload_version(f"{version} {version.supports_pebble_identities}")

    def count(self, _):
        self.stored.rings += 1

    def press(self, _):
        with open("button", "w") as button:
            button.write("\n")

    def tell_tune(self, event):
        uri = self.model.get_relation("street").data[self.app]["tune"]
        event.set_results(self.model.get_secret(id=uri).get_content())

    def report(self, event):
        event.add_status(ops.ActiveStatus(f"rings: {self.stored.rings}"))


ops.main(DoorbellCharm)
