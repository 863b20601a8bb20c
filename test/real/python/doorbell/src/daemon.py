"""Usage: daemon.py UNIT CHARM_DIRECTORY. It calls juju-exec as the observers of published database charms do."""

import subprocess
import sys
from pathlib import Path

unit, charm = sys.argv[1:]
while True:
    for _ in Path(charm, "button").read_text().splitlines():
        command = f"JUJU_DISPATCH_PATH=hooks/rung {charm}/dispatch"
        subprocess.run(["/usr/bin/juju-exec", "-u", unit, command], check=True)
