name: guestbook
summary: A guestbook, written with ops
description: |
  Greets each guest who signs it, and keeps their names in the example store.
  Each unit has a page of its own.
requires:
  db:
    interface: http-key-value
    limit: 1
