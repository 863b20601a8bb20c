name: inspector
summary: A subordinate that uses charmhelpers
description: Reports what charmhelpers finds out about its machine and its principal.
subordinate: true
requires:
  host:
    interface: juju-info
    scope: container
