sign:
  description: Adds a guest to the book, and lists everyone in it.
  params:
    name:
      type: string
      minLength: 1
  required: [name]
  additionalProperties: false
