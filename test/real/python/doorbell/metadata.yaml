name: doorbell
summary: An ops charm whose daemon dispatches a custom event
description: The daemon rings once for each line in its pipe. The units share a tune, which is a secret.
peers:
  street:
    interface: doorbell
