options:
  greeting:
    type: string
    default: Welcome
    description: What a guest is told on signing.
