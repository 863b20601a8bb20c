#!/usr/bin/python3
"""Each hook and action is a link to this file, as in the charms from before `dispatch`."""

import json
import os
import sys

sys.path.insert(0, os.path.join(os.environ["CHARM_DIR"], "venv"))

from charmhelpers.core import hookenv

hooks = hookenv.Hooks()


@hooks.hook("host-relation-joined")
def joined():
    principal = hookenv._metadata_unit(hookenv.principal_unit())
    hookenv.status_set("active", f"inspecting {principal['name']}")


@hooks.hook("report")
def report():
    (relation,) = hookenv.relation_ids("host")
    findings = {
        "principal": hookenv.principal_unit(),
        "version": hookenv.juju_version(),
        "has": [version for version in ["2.3", "3.6.4", "4.0"] if hookenv.has_juju_version(version)],
        "addresses": hookenv.network_get("host", relation)["ingress-addresses"],
        "primary-address": hookenv.network_get_primary_address("host"),
        "principal-address": hookenv.ingress_address(relation, hookenv.principal_unit()),
        "proxies": hookenv.env_proxy_settings(["http"]),
    }
    hookenv.action_set({"findings": json.dumps(findings)})


hooks.execute(sys.argv)
