press:
  description: Has the daemon dispatch an event.
tune:
  description: Reads the application's secret.
