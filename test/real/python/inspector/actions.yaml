report:
  description: Gives the findings as JSON.
