"""Run by python.test.ts, with `juju` on PATH, in a directory that has each charm with its libraries."""

import json
import re
import unittest

import jubilant

PROXY = "http://proxy.test:3128"


def all_idle_and_active(status):
    return jubilant.all_active(status) and jubilant.all_agents_idle(status)


def message_of(status, unit):
    return status.get_units(unit.split("/")[0])[unit].workload_status.message


class Charms(unittest.TestCase):
    def setUp(self):
        self.juju = self.enterContext(jubilant.temp_model(config={"juju-http-proxy": PROXY}))
        # The test shows this only if a case fails.
        self.addCleanup(lambda: print(self.juju.debug_log(limit=200)))

    def wait(self, ready):
        return self.juju.wait(ready, error=jubilant.any_error, delay=0.2, timeout=90, successes=1)

    def test_the_example_keeps_its_guests_in_the_store(self):
        juju = self.juju
        juju.deploy("./store")
        juju.deploy("./guestbook", config={"greeting": "Hello"})
        self.wait(lambda status: jubilant.all_blocked(status, "guestbook"))
        with self.assertRaisesRegex(jubilant.TaskError, "there is no store yet"):
            juju.run("guestbook/0", "sign", {"name": "Ada"})

        juju.integrate("guestbook", "store")
        self.wait(all_idle_and_active)
        juju.run("guestbook/0", "sign", {"name": "Ada"})
        signed = juju.run("guestbook/0", "sign", {"name": "Zoë"})
        self.assertEqual(signed.results, {"greeting": "Hello, Zoë!", "guests": "Ada, Zoë"})
        self.assertEqual(message_of(juju.status(), "guestbook/0"), "guests: 2")

        juju.remove_relation("guestbook", "store")
        self.wait(lambda status: jubilant.all_blocked(status, "guestbook"))

    def test_a_daemon_dispatches_an_event_to_its_own_unit(self):
        juju = self.juju
        juju.deploy("./doorbell", num_units=2)
        status = self.wait(all_idle_and_active)
        self.assertEqual(status.apps["doorbell"].version, f"{status.model.version} True")
        for unit in status.apps["doorbell"].units:
            self.assertEqual(juju.run(unit, "tune").results, {"tune": "ding dong"})

        for rings in ["rings: 1", "rings: 2"]:
            juju.run("doorbell/1", "press")
            status = self.wait(lambda status, rings=rings: message_of(status, "doorbell/1") == rings)
        self.assertEqual(message_of(status, "doorbell/0"), "rings: 0")

    def test_charmhelpers_finds_its_machine_and_its_principal(self):
        juju = self.juju
        juju.deploy("./store")
        juju.deploy("./inspector")
        juju.integrate("inspector", "store")
        status = self.wait(lambda status: status.get_units("inspector") and all_idle_and_active(status))
        self.assertEqual(message_of(status, "inspector/0"), "inspecting store")

        findings = json.loads(juju.run("inspector/0", "report").results["findings"])
        self.assertRegex(findings.pop("version"), rf"^{re.escape(status.model.version)}-\w+-\w+$")
        address = status.apps["store"].units["store/0"].public_address
        expected = {
            "principal": "store/0",
            "has": ["2.3", "3.6.4"],
            "addresses": [address],
            "primary-address": address,
            "principal-address": address,
            "proxies": {"http_proxy": PROXY, "HTTP_PROXY": PROXY},
        }
        self.assertEqual(findings, expected)


if __name__ == "__main__":
    unittest.main()
