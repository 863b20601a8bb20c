# ops reads metadata.yaml and its kin, so they are files of their own, and the charm also runs unpacked.
type: charm
base: ubuntu@24.04
platforms:
  amd64:
  arm64:
parts:
  charm:
    plugin: charm
    source: .
